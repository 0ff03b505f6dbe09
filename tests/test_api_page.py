"""Every public name is on the API page, has a docstring and types, and is known to an editor."""

import ast
import inspect
import pkgutil
import re

import pytest

import pubzoo
from tests.helpers import ROOT

PAGE = (ROOT / "docs/api.md").read_text("utf-8")


@pytest.fixture(scope="module")
def listed():
    return {name: pkgutil.resolve_name(name) for name in re.findall(r"^\.\. auto\w+:: (\S+)", PAGE, re.MULTILINE)}


def imports(source):
    nodes = [node for node in ast.walk(source) if isinstance(node, ast.ImportFrom)]
    return [(node.module, name) for node in nodes for name in node.names]


def test_every_export_is_listed_and_has_a_docstring_of_its_own(listed):
    assert {name for name in listed if name.count(".") == 1} == {
        f"pubzoo.{n}" for n in (*pubzoo.__all__, *pubzoo._LAZY)
    }
    made_up = {name: f"{thing.__name__}(" for name, thing in listed.items()}  # by `dataclass`
    assert [
        name for name, thing in listed.items() if not thing.__doc__ or thing.__doc__.startswith(made_up[name])
    ] == []


def test_a_type_checker_is_told_of_the_very_names_that_load_on_first_use():
    """.ci/run also gives tests/typing/ to mypy and Pyright."""
    body = ast.parse(inspect.getsource(pubzoo)).body
    (told,) = (node for node in body if isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING")
    assert {name.asname: module for module, name in imports(told)} == pubzoo._LAZY | {"testing": "pubzoo"}


def test_every_public_call_is_annotated(listed):
    members = [one for kind in listed.values() if inspect.isclass(kind) for one in vars(kind).values()]
    for call in filter(inspect.isfunction, [*listed.values(), *members]):
        if not call.__name__.startswith("_"):
            assert {*inspect.signature(call).parameters, "return"} - {"self"} <= call.__annotations__.keys(), call


def test_the_parts_for_a_game_exist_and_the_examples_use_no_others():
    rows = re.findall(r"^\| `(pubzoo\.envs\S+)` \|.*\| (.*) \|$", PAGE, re.MULTILINE)
    public = {f"{module}:{name}" for module, names in rows for name in re.findall(r"\w+", names)}
    assert all(pkgutil.resolve_name(name) is not None for name in public)
    examples = [ast.parse(path.read_bytes()) for path in (ROOT / "examples").glob("*.py")]
    used = {f"{module}:{name.name}" for example in examples for module, name in imports(example)}
    assert set() < {name for name in used if name.startswith(("pubzoo.envs.core", "pubzoo.envs.parts"))} <= public
