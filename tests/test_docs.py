"""The manual's Python blocks run."""

import re
import sys
from pathlib import Path
from types import ModuleType

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```python\n(.*?)^```", re.MULTILINE | re.DOTALL)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_page_runs(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    module = ModuleType("manual_page")
    monkeypatch.setitem(sys.modules, module.__name__, module)  # so that what a page defines can be pickled
    text = page.read_text(encoding="utf-8")
    for block in BLOCK.finditer(text):
        padding = "\n" * text.count("\n", 0, block.start(1))  # so that a traceback names the page's line
        exec(compile(padding + block[1], str(page), "exec"), vars(module))
