"""Whole games, one at a time, as their deals and actions, and reading them from records."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.files import read_json
from pubzoo.envs.drivers.aec import replay
from pubzoo.envs.episodes.chronicle import Deal
from pubzoo.envs.episodes.record import Copied, copied_parts, is_record
from pubzoo.envs.variant import Variant

Records = str | os.PathLike[str] | Mapping[str, Any] | Iterable[str | os.PathLike[str] | Mapping[str, Any]]


@dataclass(frozen=True)
class Played:
    variant: Variant
    deal: Deal
    actions: Sequence[int]
    names: Sequence[str | None]  # by seat, where known
    people: Sequence[bool | None]
    hints: Sequence[int] = ()
    file: str | None = None
    stand_ins: Sequence[int] = ()  # the moves that were random, since a text agent named no legal one
    probabilities: Sequence[float] | None = None  # of each move, as its player gave it; NaN where it gave none
    taken_over: bool = False  # its first moves are a copy of another game's
    copied: Sequence[Copied] = ()  # who made those

    def made_by(self, move: int, seat: int) -> tuple[str | None, bool | None]:
        """The name of whoever held a seat at a move, and whether that was a person."""
        part = next((part for part in self.copied if move < part.until), None)
        if part is None:
            return self.names[seat], self.people[seat]
        return (part.seats[seat].name, part.seats[seat].person) if part.seats else (None, None)


def _each_record(records: Records) -> Iterator[tuple[Path | None, Any]]:
    for one in [records] if isinstance(records, str | os.PathLike | Mapping) else records:
        if not isinstance(one, str | os.PathLike):
            yield None, one
            continue
        if not os.path.isdir(one):  # noqa: PTH112 (Path raises on a name that is too long)
            yield Path(one), read_json(one)
            continue
        for path in sorted(Path(one).glob("[!.]*")):
            if path.suffix.lower() == ".json" and path.is_file() and is_record(found := read_json(path)):
                yield path, found


def read_games(records: Records, game_id: str) -> Iterator[Played]:
    """The games of this id. `records` is a record, a file, a folder of files, or a list of these."""
    for path, record in _each_record(records):
        if isinstance(record, Mapping) and "moves" in record and record.get("game", game_id) != game_id:
            continue
        try:
            env = replay(record)
        except BadInput as error:
            raise BadInput(f"{path}: {error}" if path else str(error)) from None
        seats = record.get("seats") or [{}] * env.variant.players
        names, people = ([seat.get(key) for seat in seats] for key in ("name", "person"))
        deal, file = env.chronicle.start, path.name if path else None
        assert isinstance(deal, Deal)
        hints, stand_ins = (record.get(key) or () for key in ("hints", "stand_ins"))
        practice: dict[str, Any] = {"taken_over": record.get("taken_over") is not None, "copied": copied_parts(record)}
        yield Played(env.variant, deal, env.chronicle.actions, names, people, hints, file, stand_ins, **practice)
