"""The contract between a game and the drivers."""

import math
import random
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Protocol

from pubzoo.envs.core.cards import CARDS
from pubzoo.envs.core.options import Options
from pubzoo.envs.core.records import Bytes, Mask, Record
from pubzoo.envs.core.scene import Row, Scene
from pubzoo.envs.core.setups import Setup

TYPED_ONLY = "\x1f"  # stands on both sides of a passage of the rules, or of an aside, that the browser leaves out


class Rules(Protocol):
    """A module of kernels."""

    def reset(self, state: Any, stacked: Bytes, /) -> None:
        """Deal, with the stacked cards on top. `table.mover` starts as `table.first`."""

    def legal(self, state: Any, mask: Mask, /) -> None:
        """Mark the mover's legal actions."""

    def step(self, state: Any, action: int, /) -> None:
        """Play on to the next decision and set `table.mover`, or set `table.over`."""

    def resample(self, state: Any, seat: int, /) -> None:
        """Deal again all that the seat cannot know, leaving no trace of what it was."""

    def audit(self, state: Any, /) -> None:
        """Assert that each card is in one place and that the counts agree."""


@dataclass(frozen=True)
class Seen:
    """All that a guide is told of a position: one seat's observation. So its words can leak nothing."""

    options: Any
    view: dict[str, Any]  # the observation as named fields, in the game's own units
    seats: list[str]  # the seats' names by place: the viewer, then clockwise


@dataclass(frozen=True, kw_only=True)
class Guide:
    """A game in plain words, for people and language models. Every part is optional."""

    # (options) -> the rules, a paragraph or a list item to a line
    rules: Callable[[Any], str] = lambda options: ""
    # What the observation holds beyond the scene, a sentence to a line. Without it, a prompt lists the view's fields.
    notes: Callable[[Seen], list[str]] | None = None
    # (seen, a legal move's name) -> what that move does now
    explain: Callable[[Seen, str], str] = lambda seen, move: ""
    # (options, a line of a history) -> what a newcomer must be told to follow it
    aside: Callable[[Any, str], str] = lambda options, line: ""
    # (options, score, drinks) -> how a seat stands
    score: Callable[[Any, int, int], str] = lambda options, score, drinks: f"score {score}"
    # (the state before a move, options, what everyone was told of it) -> the cards that it turned up and that the
    # scene no longer shows, labelled with the verdict and who pays. Every seat sees them.
    outcome: Callable[[Any, Any, list[str]], list[Row]] = lambda before, options, lines: []
    # (state, options) -> rows that no seat sees, for looking back. Each takes the place of any with its label.
    uncovered: Callable[[Any, Any], list[Row]] = lambda state, options: []
    lie_stands: Callable[[Any], bool] = lambda state: False  # whether a false claim awaits a call, for looking back
    ends_play: str | None = None  # the move that ends a play of several moves, which a person may enter at once
    puts_off: str | None = None  # the move that declines a standing offer, which a person may leave in force
    # For moves and histories that read badly to a person: patterns and their replacements, as `re.sub` takes them.
    # The browser applies them in order to all that it says.
    wording: Sequence[tuple[str, str]] = ()


@dataclass(frozen=True, kw_only=True)
class Levels:
    """For a game whose options can be drawn. A narrower level's features and actions are the first of a wider one's."""

    option: str  # the one that a level's file sets
    draw: Callable[[random.Random], dict[str, Any]]  # playable options, which are in order
    # (options) -> the numbers of its features and of its actions, as they would stand if the options were in order
    order: Callable[[Any], tuple[list[int], list[int]]]
    unusual: Callable[[Any], str | None]  # (options) -> how they lie far outside those that are drawn, if they do


@dataclass(frozen=True, kw_only=True, eq=False)
class Game:
    name: str
    version: int  # goes up when the rules, the actions or the observation change
    title: str
    options: type[Options]
    state: type[Record]  # its first field is `table: Table`
    view: type[Record]  # floats only
    has_secrets: bool = True  # False where every seat sees all but the cards to come

    # Kernels. Each returns nothing; masks and views arrive zeroed.
    rules: Rules
    observe: Callable[..., None]  # (state, seat, view): show what that seat knows
    standing: Callable[..., None] | None = None  # (state, standings): where scores alone do not rank seats

    # Plain Python.
    # (blank state, options): copy the options in. It must not depend on the number of players.
    configure: Callable[[Any, Any], None] = lambda state, options: None
    # (options, seat names from the mover on, context) -> a name for each action
    moves: Callable[[Any, list[str], int], list[str]]
    move_context: Callable[[Any], int] = lambda state: 0  # a public number on which those names depend
    overheard: Callable[[str], str] = lambda move: move  # a move as the other seats see it
    scene: Callable[[Any, Any, int], Scene]  # (state, options, viewer or SPECTATOR)
    deck: Callable[[Any], list[int]] = lambda options: list(range(CARDS))  # the cards that can be stacked
    vocabulary: Callable[[Any], Mapping[str, list[str]]] = lambda options: {}  # word lists for events
    unused_features: Callable[[Any], int] = lambda options: 0  # floats at the end of the view that are never written
    # (options) -> no seat's score is below the first or above the second. An interval over seeds stays within them.
    score_range: Callable[[Any], tuple[float, float]] = lambda options: (-math.inf, math.inf)
    # (finished states) -> name: (times it was done, chances to do it), each [tables, seats]
    habits: Callable[[Any], Mapping[str, tuple[Any, Any]]] = lambda states: {}
    # For exact solvers, where all luck is in the deal: (options) -> how many deals, and each with its chance
    deals: Callable[[Any], tuple[int, Iterable[tuple[list[int], float]]]] | None = None
    guide: Guide = Guide()
    position: type[Setup] | None = None  # how a position is stated, for `reset`
    levels: Levels | None = None
    # This game, and then those that it was made from. It fills itself, and `dataclasses.replace` hands it on.
    lineage: tuple["Game", ...] = field(default=(), repr=False)

    def __post_init__(self) -> None:
        object.__setattr__(self, "lineage", (self, *(game for game in self.lineage if game.id != self.id)))

    @property
    def id(self) -> str:
        return f"{self.name}-v{self.version}"
