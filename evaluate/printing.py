"""Results in the terminal and in spreadsheets. Users' names stay plain text in both."""

import csv
import io
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TaskProgressColumn, TextColumn, TimeRemainingColumn
from rich.table import Table
from rich.text import Text

from pubzoo.envs.core.errors import plain
from pubzoo.envs.core.files import write_whole
from pubzoo.evaluate.comparison import Comparison
from pubzoo.evaluate.intervals import Interval

_FORMULA_STARTS = ("=", "+", "-", "@")
_WIDTH_IN_A_FILE = 200
_REDRAW_SECONDS = 0.1


def say(text: object) -> None:
    print(plain(text), flush=True)


def print_table(title: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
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


def write_csv(path: Path, rows: Iterable[Sequence[object]], encoding: str = "utf-8-sig") -> None:
    """By default with the byte-order mark that tells spreadsheets it is UTF-8."""

    def as_text(cell: object) -> object:
        if not isinstance(cell, str):
            return cell
        return f"'{plain(cell)}" if cell.lstrip().startswith(_FORMULA_STARTS) else plain(cell)

    text = io.StringIO()
    csv.writer(text).writerows([as_text(cell) for cell in row] for row in rows)
    write_whole(path, text.getvalue().encode(encoding))


def percent(rate: float, interval: Interval) -> str:
    return f"{rate:.1%} ({100 * interval[0]:.1f} to {100 * interval[1]:.1f})"


def signed(value: float, interval: Interval, digits: int = 2) -> str:
    return f"{value:+.{digits}f} ({interval[0]:+.{digits}f} to {interval[1]:+.{digits}f})"


def comparison_table(results: Sequence[Comparison]) -> tuple[list[str], list[list[str]]]:
    header = ["against", "win rate (95%)", "par", "margin (95%)", "truncated"]
    rows = [
        [
            r.against,
            percent(r.win_rate, r.win_rate_ci),
            f"{r.par:.1%}",
            signed(r.margin, r.margin_ci),
            str(r.truncated),
        ]
        for r in results
    ]
    return header, rows


def print_comparisons(results: Sequence[Comparison]) -> None:
    first = results[0]
    title = f"{first.agent} at {first.game}, {first.players} players, {first.games:,} games a row"
    print_table(title, *comparison_table(results))
    for result in results:
        if result.habits:
            habits = ", ".join(f"{name.replace('_', ' ')} {rate:.1%}" for name, rate in result.habits.items())
            say(f"Against {result.against}: {habits}")
