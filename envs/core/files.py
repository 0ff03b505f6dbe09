"""Reading users' files within limits, and writing ours whole."""

import contextlib
import json
import os
import secrets
import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

from pubzoo.envs.core.errors import BadInput

CONFIGS = Path(__file__).parents[2] / "configs"
MAX_TOML_BYTES = 100_000
MAX_JSON_BYTES = 50_000_000


def _read(path: Path, limit: int, parse: Callable[[str], Any]) -> Any:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except (OSError, ValueError) as error:
        raise BadInput(f"cannot read {path}: {getattr(error, 'strerror', error)}") from None
    if len(data) > limit:
        raise BadInput(f"{path} is larger than the limit of {limit:,} bytes")
    try:
        return parse(data.decode("utf-8-sig"))
    except UnicodeDecodeError:
        raise BadInput(f"{path} is not UTF-8 text; save it as UTF-8") from None
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{path} is malformed or cut off: {error}") from None


def read_toml(path: str | os.PathLike[str], limit: int = MAX_TOML_BYTES) -> dict[str, Any]:
    return _read(Path(path), limit, tomllib.loads)


def read_json(path: str | os.PathLike[str]) -> Any:
    return _read(Path(path), MAX_JSON_BYTES, json.loads)


@contextlib.contextmanager
def writing_whole(path: str | os.PathLike[str]) -> Iterator[BinaryIO]:
    """A file to write, such that an error, a kill or a full disk leaves either the old one or the new one."""
    place = Path(path).resolve()  # a link stays a link
    place.parent.mkdir(parents=True, exist_ok=True)
    partial = place.with_name(f".{place.name:.50}.{secrets.token_hex(4)}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(place)
    except OSError as error:
        raise OSError(error.errno, error.strerror or str(error), str(path)) from None
    finally:
        partial.unlink(missing_ok=True)


def write_whole(path: str | os.PathLike[str], data: bytes | str) -> None:
    with writing_whole(path) as file:
        file.write(data.encode(errors="backslashreplace") if isinstance(data, str) else data)


def write_json(path: str | os.PathLike[str], data: Any) -> None:
    write_whole(path, json.dumps(data, indent=1, ensure_ascii=False, allow_nan=False) + "\n")


def check_format(data: Any, what: str, newest: int) -> None:
    """Refuse stored data whose `format` this release cannot read."""
    version = data.get("format") if isinstance(data, dict) else None
    if type(version) is not int or version < 1:
        raise BadInput(f"{what} has no format number, so pubzoo did not write it")
    if version > newest:
        raise BadInput(f"{what} has format {version}, and this pubzoo reads up to {newest}; upgrade pubzoo")
