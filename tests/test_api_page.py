"""PUBZOO_WRITE=1 brings the page up to date."""

import os

from pubzoo.benchmarks.api_page import api_page, exports, own_docstring
from tests.helpers import ROOT


def test_the_api_page_is_current():
    page = ROOT / "docs/api.md"
    if os.environ.get("PUBZOO_WRITE"):
        page.write_text(api_page(), "utf-8")
    assert page.read_text("utf-8") == api_page()


def test_every_export_has_a_docstring():
    assert [name for name, thing in exports().items() if not own_docstring(thing)] == []
