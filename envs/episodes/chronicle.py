"""A game's story: how it began, the moves since, and who saw what.

Play keeps only the moves. The events are found by playing them again with the log on, when
someone first asks, so a loop that never reads a history never pays for one.
"""

import itertools
import threading
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from pubzoo.envs.core.cards import DEALT
from pubzoo.envs.core.events import EVENTS_PER_STEP, EVERYONE, SENTENCES, Log, all_but, only
from pubzoo.envs.core.records import Bytes, Longs
from pubzoo.envs.core.scene import seat_name
from pubzoo.envs.core.setups import Setup
from pubzoo.envs.core.table import NOBODY
from pubzoo.envs.episodes.position import Position
from pubzoo.envs.variant import Variant


@dataclass(frozen=True)
class Deal:
    generator: Longs
    first: int
    stacked: Bytes
    setup: Setup | None = None  # a stated position, which then names its own mover

    def lay_out(self, position: Position) -> None:
        if self.setup:
            position.set_up(self.generator, self.setup, self.stacked)
        else:
            position.deal(self.generator, self.first, self.stacked)


@dataclass(frozen=True)
class _Word:
    """A number in a sentence, which `{what:card}` turns into a word."""

    number: int
    vocabulary: dict[str, list[str]]

    def __format__(self, words: str) -> str:
        return self.vocabulary[words][self.number] if words else str(self.number)


class Chronicle:
    """Any number of threads may read it at once."""

    def __init__(self, variant: Variant, start: Deal | Longs) -> None:
        """`start` is a deal, or the state of a game that begins part-way."""
        self.variant = variant
        self.start = start
        self.actions: list[int] = []
        self._story: _Story | None = None
        self._reading = threading.Lock()

    def __reduce__(self) -> tuple[Any, ...]:
        return Chronicle, (self.variant, self.start), {"actions": self.actions}

    def history(self, viewer: int, start: int = 0) -> list[str]:
        """The lines that a viewer has seen, from its line `start` on. A negative `start` gives the last so many."""
        with self._reading:
            return self._caught_up().seen_by(viewer)[start:]

    def dealt(self) -> list[str]:
        with self._reading:
            return list(self._caught_up().dealt)

    def opening(self) -> Position:
        """A new copy of the position before the first of `actions`."""
        if not isinstance(self.start, Deal):
            return Position(self.variant, self.start)
        position = Position(self.variant)
        self.start.lay_out(position)
        return position

    def _caught_up(self) -> "_Story":
        story, self._story = self._story or _Story(self.variant, self.start), None  # none is kept half told
        for action in self.actions[story.moves :]:
            story.play(action)
        self._story = story
        return story


class _Story:
    """The game played again, with the log on."""

    def __init__(self, variant: Variant, start: Deal | Longs) -> None:
        self.moves = 0
        self.dealt: list[str] = []
        self._lines: list[tuple[int, str]] = []
        self._by_viewer: dict[int, tuple[int, list[str]]] = {}  # the lines sorted so far, and those that it saw
        self._holder, self._log = Log.blank()
        self._position = position = Position(variant, None if isinstance(start, Deal) else start)
        position.table.log = self._holder.ctypes.data
        if isinstance(start, Deal):
            self._tell_events(lambda: start.lay_out(position))
            opening = (
                "The game starts from a position" if start.setup else f"{seat_name(position.table.first)} is first"
            )
            self._lines.insert(0, (EVERYONE, opening))

    def seen_by(self, viewer: int) -> list[str]:
        done, seen = self._by_viewer.get(viewer, (0, []))
        seen += [line for audience, line in self._lines[done:] if audience & only(viewer)]
        self._by_viewer[viewer] = len(self._lines), seen
        return seen

    def play(self, action: int) -> None:
        position = self._position
        mover, move = position.mover, position.move_name(action)
        self._lines.append((only(mover), f"{seat_name(mover)}: {move}"))
        self._lines.append((all_but(mover), f"{seat_name(mover)}: {position.variant.game.overheard(move)}"))
        self._tell_events(lambda: position.play(action))
        self.moves += 1
        if position.mover == NOBODY:
            self._lines.append((EVERYONE, ending(position)))

    def _tell_events(self, step: Callable[[], None]) -> None:
        """A step with more events than the log holds is played once for each page of them."""
        state, log, words = self._position.state, self._log, self._position.variant.vocabulary
        before = state.copy()
        for skipped in itertools.count(0, EVENTS_PER_STEP):
            state[:], log.count = before, -skipped
            step()
            for kind, audience, seat, what, amount in log.events[: log.count].tolist():  # type: ignore[attr-defined]
                if kind == DEALT:
                    self.dealt.append(words["card"][what])
                    continue
                fields = {"seat": seat_name(seat), "what": _Word(what, words), "amount": _Word(amount, words)}
                self._lines.append((audience, SENTENCES[kind].format_map(fields)))
            if log.count <= EVENTS_PER_STEP:
                return


def ending(position: Position) -> str:
    winners = [seat_name(seat) for seat in position.wins().nonzero()[0].tolist()]
    result = f"{winners[0]} wins" if len(winners) == 1 else f"{', '.join(winners)} share the win"
    return f"The game is {'truncated' if position.table.truncated else 'over'}: {result}"
