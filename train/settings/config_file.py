"""Reading a TOML file of training settings, in any format that a release has written."""

import os
import warnings
from typing import Any

from pubzoo.envs.core.files import check_format, read_toml

CONFIG_FORMAT = 2
MAX_CONFIG_BYTES = 25_000_000  # a run's holds each of its variants
# Format 1's settings that are gone, each with the value that trains as today.
DROPPED = {"mix_opponents": False, "learner_seats": [1], "imitation_span": 1}


def read_config_file(path: str | os.PathLike[str]) -> dict[str, Any]:
    """The file's settings, in the newest format. A missing `format` means 1."""
    settings = {"format": 1} | read_toml(path, MAX_CONFIG_BYTES)
    check_format(settings, str(path), CONFIG_FORMAT)
    if settings["format"] == 1:
        lost = {name: value for name, usual in DROPPED.items() if (value := settings.pop(name, usual)) != usual}
        if settings.get("critic") == "seats":
            lost["critic"], settings["critic"] = "seats", "observation"
        if named := ", ".join(f"{name} = {value!r:.40}" for name, value in lost.items()):
            warnings.warn(f"{path} has {named}, which this pubzoo trains without", stacklevel=1)
    return settings | {"format": CONFIG_FORMAT}
