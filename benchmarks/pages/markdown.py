"""Tables for the docs, and the marked blocks of a page that a command keeps up to date."""

import re
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path

from pubzoo.envs.core.files import write_whole

ROOT = Path(__file__).resolve().parents[2]
DOCS = ROOT / "docs"
NOT_MEASURED = "Not measured yet."

Rows = Mapping[str, Sequence[str] | None]  # by first cell: the other cells, or None to take the row out


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def updated_table(old: str, header: Sequence[str], rows: Rows, order: Sequence[str]) -> str:
    """The table in `old`, with these rows in place of its own. `order` has every first cell that may stand."""
    lines = [line[2:-2].split(" | ") for line in old.splitlines() if line.startswith("| ")]
    merged = {first: rest for first, *rest in lines[2:] if lines[0] == list(header)} | dict(rows)
    body = [[first, *rest] for first in order if (rest := merged.get(first))]
    return markdown_table(header, body) if body else NOT_MEASURED


def fill_block(page: str, name: str, text: str | Callable[[str], str]) -> str:
    """Replace what stands between `<!-- name -->` and `<!-- end -->`. A function is given what stood there."""
    block = re.compile(rf"(<!-- {re.escape(name)} -->\n)(.*?)(<!-- end -->)", re.DOTALL)
    return block.sub(lambda found: f"{found[1]}{text(found[2]) if callable(text) else text}\n{found[3]}", page)


def write_block(name: str, text: str | Callable[[str], str], docs: Path = DOCS) -> None:
    """Fill that block, on whichever pages have it. What is new is printed first, so that it is never lost."""
    print(text("") if callable(text) else text, flush=True)
    pages = [page for page in docs.rglob("*.md") if f"<!-- {name} -->" in page.read_text("utf-8")]
    if not pages:
        sys.exit(f"no page in {docs} has the block <!-- {name} -->")
    for page in pages:
        write_whole(page, fill_block(page.read_text("utf-8"), name, text))
