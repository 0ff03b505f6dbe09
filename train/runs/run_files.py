"""The files of a run folder, and reading them back."""

import csv
from pathlib import Path
from typing import Any

from pydantic import BaseModel, Field, FiniteFloat, NonNegativeInt, ValidationError

from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.files import check_format, read_json, read_toml
from pubzoo.evaluate.compare import Comparison
from pubzoo.outputs import spare_for
from pubzoo.train.config import RECIPE
from pubzoo.train.settings.config_file import CONFIG_FORMAT

RUN_FORMAT = 1
CONFIG = "config.toml"
VERSIONS = "versions.json"
CHECKPOINT = "checkpoint.safetensors"
POLICIES = "policies"
PROGRESS = "progress.csv"
TENSORBOARD = "tensorboard"
SUMMARY = "summary.json"
REPORT = "report.html"
DECISIONS = "time/decisions"  # the one column that every row of the log has
NASH_CONV = "eval/nash_conv"


class Summary(BaseModel):
    """What readers need of a summary; it holds more."""

    game: str
    seed: int
    decisions: NonNegativeInt
    train_seconds: FiniteFloat
    results: list[Comparison] = Field(min_length=1)


class _Config(BaseModel):
    env: str
    options: dict[str, Any] = {}


def _check(model: type[BaseModel], data: Any, path: Path, newest: int) -> None:
    check_format(data, str(path), newest)
    try:
        model.model_validate(data)
    except ValidationError as error:
        first = error.errors()[0]
        raise BadInput(f"{path} is damaged at {'.'.join(map(str, first['loc']))}: {first['msg']}") from None


def read_summary(folder: Path) -> dict[str, Any]:
    if not (folder / SUMMARY).is_file():
        raise BadInput(f"{folder} is not a finished run: it has no {SUMMARY}")
    summary = read_json(folder / SUMMARY)
    _check(Summary, summary, folder / SUMMARY, RUN_FORMAT)
    return summary


def read_settings(folder: Path) -> dict[str, Any]:
    """The config as it is stored. As in a recipe, `format` may be left out, and then means 1."""
    config = {"format": 1} | read_toml(folder / CONFIG)
    _check(_Config, config, folder / CONFIG, CONFIG_FORMAT)
    return {"options": {}} | {key: value for key, value in config.items() if key != RECIPE}


def read_progress(folder: Path) -> list[dict[str, float]]:
    """The log's rows, without their empty cells, and without a last line that a kill cut short."""
    path = folder / PROGRESS
    try:
        if (spare := spare_for(path)).exists() and spare.stat().st_size:  # the log was locked when the run last wrote
            path = max(spare, path, key=lambda file: file.exists() and file.stat().st_mtime_ns)
        rows = csv.DictReader(path.read_text("utf-8-sig").splitlines())
        whole = [row for row in rows if None not in row.values()]
        if any(None in row for row in whole):
            raise ValueError("a row has more cells than there are columns")
        log = [{key: float(cell) for key, cell in row.items() if cell.strip("+-e.")} for row in whole]
        if not all(DECISIONS in row for row in log):
            raise ValueError(f"it lacks {DECISIONS}")
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from None
    except (ValueError, csv.Error) as error:
        raise BadInput(f"{path} is not a training log: {error}") from None
    return log
