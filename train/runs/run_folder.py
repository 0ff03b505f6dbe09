"""Claiming a run folder, so that no run is overwritten and no two runs share one."""

import contextlib
import datetime
import errno
import importlib.metadata
import itertools
import platform
from collections.abc import Iterator
from pathlib import Path

import filelock
import tomli_w

from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.files import write_json, write_whole
from pubzoo.envs.registry import stored_name
from pubzoo.train.config import RECIPE, TrainConfig
from pubzoo.train.runs.run_files import CONFIG, RUN_FORMAT, VERSIONS
from pubzoo.train.settings.config_file import read_config_file
from pubzoo.version import VERSION

_LOCK = ".lock"
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_PACKAGES = (
    "numpy",
    "numba",
    "torch",
    "stable-baselines3",
    "sb3-contrib",
    "pettingzoo",
    "gymnasium",
)


def new_folder(name: str) -> Path:
    """A folder under runs/ that no one else has."""
    stem = f"{name}-{datetime.datetime.now():%Y%m%d-%H%M%S}"
    for number in itertools.count(1):
        folder = Path("runs", stem if number == 1 else f"{stem}-{number}")
        with contextlib.suppress(FileExistsError):
            folder.mkdir(parents=True)
            break
        if not folder.parent.is_dir():
            raise BadInput("runs is a file, not a folder; give a folder with --out")
    return folder


def check_unused(folder: Path) -> Path:
    if folder.is_file() or (folder.exists() and any(not p.name.startswith(".") for p in folder.iterdir())):
        raise BadInput(f"{folder} is already in use; choose another --out, or go on with --resume {folder}")
    return folder


@contextlib.contextmanager
def held(folder: Path) -> Iterator[None]:
    """The operating system lets go of the lock if the run is killed."""
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = filelock.FileLock(folder / _LOCK).acquire(blocking=False)
    except filelock.Timeout:
        raise BadInput(f"{folder} is in use by a run that is still going") from None
    with lock:
        for left_by_a_kill in folder.glob(".*.partial"):
            left_by_a_kill.unlink()
        try:
            yield
        except OSError as error:  # the logs' libraries name no file
            if error.errno in _NO_ROOM and not error.filename:
                error.filename = str(folder)
            raise


def write_config(folder: Path, config: TrainConfig) -> None:
    options = {name: value for name, value in config.options.items() if value is not None}  # TOML has no null
    settings = config.model_dump(mode="json", exclude_none=True) | {"options": options}
    write_whole(folder / CONFIG, tomli_w.dumps({RECIPE: False} | settings))
    versions = {"pubzoo": VERSION} | {name: importlib.metadata.version(name) for name in _PACKAGES}
    write_json(folder / VERSIONS, {"format": RUN_FORMAT, "python": platform.python_version(), **versions})


def read_config(folder: Path) -> TrainConfig:
    if not (folder / CONFIG).is_file():
        raise BadInput(f"{folder} is not a run folder: it has no {CONFIG}")
    settings = {key: value for key, value in read_config_file(folder / CONFIG).items() if key != RECIPE}
    config = TrainConfig.check(settings, folder / CONFIG)
    stored_name(config.env, folder / CONFIG)
    return config
