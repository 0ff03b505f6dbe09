"""A game's story: how it began, the moves since, and who saw what.

Play keeps only the moves. The events are found by playing them again with the log on, when
someone first asks, so a loop that never reads a history never pays for one.
"""

from dataclasses import dataclass

from pubzoo.envs.core.cards import DEALT
from pubzoo.envs.core.events import EVERYONE, SENTENCES, Log, all_but, only
from pubzoo.envs.core.records import Bytes, Longs
from pubzoo.envs.core.scene import seat_name
from pubzoo.envs.core.table import NOBODY
from pubzoo.envs.position import Position
from pubzoo.envs.variant import Variant


@dataclass(frozen=True)
class Deal:
    generator: Longs
    first: int
    stacked: Bytes


@dataclass(frozen=True)
class _Word:
    """A number in a sentence, which `{what:card}` turns into a word."""

    number: int
    vocabulary: dict[str, list[str]]

    def __format__(self, words: str) -> str:
        return self.vocabulary[words][self.number] if words else str(self.number)


class Chronicle:
    def __init__(self, variant: Variant, start: Deal | Longs) -> None:
        """`start` is a deal, or the state of a game that begins part-way."""
        self.variant = variant
        self.start = start
        self.actions: list[int] = []
        self._shadow: Position | None = None
        self._told = 0
        self._lines: list[tuple[int, str]] = []
        self._dealt: list[str] = []

    def history(self, viewer: int) -> list[str]:
        self._catch_up()
        return [line for audience, line in self._lines if audience & only(viewer)]

    def dealt(self) -> list[str]:
        self._catch_up()
        return list(self._dealt)

    def _catch_up(self) -> None:
        holder, log = Log.blank()
        fresh = self._shadow is None
        shadow = self._shadow or Position(self.variant, None if isinstance(self.start, Deal) else self.start)
        self._shadow = shadow
        shadow.table.log = holder.ctypes.data
        try:
            if fresh and isinstance(self.start, Deal):
                shadow.deal(self.start.generator, self.start.first, self.start.stacked)
                self._lines.append((EVERYONE, f"{seat_name(shadow.table.first)} is first"))
                self._drain(log)
            for action in self.actions[self._told :]:
                self._tell_move(shadow.mover, shadow.move_name(action))
                shadow.play(action)
                self._told += 1
                self._drain(log)
                if shadow.mover == NOBODY:
                    self._lines.append((EVERYONE, ending(shadow)))
        finally:
            shadow.table.log = 0

    def _tell_move(self, mover: int, move: str) -> None:
        self._lines.append((only(mover), f"{seat_name(mover)}: {move}"))
        self._lines.append((all_but(mover), f"{seat_name(mover)}: {self.variant.game.overheard(move)}"))

    def _drain(self, log: Log) -> None:
        words = self.variant.vocabulary
        for kind, audience, seat, what, amount in log.events[: log.count].tolist():  # type: ignore[attr-defined]
            if kind == DEALT:
                self._dealt.append(words["card"][what])
                continue
            fields = {"seat": seat_name(seat), "what": _Word(what, words), "amount": _Word(amount, words)}
            self._lines.append((audience, SENTENCES[kind].format_map(fields)))
        log.count = 0


def ending(position: Position) -> str:
    winners = [seat_name(seat) for seat in position.wins().nonzero()[0].tolist()]
    result = f"{winners[0]} wins" if len(winners) == 1 else f"{', '.join(winners)} share the win"
    return f"The game is {'truncated' if position.table.truncated else 'over'}: {result}"
