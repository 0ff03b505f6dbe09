"""The records of a folder. A game in play is not among them: it has no record until it is over."""

import contextlib
import functools
import os
from pathlib import Path
from typing import Any

from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.files import read_json
from pubzoo.envs.drivers.aec import replay
from pubzoo.evaluate.people import chosen_options, options_in_words
from pubzoo.web.frames import seats_shown
from pubzoo.web.tables.lobby import NotFound

_RECORDS_REMEMBERED = 100_000


def list_records(folder: Path) -> list[dict[str, Any]]:
    """Those that this server can show, the newest first."""
    listed = []
    for path in folder.glob("*.json"):
        with contextlib.suppress(OSError):  # it has just been moved
            listed += _listing(path, path.stat().st_mtime)
    return sorted(listed, key=lambda record: -record["saved"])


@functools.lru_cache(_RECORDS_REMEMBERED)
def _listing(path: Path, saved: float) -> list[dict[str, Any]]:
    try:
        env = replay(record := read_json(path))
    except BadInput:  # some other JSON file
        return []
    about = {
        "name": path.name,
        "title": env.variant.game.title,
        "options": options_in_words(chosen_options(env.variant)),
        "seats": seats_shown(record.get("seats"), env.variant),
        "winners": [] if env.legal_moves() else list(map(env.seat_number, env.winners())),
        "practice": record.get("taken_over") is not None,
        "moves": len(record["moves"]),
        "saved": saved,
    }
    return [about]


def record_path(folder: Path, name: str) -> Path:
    """The name is looked for among the folder's records, and never used as a path."""
    if name.endswith(".json") and name in os.listdir(folder):  # noqa: PTH208 (far quicker than a Path for each)
        return folder / name
    raise NotFound(f"there is no record {name!r:.80} here. Choose one under Look back")
