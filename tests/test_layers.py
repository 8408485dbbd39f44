"""Arrows point one way."""

import ast
import re
from graphlib import TopologicalSorter
from importlib.util import resolve_name
from pathlib import Path

import wilks as wk

PACKAGE = Path(wk.__file__).parent
CPP = Path(__file__).parents[1] / "cpp"


def imports_at_run_time(node):
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.ImportFrom) and child.level:
            yield child
        elif not (isinstance(child, ast.If) and ast.unparse(child.test) == "TYPE_CHECKING"):
            yield from imports_at_run_time(child)


def python_uses():
    files = {
        ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts): path
        for path in PACKAGE.rglob("*.py")
    }
    uses = {name.removesuffix(".__init__"): set() for name in files}
    for name, path in files.items():
        for line in imports_at_run_time(ast.parse(path.read_text(encoding="utf-8"))):
            base = resolve_name("." * line.level + (line.module or ""), name.rpartition(".")[0])
            targets = {f"{base}.{one.name}" if f"{base}.{one.name}" in uses else base for one in line.names}
            uses[name.removesuffix(".__init__")] |= targets - {"wilks"}
    return uses


def test_python_modules_have_no_cycle_but_through_saving_and_plots():
    """Those two know every result, whose methods reach them on first use."""
    uses = {name: used for name, used in python_uses().items() if not re.search("saving|plots", name)}
    order = list(TopologicalSorter(uses).static_order())
    assert (
        order.index("wilks._source")
        < order.index("wilks.inference.hypotheses")
        < order.index("wilks._result")
    )


def test_cpp_folders_have_no_cycle():
    uses = {}
    for folder in filter(Path.is_dir, CPP.iterdir()):
        text = "".join(path.read_text(encoding="utf-8") for path in folder.rglob("*.?pp"))
        uses[folder.name] = set(re.findall(r'#include "(\w+)/', text)) - {folder.name}
    order = list(TopologicalSorter(uses).static_order())
    assert order.index("graph") < order.index("engine") < order.index("estimate") < order.index("bindings")
