"""Lines, tables and progress bars in the terminal, and results in a notebook. Users' names stay plain text."""

import html
import io
import time
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.table import Table as RichTable
from rich.text import Text

from pubzoo.envs.core.errors import plain

_WIDTH_IN_A_FILE = 200
_REDRAW_SECONDS = 0.1

Table = tuple[list[str], list[list[str]]]  # a header, and rows


class TitledTable(NamedTuple):
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]


Block = str | TitledTable  # a result is shown as some lines and tables


def say(text: object) -> None:
    print(plain(text), flush=True)


def _rich_table(table: TitledTable) -> RichTable:
    drawn = RichTable(box=box.SIMPLE_HEAD, pad_edge=False)
    for name in table.header:
        drawn.add_column(Text(plain(name)), overflow="fold")
    for row in table.rows:
        drawn.add_row(*(Text(plain(cell)) for cell in row))
    return drawn


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    say(title)
    Console(width=None if Console().is_terminal else _WIDTH_IN_A_FILE).print(
        _rich_table(TitledTable("", header, [*rows]))
    )


def print_blocks(blocks: Iterable[Block]) -> None:
    for block in blocks:
        if isinstance(block, str):
            say(block)
        else:
            print_table(*block)


def as_text(blocks: Iterable[Block]) -> str:
    text = io.StringIO()
    console = Console(file=text, width=_WIDTH_IN_A_FILE, color_system=None, force_jupyter=False, legacy_windows=False)
    for block in blocks:
        print(plain(block if isinstance(block, str) else block.title), file=text)
        if not isinstance(block, str):
            console.print(_rich_table(block))
    return "\n".join(line.rstrip() for line in text.getvalue().rstrip().splitlines())


def as_html(blocks: Iterable[Block]) -> str:
    def tagged(tag: str, texts: Iterable[object]) -> str:
        return "".join(f"<{tag}>{html.escape(plain(text))}</{tag}>" for text in texts)

    def element(block: Block) -> str:
        if isinstance(block, str):
            return tagged("p", [block])
        head, rows = tagged("th", block.header), "".join(f"<tr>{tagged('td', row)}</tr>" for row in block.rows)
        return f"{element(block.title)}<table><thead><tr>{head}</tr></thead><tbody>{rows}</tbody></table>"

    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(map(element, blocks))}</div>'  # or $ starts a formula


class Printable:
    """A result that prints as its command does, and shows so in a notebook. A dataclass needs `repr=False`."""

    def blocks(self) -> Iterable[Block]:
        raise NotImplementedError

    def __repr__(self) -> str:
        return as_text(self.blocks())

    def _repr_html_(self) -> str:
        return as_html(self.blocks())


class _Bar(Progress):
    """Redrawn when it is updated, not by a thread: worker processes start sooner from a process with one thread."""

    _drawn = 0.0

    def update(self, task_id: TaskID, **changes: Any) -> None:
        super().update(task_id, **changes)
        if time.monotonic() - self._drawn > _REDRAW_SECONDS:
            self._drawn = time.monotonic()
            self.refresh()

    def advance(self, task_id: TaskID, advance: float = 1) -> None:
        self.update(task_id, advance=advance)


def progress_bar(quiet: bool = False) -> Progress:
    """A bar on standard error, if that is a terminal."""
    console = Console(stderr=True)
    columns = (
        BarColumn(20),
        TaskProgressColumn(),
        TimeRemainingColumn(),
        TextColumn("{task.description}", markup=False),
    )
    return _Bar(*columns, console=console, auto_refresh=False, transient=True, disable=quiet or not console.is_terminal)
