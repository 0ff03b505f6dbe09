"""Files for results: finding out before the work that one cannot be saved, and writing spreadsheets."""

import csv
import io
import os
import tempfile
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
    tempfile.TemporaryFile(dir=home).close()
    return None


def write_csv(path: Path, rows: Iterable[Sequence[object]], encoding: str = "utf-8-sig") -> None:
    """By default with the byte-order mark that tells spreadsheets it is UTF-8."""

    def as_text(cell: object) -> object:
        if not isinstance(cell, str):
            return cell
        return f"'{plain(cell)}" if cell.lstrip().startswith(_FORMULA_STARTS) else plain(cell)

    text = io.StringIO()
    csv.writer(text).writerows([as_text(cell) for cell in row] for row in rows)
    write_whole(path, text.getvalue().encode(encoding))


def save_record(record: dict[str, Any], folder: Path, kind: str) -> Path:
    """Named by its checksum, so that it never replaces another game."""
    path = folder / f"{kind}-{record['game']}-{record['checksum'][:8]}.json"
    write_json(path, record)
    return path
