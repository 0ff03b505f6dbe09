"""Finding out that a result cannot be saved before the work, not after it."""

import os
import tempfile
from pathlib import Path

from pubzoo.envs.core.errors import BadInput

MAX_NAME_BYTES = 255  # of the common file systems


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
