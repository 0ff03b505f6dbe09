"""Whole games, one at a time, as their deals and actions: played by agents, or read from records."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pubzoo.agents.loader import Player
from pubzoo.arena.room import Room
from pubzoo.arena.seating import find_seating, tables_at_once
from pubzoo.envs.aec import replay
from pubzoo.envs.chronicle import Deal
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.files import read_json
from pubzoo.envs.core.rng import derive_seed, many_seeded, seeded
from pubzoo.envs.core.table import NOBODY
from pubzoo.envs.variant import Variant

GAMES_AT_A_TIME = 256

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


def play_games(variant: Variant, players: Sequence[Player], games: int, seed: int) -> Iterator[Played]:
    """`players` has one for each seat. A game's deal depends only on `seed` and its number.

    If a text agent cannot be asked, the games that were finished by then come before the error.
    """
    names, people = [player.name for player in players], [False] * len(players)
    tables, (distinct, owners) = min(games, GAMES_AT_A_TIME, tables_at_once(players)), find_seating(players, variant)
    room = Room(variant, distinct, np.tile(owners, (tables, 1)), derive_seed(seed, "agents"), logs=True)
    for start in range(0, games, GAMES_AT_A_TIME):
        deals = np.array([seeded(derive_seed(seed, "collect", n)) for n in range(games)[start:][:GAMES_AT_A_TIME]])
        rngs = many_seeded(derive_seed(seed, "choices", start), len(deals))
        waves = room.play_through(deals[:, None], rngs[:, None], tables)
        for generator, moves in zip(deals, (room.moves(row) for rows in waves for row in rows), strict=True):
            deal, stand_ins = Deal(generator, NOBODY, np.zeros(0, np.int8)), moves["stand_in"].nonzero()[0].tolist()
            actions, probabilities = moves["action"].tolist(), moves["probability"].tolist()
            yield Played(variant, deal, actions, names, people, stand_ins=stand_ins, probabilities=probabilities)


def _each_record(records: Records) -> Iterator[tuple[Path | None, Any]]:
    for one in [records] if isinstance(records, str | os.PathLike | Mapping) else records:
        if not isinstance(one, str | os.PathLike):
            yield None, one
            continue
        for path in sorted(Path(one).glob("[!.]*.json")) if os.path.isdir(one) else [Path(one)]:  # noqa: PTH112
            yield path, read_json(path)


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
        copied = record.get("taken_over") is not None
        yield Played(env.variant, deal, env.chronicle.actions, names, people, hints, file, stand_ins, taken_over=copied)
