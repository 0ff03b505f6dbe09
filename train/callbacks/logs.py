"""A run's logs: progress.csv and TensorBoard."""

import contextlib
import numbers
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from stable_baselines3.common.logger import KVWriter, Logger, TensorBoardOutputFormat, filter_excluded_keys

from pubzoo.envs.core.files import write_whole
from pubzoo.outputs import csv_text, drop_spare, spare_for
from pubzoo.train.runs.run_files import DECISIONS, PROGRESS, TENSORBOARD, read_progress

FIRST_COLUMNS = (DECISIONS, "time/choices", "time/seconds", "eval/win_rate", "eval/margin")


class _LogFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._holds: tuple[list[str], int] | None = None  # its columns, and how many rows

    def catch_up(self, columns: list[str], rows: list[dict[str, float]]) -> bool:
        """Returns whether it could. A file that was locked is written anew, since it may have been saved over."""
        held, self._holds = self._holds, None
        start = held[1] if held and held[0] == columns and self.path.exists() else None
        cells = ([_shortest(row.get(column)) for column in columns] for row in rows[start:])
        try:
            with self.path.open("a", newline="") as file:  # which finds a lock before a whole log is put in words
                file.write("" if start is None else csv_text(cells))
            if start is None:
                write_whole(self.path, csv_text([columns, *cells]))
        except PermissionError:
            return False
        self._holds = columns, len(rows)
        return True


class AppendingCsv(KVWriter):
    """SB3's own CSV writer would empty the log of a resumed run. This one keeps numbers; TensorBoard gets the rest."""

    def __init__(self, path: Path, kept: list[dict[str, float]]) -> None:
        self._file, self._spare, self._rows = _LogFile(path), _LogFile(spare_for(path)), kept
        self._columns = list(dict.fromkeys([*FIRST_COLUMNS, *(name for row in kept for name in row)]))
        self._flush()

    def _flush(self) -> None:
        if self._file.catch_up(self._columns, self._rows):
            drop_spare(self._file.path)
        else:
            self._spare.catch_up(self._columns, self._rows)

    def write(self, key_values: dict[str, Any], key_excluded: Any, step: int = 0) -> None:
        shown = {DECISIONS: step} | filter_excluded_keys(key_values, key_excluded, "csv")
        self._rows.append({name: float(value) for name, value in shown.items() if isinstance(value, numbers.Real)})
        self._columns = list(dict.fromkeys([*self._columns, *self._rows[-1]]))
        self._flush()

    def close(self) -> None:
        self._flush()


def _shortest(number: float | None) -> float | None:
    """Whole numbers are written as such, and NaN as an empty cell."""
    if number is None or number != number:
        return None
    return int(number) if number.is_integer() else number


def open_logs(folder: Path, decisions: int) -> Logger:
    """Rows written after the checkpoint that a run resumes from are dropped."""
    earlier = read_progress(folder) if (folder / PROGRESS).exists() else []
    kept = [row for row in earlier if row.get(DECISIONS, 0) <= decisions]
    return Logger(
        str(folder), [AppendingCsv(folder / PROGRESS, kept), TensorBoardOutputFormat(str(folder / TENSORBOARD))]
    )


@contextlib.contextmanager
def without_tensorboards_traceback() -> Iterator[None]:
    """Its thread prints the error of a full disk, and then hands it to ours, which reports it in a line."""
    usual = threading.excepthook
    threading.excepthook = lambda failure: None if "tensorboard" in type(failure.thread).__module__ else usual(failure)
    try:
        yield
    finally:
        threading.excepthook = usual
