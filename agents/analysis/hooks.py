"""What a game may tell the analyser, as `ANALYSIS` in its baselines module. Every part is optional."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pubzoo.envs.core.records import Record


def verb(move: str) -> str:
    return move.partition(" ")[0]


def by_verbs(played: str, instead: str) -> str:
    return " or ".join(sorted({verb(played), verb(instead)}))


@dataclass(frozen=True, kw_only=True)
class Secrets:
    """For a game in which `resample` hardly ever deals what is likely, so that weighing its deals is not enough."""

    record: type[Record]  # floats: the answer, 0 or 1, to each question about the hidden cards
    tell: Callable[..., None]  # kernel (state, record): the true answers. Those that it leaves as NaN are not learned.
    deal: Callable[..., None]  # kernel (resampled state, record of chances): move the cards hidden from the mover
    named: Callable[[Any, Any], dict[str, float]]  # (the mover's view, record of chances) -> what an analysis shows


@dataclass(frozen=True, kw_only=True)
class Racing:
    """How the search weighs a challenger against its guide's move."""

    simulations: int = 1000  # rollouts a move, at most
    glance: float = 0  # the gain that a move must be able to have after one turn, to enter the race
    laps: float = 1
    doubt: float = 0.003  # a gain this small may be the networks' own error
    clear: float = 2  # the standard errors by which a gain must pass that


@dataclass(frozen=True, kw_only=True)
class Hooks:
    kind: Callable[[str, str], str] = by_verbs  # (a move, another that was open) -> the kind of choice
    secrets: Secrets | None = None
    laps: float = 2  # that a rollout lasts; a lap is as many turns as there are seats
    review_laps: float = 2  # a review has many more choices to judge
    racing: Racing = Racing()
