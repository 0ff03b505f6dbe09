"""The words that a game may offer to cards and habits, as `ADVICE` in its baselines module. Every part is optional.

All of them are read from the mover's view, so they hold only what a player can see and count.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from pubzoo.envs.core.records import Bools, Doubles, Floats, Mask
from pubzoo.envs.variant import Variant

Reader = Callable[[Any], Any]  # from `Views` to an array with a row for each
SELDOM = 1e-3


class Views:
    """Rows of views, with a field as an attribute: `views.players.cards` is [rows, places]. A recarray is slower."""

    def __init__(self, records: Any) -> None:
        self._records = records

    @classmethod
    def of(cls, variant: Variant, observations: Floats) -> "Views":
        return cls(np.asarray(variant.views(observations)))

    def __len__(self) -> int:
        return len(self._records)

    def __getitem__(self, index: Any) -> Any:
        part = self._records[index]
        return Views(part) if part.dtype.names else part

    def __getattr__(self, name: str) -> Any:
        return vars(self).setdefault(name, self[name])


@dataclass(frozen=True)
class Fact:
    """A number that a rule may ask about. In `words`, `{}` becomes a range, and `{s}` the plural's ending."""

    words: str
    read: Reader
    none: str = ""  # better words for exactly 0
    some: str = ""  # and for anything more or, with `below`, for 0 or more
    below: str = ""  # and for how far it is below 0
    unit: str = "{}"
    step: float | None = 1  # a rule's limits are multiples of it. With None, it is fitted to the numbers that occur.
    meaning: Sequence[str] = ()  # sentences for the foot of a card, where the words alone do not tell


def yes_or_no(yes: str, no: str, read: Reader) -> Fact:
    return Fact("", read, no, yes)


def percentage(words: str, read: Reader, **more: Any) -> Fact:
    return Fact(words, read, unit="{}%", step=5, **more)


def lead(read: Reader, noun: str, you: str = "you", you_do: str = "you do") -> Fact:
    by = f"by {{}} {noun}{{s}}"
    return Fact(f"{you} lead {by}", read, some=f"{you_do} not trail", below=f"{you} trail {by}")


@dataclass(frozen=True)
class Way:
    """One thing that a rule may say to do: any of `moves`, or those of them that `by` ranks highest.

    The agent chooses among them. If it would play none, `failing_that` ranks them. Both give [rows, moves].
    """

    words: str  # a command, such as "buy the cheapest pint"
    moves: Sequence[int]
    by: Reader | None = None
    failing_that: Reader | None = None

    def among(self, views: Any, legal: Bools, by: Reader | None) -> Bools:
        """[rows, actions]: its legal moves that rank highest. One that is ranked minus infinity is left out."""
        moves = np.asarray(self.moves)
        ranks, known = np.full(legal.shape, -np.inf), moves < legal.shape[1]
        ranks[:, moves[known]] = by(views)[:, known] if by else 0
        ranks[~legal] = -np.inf
        return (ranks == ranks.max(1, keepdims=True)) & (ranks > -np.inf)

    def weights(self, views: Any, allowed: Bools, probs: Doubles) -> Doubles:
        """[rows, actions]. An agent's chances for moves that it all but never plays say nothing about them."""
        if self.failing_that:
            return probs * allowed + SELDOM * self.among(views, allowed, self.failing_that)
        return np.where((probs * allowed).any(1, keepdims=True), probs * allowed, allowed)


@dataclass(frozen=True)
class Kind:
    """A kind of choice: that between its ways, wherever they differ. Without `facts`, the view's fields serve."""

    name: str
    ways: Sequence[Way]
    facts: Sequence[Fact] = ()
    where: Reader | None = None  # for actions that mean other things elsewhere
    repeats: bool = False  # within a turn, as in push-your-luck, so that a card must allow for its own later choices
    situation: Callable[[Any], str] | None = None  # one view -> how a habit says when, such as "on a large pile"

    def legal(self, views: Any, masks: Mask) -> Bools:
        """[rows, actions]: the legal moves that are of this kind."""
        own = np.isin(np.arange(masks.shape[1]), [move for way in self.ways for move in way.moves])
        return (masks != 0) & own & (self.where(views)[:, None] if self.where else True)

    def moves(self, views: Any, legal: Bools) -> Bools:
        """[rows, ways, actions]: what each way allows."""
        return np.stack([way.among(views, legal, way.by) for way in self.ways], 1)


def is_choice(legal: Bools, moves: Bools) -> Bools:
    """[rows]: whether some way is open, and rules a move out."""
    return (moves.any(2) & (moves != legal[:, None]).any(2)).any(1)


class Direction(NamedTuple):
    """Two commands and a situation: ("draw", "buy a Stout", "with two Drunk cards"). One command may be empty."""

    played: str
    instead: str
    situation: str = ""


@dataclass(frozen=True, kw_only=True)
class Advice:
    """`explain` takes the first of `kinds` by default. Without any, they are found from the moves' names."""

    kinds: Sequence[Kind] = ()
    # (one view, options, the action played, the better one) -> a habit in closer words than its kind's ways, or None
    direction: Callable[[Any, Any, int, int], Direction | None] = lambda view, options, played, instead: None
