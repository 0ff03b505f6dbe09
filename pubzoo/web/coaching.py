"""The coach's work, which is done in a process of its own. Each call is short, so that a hint never waits long."""

import dataclasses
import functools
import json
import os
import pickle
import threading
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from pubzoo.agents.analysis.analyser import Analyser, Analysis
from pubzoo.agents.loader import find_analyser, is_ready
from pubzoo.arena.played import Played, read_games
from pubzoo.envs.aec import replay
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.position import Position
from pubzoo.envs.prompt import explained_moves
from pubzoo.envs.text import scene_of
from pubzoo.envs.variant import Variant
from pubzoo.evaluate.choices import choices
from pubzoo.evaluate.game_notes import CostlyMove, GameNotes

NICENESS = 5
SLICE_SECONDS = 0.2
ROLLOUTS, FEWEST_DEALS = 2048, 64  # for the values of one position
SUSPECTS = 8  # of a seat's choices, which are measured again on new deals: the worst of many noisy figures is too high
POSITIONS_AT_ONCE = 50
_ANALYSERS_KEPT = 32


@dataclasses.dataclass
class Learning:
    """The answer to any call, until the analyser has learned these options."""

    share: float = 0
    failure: str | None = None


_learning: dict[str, Learning] = {}  # by variant; at most one has not failed
_studies: dict[str, Iterator[tuple[float, GameNotes]]] = {}  # by the record's checksum


def answer(request: bytes) -> bytes:
    """`request` holds one of the functions below, a variant, and the function's other arguments."""
    _give_way()
    try:
        work, variant, *arguments = pickle.loads(request)
        analyser = _analyser_or_progress(variant)
        return pickle.dumps(analyser if isinstance(analyser, Learning) else work(analyser, *arguments))
    except Exception as error:
        return pickle.dumps(BadInput(str(error) or type(error).__name__))


@functools.cache
def _give_way() -> None:
    """To the tables in play."""
    if hasattr(os, "nice"):
        os.nice(NICENESS)


def _analyser_or_progress(variant: Variant) -> Analyser | Learning:
    key = json.dumps([variant.game.id, variant.option_values()])
    if learning := _learning.get(key):
        if learning.failure:
            raise BadInput(_learning.pop(key).failure)
        return learning
    try:
        return _ready_analyser(key)
    except LookupError:
        if all(other.failure for other in list(_learning.values())):
            _learning[key] = Learning()
            threading.Thread(target=_learn, args=(key, variant), daemon=True).start()
        return Learning()


@functools.lru_cache(_ANALYSERS_KEPT)
def _ready_analyser(key: str) -> Analyser:
    if not is_ready(variant := Variant(*json.loads(key))):
        raise LookupError(key)
    return find_analyser(variant)


def _learn(key: str, variant: Variant) -> None:
    learning = _learning[key]
    try:
        find_analyser(variant, progress=lambda share: setattr(learning, "share", share))
        del _learning[key]
    except Exception as error:
        learning.failure = f"the coach could not learn these rules: {error}"


def _analysis(analyser: Analyser, position: Position) -> Analysis:
    """Always on the same deals, so that a move's mark and its values agree."""
    return analyser.analyse(position, deals=max(ROLLOUTS // int(position.mask.sum()), FEWEST_DEALS))


def values(analyser: Analyser, state: np.ndarray) -> dict[str, Any]:
    return _analysis(analyser, Position(analyser.variant, state)).as_json()


def study(analyser: Analyser, record: dict[str, Any]) -> tuple[float, GameNotes]:
    """Go on with a game for a moment. Returns the share that is done, and the notes so far."""
    end = time.monotonic() + SLICE_SECONDS
    steps = _studies.pop(record["checksum"], None) or _study(analyser, record)
    share, notes = next(step for step in steps if step[0] == 1 or time.monotonic() > end)
    if share < 1:
        _studies[record["checksum"]] = steps
    return share, notes


def _study(analyser: Analyser, record: dict[str, Any]) -> Iterator[tuple[float, GameNotes]]:
    """People's seats come first, then the outlook, and then the other seats."""
    (played,) = read_games(record, record["game"])
    position, states = replay(record, 0).position, []
    for action in played.actions:
        states.append(position.state.copy())
        position.play(action)
    states.append(position.state.copy())
    about = {"checksum": record["checksum"], "agent": analyser.agent, "measure": analyser.measure}
    notes = GameNotes(**about, outlook=[], costly=[], losses={})
    parts = [
        _study_seat(analyser, played, states, seat, notes)
        for seat in sorted(range(played.variant.players), key=lambda seat: not played.people[seat])
    ]
    parts.insert(max(sum(map(bool, played.people)), 1), _study_outlook(analyser, states, notes))
    for done, part in enumerate(parts):
        for share in part:
            yield (done + share) / len(parts), notes
    yield 1, notes


def _study_outlook(analyser: Analyser, states: list[np.ndarray], notes: GameNotes) -> Iterator[float]:
    for start in range(0, len(states), POSITIONS_AT_ONCE):
        some = np.array(states[start : start + POSITIONS_AT_ONCE])
        notes.outlook.extend(analyser.outlook(some, 0).round(3).tolist())
        yield start / len(states)


def _study_seat(
    analyser: Analyser, played: Played, states: list[np.ndarray], seat: int, notes: GameNotes
) -> Iterator[float]:
    found = []
    for choice in choices(analyser, played, seat):
        found.append(choice)
        yield choice.move / len(states) / 2
    suspects = sorted((choice for choice in found if choice.loss > 0), key=lambda choice: -choice.loss)[:SUSPECTS]
    for done, choice in enumerate(suspects):
        position = Position(played.variant, states[choice.move])
        analysis = _analysis(analyser, position)
        if (move := analysis.moves[choice.played]).loss_ci[0] > 0:
            costly = CostlyMove(
                move=choice.move,
                seat=seat,
                situation=scene_of(position, seat).status.strip(),
                played=choice.played,
                meaning=explained_moves(position)[choice.played],
                best=analysis.best,
                loss=move.loss,
                loss_ci=move.loss_ci,
            )
            notes.costly.append(costly)
        yield (1 + done / len(suspects)) / 2
    notes.losses[seat] = sum(choice.loss for choice in found)
