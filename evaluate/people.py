"""People as a baseline: each person's results against each agent, from the records of the browser table."""

import functools
import json
import os
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pubzoo.envs.aec import replay
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.files import read_json
from pubzoo.envs.variant import Variant
from pubzoo.evaluate.intervals import Interval, mean_interval, share_interval

PEOPLE_FORMAT = 1
OTHER_PEOPLE = "other people"
_RECORDS_REMEMBERED = 100_000


@dataclass(frozen=True)
class PersonResult:
    """One person's games of one kind in which `against` held at least one other seat."""

    person: str
    game: str
    options: dict[str, Any]  # `players`, and any other that is not the default
    against: str
    hints: bool  # whether the person took any in these games
    games: int
    truncated: int
    win_rate: float
    win_rate_ci: Interval
    par: float
    margin: float  # the person's score minus the mean of the others'
    margin_ci: Interval | None  # one game gives none


@dataclass(frozen=True)
class People:
    results: list[PersonResult]
    skipped: dict[str, str]  # each file that could not be counted, with the reason

    def as_json(self) -> dict[str, Any]:
        return {"format": PEOPLE_FORMAT} | asdict(self)


class _Kind(NamedTuple):
    """Games that may be counted together."""

    person: str
    game: str
    options: str  # as JSON
    against: str
    hints: bool


class _Outcome(NamedTuple):
    win: float
    margin: float
    truncated: bool


def people(records: str | os.PathLike[str]) -> People:
    """Win rates and margins with 95% intervals, from the folder that `pubzoo serve --records` wrote."""
    if not Path(records).is_dir():
        raise BadInput(f"there is no folder of records at {records}")
    outcomes, skipped = defaultdict(list), {}
    first_copies: dict[str, str] = {}
    for path in sorted(Path(records).glob("*.json")):
        try:
            checksum, counted = _read(path, path.stat().st_mtime_ns)
        except BadInput as error:
            skipped[path.name] = str(error)
            continue
        if first_copies.setdefault(checksum, path.name) != path.name:
            skipped[path.name] = f"it is a copy of {first_copies[checksum]}"
            continue
        for kind, outcome in counted:
            outcomes[kind].append(outcome)
    return People([_summed(kind, outcomes[kind]) for kind in sorted(outcomes)], skipped)


@functools.lru_cache(_RECORDS_REMEMBERED)
def _read(path: Path, changed: int) -> tuple[str, list[tuple[_Kind, _Outcome]]]:
    """Remembered until the file is `changed`, since the page asks again and again."""
    record = read_json(path)
    outcomes = list(_outcomes(record))
    return record["checksum"], outcomes


def _outcomes(record: dict[str, Any]) -> Iterator[tuple[_Kind, _Outcome]]:
    env = replay(record, 0)
    seats, hints = record.get("seats"), set(record.get("hints") or ())
    if not seats:
        raise BadInput("it does not say who sat where")
    position, hinted = env.position, set()
    for made, action in enumerate(replay(record).chronicle.actions):
        if made in hints:
            hinted.add(position.mover)
        env.step(action)
    if env.legal_moves():
        raise BadInput("its game is not over")
    wins, scores = position.wins(), position.table.scores[: len(seats)].astype(float)
    options = json.dumps(_chosen_options(env.variant))
    for seat in (seat for seat, sitter in enumerate(seats) if sitter["person"]):
        outcome = _Outcome(wins[seat], scores[seat] - np.delete(scores, seat).mean(), bool(position.table.truncated))
        others = seats[:seat] + seats[seat + 1 :]
        for against in {OTHER_PEOPLE if other["person"] else other["name"] for other in others}:
            yield _Kind(seats[seat]["name"], env.variant.game.id, options, against, seat in hinted), outcome


def _chosen_options(variant: Variant) -> dict[str, Any]:
    """Without `reward`, which changes neither who wins nor the scores."""
    usual = Variant(variant.game.id, {}).option_values()
    changed = {name: value for name, value in variant.option_values().items() if value != usual[name]}
    return {"players": variant.players} | {name: value for name, value in changed.items() if name != "reward"}


def _summed(kind: _Kind, outcomes: list[_Outcome]) -> PersonResult:
    wins, margins, truncated = np.array(outcomes, float).T
    options = json.loads(kind.options)
    return PersonResult(
        **kind._asdict() | {"options": options},
        games=len(outcomes),
        truncated=int(truncated.sum()),
        win_rate=float(wins.mean()),
        win_rate_ci=share_interval(wins),
        par=1 / options["players"],
        margin=float(margins.mean()),
        margin_ci=mean_interval(margins) if len(outcomes) > 1 else None,
    )
