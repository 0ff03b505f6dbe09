"""The site, made from the checkout's root so that a page's links lead to the same files in both.

sphinx-build -W -c docs . build/site
"""

import re

import pubzoo

project, release = "pubzoo", pubzoo.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "sphinx.ext.viewcode"]
root_doc = "docs/index"
include_patterns = ["README.md", "CHANGELOG.md", "CONTRIBUTING.md", "docs/**"]
myst_heading_anchors = 4  # as GitHub makes them; a link to one that is missing is a warning
smartquotes = False  # they would turn a flag's two hyphens into a dash

html_theme = "furo"
html_title = f"pubzoo {release}"
html_extra_path = ["index.html"]
html_show_copyright = False

autodoc_member_order = "bysource"
autodoc_inherit_docstrings = False
autodoc_preserve_defaults = True
autodoc_typehints = "none"  # the docstrings give the shapes, and an editor the types
toc_object_entries_show_parents = "hide"


def code_as_in_markdown(_app, _what, _name, _thing, _options, lines):
    """Docstrings put code between single backticks, and autodoc reads them as reStructuredText."""
    lines[:] = [re.sub(r"`([^`]+)`", r"\\ ``\1``\\ ", line).removesuffix("\\ ") for line in lines]


def setup(app):
    app.connect("autodoc-process-docstring", code_as_in_markdown)
