"""Files for results: finding out before the work that one cannot be saved, and writing spreadsheets."""

import contextlib
import csv
import io
import os
import secrets
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from pubzoo.envs.core.errors import BadInput, plain
from pubzoo.envs.core.files import write_json, write_whole

MAX_NAME_BYTES = 255  # of the common file systems
_FORMULA_STARTS = ("=", "+", "-", "@")


def check_output(*paths: str | os.PathLike[str] | None, folder: bool = False) -> None:
    """Refuse paths where a file (or, with `folder`, a folder of files) cannot be written. Nothing is left on disk.

    `None` is passed over. Missing parent folders are fine, since writing makes them.
    """
    taken: set[Path] = set()
    for path in (Path(path) for path in paths if path is not None):
        try:
            place = path.resolve()
            fault = "another result goes there too" if place in taken else _fault(place, folder)
        except (OSError, RuntimeError, ValueError) as error:  # RuntimeError is a loop of links
            fault = getattr(error, "strerror", None) or str(error)
        if fault:
            raise BadInput(f"cannot write {path}: {fault}")
        taken.add(place)


def _fault(path: Path, folder: bool) -> str | None:
    if any(len(os.fsencode(part)) > MAX_NAME_BYTES for part in path.parts):
        return "the name is too long"
    if path.exists() and not (path.is_dir() if folder else path.is_file()):
        return "it is a folder" if path.is_dir() else f"it is not a {'folder' if folder else 'regular file'}"
    home = next(place for place in (path if folder else path.parent, *path.parents) if place.exists())
    if not home.is_dir():
        return f"{home} is not a folder"
    try_writing(home)
    return None


def try_writing(folder: Path) -> None:
    """Raise the OSError that a new file there would. On Windows, `tempfile` would try again 2**31 times."""
    trial = folder / f".{secrets.token_hex(4)}.partial"
    trial.open("xb").close()
    trial.unlink(missing_ok=True)


def csv_text(rows: Iterable[Sequence[object]]) -> str:
    def as_text(cell: object) -> object:
        if not isinstance(cell, str):
            return cell
        return f"'{plain(cell)}" if cell.lstrip().startswith(_FORMULA_STARTS) else plain(cell)

    text = io.StringIO()
    csv.writer(text).writerows([as_text(cell) for cell in row] for row in rows)
    return text.getvalue()


def spare_for(path: Path) -> Path:
    """Where a file's contents go while a spreadsheet has it open, which on Windows locks it."""
    return path.with_name(f"{path.stem}.new{path.suffix}")


def drop_spare(path: Path) -> None:
    with contextlib.suppress(PermissionError):  # that may be open too
        spare_for(path).unlink(missing_ok=True)


def write_csv(path: Path, rows: Iterable[Sequence[object]]) -> None:
    """With the byte-order mark that tells spreadsheets it is UTF-8."""
    data = csv_text(rows).encode("utf-8-sig")
    try:
        write_whole(path, data)
    except PermissionError:
        if not path.is_file():
            raise
        write_whole(spare := spare_for(path), data)
        print(plain(f"pubzoo: {path} is locked by another program, so its rows are in {spare.name}"), file=sys.stderr)
    else:
        drop_spare(path)


def save_record(record: dict[str, Any], folder: Path, kind: str) -> Path:
    """Named by its checksum, so that it never replaces another game."""
    path = folder / f"{kind}-{record['game']}-{record['checksum'][:8]}.json"
    write_json(path, record)
    return path
