"""What editors are told of the families is what they accept."""

import ast
import inspect
from pathlib import Path

import wilks as wk


def test_the_stub_lists_every_family_with_its_slots():
    stub = ast.parse(Path(wk.families.__file__).with_suffix(".pyi").read_text())
    declared = {
        node.name: [argument.arg for argument in node.body[-1].args.args[1:]]
        for node in stub.body
        if isinstance(node, ast.ClassDef)
    }
    assert declared == {name: list(getattr(wk, name)().slots) for name in wk.families.__all__}


def test_a_users_family_shows_its_slots():
    @wk.family(b=wk.positive, a=wk.real)
    def Bump(y, a, b):
        return -(((y - a) / b) ** 2)

    assert str(inspect.signature(Bump)) == "(a=None, b=None)"
    assert str(inspect.signature(wk.Weibull)) == "(shape=None, scale=None)"


def test_every_public_name_is_documented():
    public = {name: getattr(wk, name) for name in wk.__all__}
    for name, value in list(public.items()):
        members = inspect.getmembers(value) if inspect.isclass(value) else ()
        public |= {
            f"{name}.{key}": member
            for key, member in members
            if not key.startswith("_") and (inspect.isfunction(member) or isinstance(member, property))
        }
    assert [name for name, value in public.items() if not inspect.getdoc(value)] == []
