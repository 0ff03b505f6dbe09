"""The coach's own process. Each call is short, so that a hint never waits long, and slow work goes on in a thread."""

import contextlib
import dataclasses
import functools
import json
import os
import pickle
import threading
import time
from collections import OrderedDict
from collections.abc import Callable
from typing import Any

import numpy as np

from pubzoo.agents.analysis.analyser import Analyser
from pubzoo.agents.cards.kinds import kinds_of
from pubzoo.agents.loader import Against, Player, find_analyser, find_player, is_ready, strongest_policy
from pubzoo.arena.played import Played, read_games
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.drivers.aec import TableEnv
from pubzoo.envs.variant import Variant
from pubzoo.evaluate.explain import make_card
from pubzoo.evaluate.people import recorded_name, usual_name
from pubzoo.web.coach import judging
from pubzoo.web.coach.judging import Steps

SLICE_SECONDS = 0.1
_KEPT = 100  # analysers, cards, and parts of games that have been begun

Part = Callable[[Analyser, Played, int], Steps]


class Unfinished(Exception):
    """The answer to any call that must be made again. `learning`: the analyser does not yet know this table."""

    def __init__(self, share: float, learning: bool = False) -> None:
        super().__init__(share, learning)
        self.share, self.learning = share, learning

    def as_json(self) -> dict[str, Any]:
        return {"unfinished": self.share, "learning": self.learning}


class _OneAtATime:
    """Slow work, in a thread. Whoever wants its result asks until it is there."""

    def __init__(self, learning: bool) -> None:
        self._learning, self._share = learning, 0.0
        self._working_on: str | None = None
        self._results: OrderedDict[str, Any] = OrderedDict()

    def result(self, key: str, work: Callable[[Callable[[float], None]], Any]) -> Any:
        if key in self._results:
            if isinstance(self._results[key], BadInput):
                raise self._results.pop(key)  # told once, and then tried again
            return self._results[key]
        if self._working_on is None:
            self._working_on, self._share = key, 0
            threading.Thread(target=self._work, args=(key, work), daemon=True).start()
        raise Unfinished(self._share * (key == self._working_on), self._learning)

    def _work(self, key: str, work: Callable[[Callable[[float], None]], Any]) -> None:
        try:
            self._results[key] = work(lambda share: setattr(self, "_share", share))
        except Exception as error:
            self._results[key] = BadInput(f"the coach could not learn these rules: {error}")
        if len(self._results) > _KEPT:
            self._results.popitem(last=False)
        self._working_on = None


_learned, _cards = _OneAtATime(learning=True), _OneAtATime(learning=False)
_begun: OrderedDict[tuple[str, Part, int], Steps] = OrderedDict()  # by the record's checksum, the part and the seat


def answer(niceness: int, request: bytes) -> bytes:
    """`request` holds one of the functions below, and its arguments."""
    _give_way(niceness)
    try:
        work, *arguments = pickle.loads(request)
        return pickle.dumps(work(*arguments))
    except Unfinished as unfinished:
        return pickle.dumps(unfinished)
    except Exception as error:
        return pickle.dumps(BadInput(str(error) or type(error).__name__))


@functools.cache
def _give_way(niceness: int) -> None:
    """To the tables in play."""
    if hasattr(os, "nice"):
        os.nice(niceness)


def _key(variant: Variant, *more: object) -> str:
    return json.dumps([variant.game.id, variant.option_values(), *more])


def _reference(variant: Variant) -> Player:
    """The strongest policy, by the name that it has at the table: for an owner's cards, that of the general policy."""

    def fits(name: str) -> bool:
        with contextlib.suppress(BadInput):
            return bool(find_player(name, variant))
        return False

    player = strongest_policy(variant)
    return dataclasses.replace(player, name=usual_name(recorded_name(player.name, variant.game, fits), variant.game))


@functools.lru_cache(_KEPT)
def _ready_analyser(key: str) -> Analyser | None:
    game, options, against = json.loads(key)
    variant = Variant(game, options)
    agent = _reference(variant)
    return find_analyser(variant, agent, against=against) if is_ready(variant, agent, against) else None


def _analyser(variant: Variant, against: Against | None) -> Analyser:
    key = _key(variant, against)
    if analyser := _ready_analyser(key):
        return analyser
    return _learned.result(key, lambda progress: find_analyser(variant, _reference(variant), progress, against))


def start() -> None:
    """Nothing more than to have this process, and its imports, before anyone waits for it."""


def prepare(variant: Variant, against: Against | None) -> None:
    """Load or learn all that a hint at this table will need."""
    analyser, env = _analyser(variant, against), TableEnv(variant)
    env.reset(seed=0)
    judging.affordable_deals(analyser, env.position)


def values(variant: Variant, against: Against | None, state: np.ndarray, played: str | None) -> dict[str, Any]:
    return judging.values(_analyser(variant, against), state, played)


def study(variant: Variant, against: Against | None, record: dict[str, Any], part: Part, seat: int) -> Any:
    """Go on with one part of a game's analysis for a moment. Returns what it found, once that is all."""
    analyser, key = _analyser(variant, against), (record["checksum"], part, seat)
    steps = _begun.pop(key, None) or part(analyser, next(read_games(record, record["game"])), seat)
    end = time.monotonic() + SLICE_SECONDS
    try:
        share = next(steps)
        while time.monotonic() < end:
            share = next(steps)
    except StopIteration as done:
        return done.value
    _begun[key] = steps
    if len(_begun) > _KEPT:
        _begun.popitem(last=False)
    raise Unfinished(share)


def card(variant: Variant, kind: str | None) -> dict[str, Any]:
    """The quick card, whose cost is not measured, and the other kinds of choice that there are."""

    def make(progress: Callable[[float], None]) -> dict[str, Any]:
        made = make_card(variant, _reference(variant), kind, games=0, progress=progress)
        return made.as_json() | {"kinds": list(kinds_of(variant))}

    return _cards.result(_key(variant, kind), make)
