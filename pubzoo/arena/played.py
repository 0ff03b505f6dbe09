"""Whole games, one at a time, as their deals and actions: played by agents, or read from records."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pubzoo.agents.checked import blame
from pubzoo.agents.loader import Player
from pubzoo.agents.policy import sample
from pubzoo.agents.seat import start_game
from pubzoo.arena.room import CALLER, open_room, runs_batched
from pubzoo.envs.aec import TableEnv, replay
from pubzoo.envs.chronicle import Deal
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.files import read_json
from pubzoo.envs.core.rng import derive_seed, seeded
from pubzoo.envs.core.table import NOBODY
from pubzoo.envs.variant import Variant

TABLES = 256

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


def play_games(variant: Variant, players: Sequence[Player], games: int, seed: int) -> Iterator[Played]:
    """`players` has one for each seat. A game's deal depends only on `seed` and its number."""
    names, people = [player.name for player in players], [False] * len(players)
    play = _play_batched if runs_batched(players) else _play_seated
    for start in range(0, games, TABLES):
        generators = (seeded(derive_seed(seed, "collect", n)) for n in range(start, min(start + TABLES, games)))
        deals = [Deal(generator, NOBODY, np.zeros(0, np.int8)) for generator in generators]
        for deal, actions in zip(deals, play(variant, players, deals, derive_seed(seed, "agents", start)), strict=True):
            yield Played(variant, deal, actions, names, people)


def _play_batched(variant: Variant, players: Sequence[Player], deals: list[Deal], seed: int) -> Iterator[list[int]]:
    """Every seat is the caller's, since a room would not tell the moves of those that it plays itself."""
    room = open_room(variant, [], np.full((len(deals), variant.players), CALLER), seed)
    policies = [
        player.checked(variant, len(deals), np.random.default_rng([seed, s])) for s, player in enumerate(players)
    ]
    room.deal(room.rows, np.array([deal.generator for deal in deals]))
    steps, lengths = [], np.zeros(len(deals), np.int64)
    while len(rows := (room.seats != NOBODY).nonzero()[0]):
        actions = np.zeros(len(deals), np.int64)
        for seat, checked in enumerate(policies):
            if len(own := (room.seats == seat).nonzero()[0]):
                actions[own] = sample(room.rngs, own, checked.answer(room.observations, room.masks, room.seats, own))
        room.play(rows, actions[rows])
        steps.append(actions.astype(np.int32))
        lengths[rows] += 1
    for moves, length in zip(np.reshape(steps, (len(steps), len(deals))).T, lengths, strict=True):
        yield moves[:length].tolist()


def _play_seated(variant: Variant, players: Sequence[Player], deals: list[Deal], seed: int) -> Iterator[list[int]]:
    env, agents = TableEnv(variant), {}
    for deal in deals:
        env.start(deal)
        try:
            for seat, name in enumerate(env.possible_agents):
                if seat not in agents:
                    agents[seat] = players[seat].take_seat(env, name, seed)
                start_game(agents[seat])
            while env.position.mover != NOBODY:
                seat = env.position.mover
                env.step(agents[seat].act(env.observe(env.agent_selection)))
        except (Exception, SystemExit) as error:
            raise blame(players[seat].name, error, env.record()) from error
        yield env.chronicle.actions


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
        yield Played(env.variant, deal, env.chronicle.actions, names, people, record.get("hints") or (), file)
