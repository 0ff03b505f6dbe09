"""Tables for the docs, and the marked blocks of a page that a command keeps up to date."""

import re
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from pubzoo.envs.core.files import write_whole

ROOT = Path(__file__).resolve().parents[2]
DOCS = ROOT / "docs"


def markdown_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    lines = [header, ["---"] * len(header), *rows]
    return "\n".join(f"| {' | '.join(map(str, line))} |" for line in lines)


def fill_block(page: str, name: str, text: str) -> str:
    """Replace what stands between `<!-- name -->` and `<!-- end -->`."""
    block = re.compile(rf"(<!-- {re.escape(name)} -->\n).*?(<!-- end -->)", re.DOTALL)
    return block.sub(lambda found: f"{found[1]}{text}\n{found[2]}", page)


def write_block(name: str, text: str, docs: Path = DOCS) -> None:
    """Fill that block, on whichever pages have it. The text is printed first, so that it is never lost."""
    print(text, flush=True)
    pages = [page for page in docs.rglob("*.md") if f"<!-- {name} -->" in page.read_text("utf-8")]
    if not pages:
        sys.exit(f"no page in {docs} has the block <!-- {name} -->")
    for page in pages:
        write_whole(page, fill_block(page.read_text("utf-8"), name, text))
