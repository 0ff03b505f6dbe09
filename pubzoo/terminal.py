"""Lines, tables and progress bars in the terminal. Users' names stay plain text."""

import time
from collections.abc import Iterable, Sequence
from typing import Any

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.table import Table as RichTable
from rich.text import Text

from pubzoo.envs.core.errors import plain

_WIDTH_IN_A_FILE = 200
_REDRAW_SECONDS = 0.1

Table = tuple[list[str], list[list[str]]]  # a header, and rows


def say(text: object) -> None:
    print(plain(text), flush=True)


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = RichTable(box=box.SIMPLE_HEAD, pad_edge=False)
    for name in header:
        table.add_column(Text(plain(name)), overflow="fold")
    for row in rows:
        table.add_row(*(Text(plain(cell)) for cell in row))
    say(title)
    Console(width=None if Console().is_terminal else _WIDTH_IN_A_FILE).print(table)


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
