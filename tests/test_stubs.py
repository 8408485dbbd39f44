"""What editors and type checkers are told is true."""

import ast
import inspect
import re
from pathlib import Path

import pytest

import wilks as wk
from wilks import _core

STUBS = sorted(Path(wk.__file__).with_name("_core").glob("*.pyi"))


def declared(body):
    nodes = [
        node for node in body if isinstance(node, ast.ClassDef | ast.FunctionDef | ast.AnnAssign | ast.Assign)
    ]
    names = (
        getattr(node, "name", None) or getattr(node, "target", None) or node.targets[0] for node in nodes
    )
    return {getattr(name, "id", name): node for name, node in zip(names, nodes, strict=True)}


def counts_of_arguments(function):
    """pybind11 writes a signature for each overload into the docstring, with ": " after each argument."""
    signatures = re.findall(r"^(?:\d+\. )?\w+\((.*)\) -> ", function.__doc__, re.MULTILINE)
    return {signature.count(": ") for signature in signatures}


def differences(owner, body):
    stub = declared(body)
    public = {name for name, value in vars(owner).items() if name[0] != "_" and not inspect.ismodule(value)}
    inherited = {name for base in getattr(owner, "__bases__", ()) for name in dir(base)}
    yield from (f"{owner.__name__}.{name} is not in the stub" for name in public - inherited - stub.keys())
    for name, node in stub.items():
        value = getattr(owner, name, None)
        if value is None and name[0] != "_":
            yield f"{owner.__name__}.{name} does not exist"
        elif isinstance(node, ast.ClassDef) and value:
            yield from differences(value, node.body)
        elif isinstance(node, ast.FunctionDef) and callable(value):
            count = len(node.args.posonlyargs + node.args.args + node.args.kwonlyargs)
            if count not in counts_of_arguments(value):
                yield f"{owner.__name__}.{name} does not take {count} arguments"


@pytest.mark.parametrize("path", STUBS, ids=lambda path: path.stem)
def test_the_stubs_of_the_core_match_it(path):
    module = _core if path.stem == "__init__" else getattr(_core, path.stem)
    assert list(differences(module, ast.parse(path.read_text()).body)) == []


def test_the_stub_lists_every_family_with_its_slots():
    stub = ast.parse(Path(wk.families.__file__).with_suffix(".pyi").read_text())
    slots = {
        node.name: [argument.arg for argument in node.body[-1].args.args[1:]]
        for node in stub.body
        if isinstance(node, ast.ClassDef)
    }
    assert slots == {name: list(getattr(wk, name)().slots) for name in wk.families.__all__}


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
