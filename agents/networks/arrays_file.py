"""Arrays with a JSON header, in one safetensors file. Loading one never runs code."""

import contextlib
import hashlib
import json
import os
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
import safetensors.numpy

from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.files import check_format, write_whole

MAX_BYTES = 2_000_000_000


def _checksum(header: str, arrays: dict[str, np.ndarray]) -> str:
    digest = hashlib.sha256(header.encode())
    for name, array in sorted(arrays.items()):
        digest.update(f"{name} {array.shape} {array.dtype}".encode() + array.tobytes())
    return digest.hexdigest()


def save_arrays(path: Path, header: dict[str, Any], arrays: dict[str, np.ndarray]) -> None:
    text = json.dumps(header)
    arrays = {name: np.array(array, order="C") for name, array in arrays.items()}
    # One metadata key: safetensors writes several in a random order, and equal policies should be equal files.
    write_whole(path, safetensors.numpy.save(arrays, {"pubzoo": f"{_checksum(text, arrays)} {text}"}))


def load_arrays(path: Path, newest_format: int) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
    if not path.is_file():
        raise BadInput(f"there is no {path}")
    if path.stat().st_size > MAX_BYTES:
        raise BadInput(f"{path} is larger than the limit of {MAX_BYTES:,} bytes")
    try:
        with safetensors.safe_open(path, "np") as file:
            checksum, _, text = (file.metadata() or {}).get("pubzoo", "").partition(" ")
            check_format(header := json.loads(text or "null"), str(path), newest_format)
            arrays = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118 (not a dict)
    except BadInput:
        raise
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror or error}") from None
    except Exception as error:  # for a type that NumPy lacks, safetensors lets any error through
        if zipfile.is_zipfile(path):
            raise BadInput(f"{path} is a zip, as torch and SB3 write, not a policy; see sb3_agent or Policy") from None
        raise BadInput(f"{path} is cut off, damaged or not a safetensors file of pubzoo's: {error}") from None
    if checksum != _checksum(text, arrays):
        raise BadInput(f"{path} does not match its checksum: it was edited or damaged")
    return header, arrays


@contextlib.contextmanager
def unpacked(source: Any, *names: str) -> Iterator[Path]:
    """A folder with these files of a run: the run's own, or one that a saved model is unpacked into."""
    if isinstance(source, str | os.PathLike) and Path(source).is_dir():
        yield Path(source)
        return
    with tempfile.TemporaryDirectory() as folder:
        try:
            with zipfile.ZipFile(source) as archive:
                for name in names:
                    if archive.getinfo(name).file_size > MAX_BYTES:
                        raise BadInput(f"{name} in {source} is larger than the limit of {MAX_BYTES:,} bytes")
                    archive.extract(name, folder)
        except OSError as error:
            raise BadInput(f"cannot read {source}: {error.strerror}") from None
        except KeyError:
            raise BadInput(f"{source} is not from SelfPlayPPO.save; for a model of SB3's own, see sb3_agent") from None
        except (zipfile.BadZipFile, EOFError, RuntimeError) as error:
            raise BadInput(f"{source} is damaged, or not from SelfPlayPPO.save: {error}") from None
        yield Path(folder)
