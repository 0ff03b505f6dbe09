"""The files of a run folder, and reading them back."""

import csv
from pathlib import Path
from typing import Any

from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.files import check_format, read_json

RUN_FORMAT = 1
CONFIG = "config.toml"
VERSIONS = "versions.json"
CHECKPOINT = "checkpoint.safetensors"
PROGRESS = "progress.csv"
TENSORBOARD = "tensorboard"
SUMMARY = "summary.json"


def read_summary(folder: Path) -> dict[str, Any]:
    if not (folder / SUMMARY).is_file():
        raise BadInput(f"{folder} is not a finished run: it has no {SUMMARY}")
    summary = read_json(folder / SUMMARY)
    check_format(summary, str(folder / SUMMARY), RUN_FORMAT)
    return summary


def read_progress(folder: Path) -> list[dict[str, float]]:
    """The log's rows, without their empty cells, and without a last line that a kill cut short."""
    path = folder / PROGRESS
    try:
        text = path.read_text("utf-8-sig")
        rows = csv.DictReader(text.splitlines())
        whole = [row for row in rows if None not in row.values()]
        return [{key: float(cell) for key, cell in row.items() if cell.strip("+-e.")} for row in whole]
    except (ValueError, AttributeError, csv.Error) as error:
        raise BadInput(f"{path} is not a training log: {error}") from None
