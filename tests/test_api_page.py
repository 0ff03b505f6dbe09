"""PUBZOO_WRITE=1 brings the page up to date."""

import ast
import inspect
import os
import re

from pubzoo.benchmarks.api_page import FOR_GAMES, api_page, exports, own_docstring
from tests.helpers import ROOT


def test_the_api_page_is_current():
    page = ROOT / "docs/api.md"
    if os.environ.get("PUBZOO_WRITE"):
        page.write_text(api_page(), "utf-8")
    assert page.read_text("utf-8") == api_page()


def test_every_export_has_a_docstring():
    assert [name for name, thing in exports().items() if not own_docstring(thing)] == []


def test_the_examples_use_only_the_public_parts_of_a_game():
    nodes = [node for path in (ROOT / "examples").glob("*.py") for node in ast.walk(ast.parse(path.read_bytes()))]
    used = {f"{node.module}.{name.name}" for node in nodes if isinstance(node, ast.ImportFrom) for name in node.names}
    public = {f"pubzoo.envs.{module}.{name}" for module, (_, names) in FOR_GAMES.items() for name in names.split()}
    assert {name for name in used if name.startswith(("pubzoo.envs.core", "pubzoo.envs.parts"))} <= public


def test_a_signature_is_the_true_one():
    page = api_page()
    for name, thing in exports().items():
        if inspect.isfunction(thing):
            (shown,) = re.findall(rf"^pubzoo\.{name}\((.*)\)$", page, re.MULTILINE)
            parameters = inspect.signature(eval(f"lambda {shown}: None")).parameters.values()
            true = inspect.signature(thing).parameters.values()
            assert [(one.name, one.kind) for one in parameters] == [(one.name, one.kind) for one in true]
