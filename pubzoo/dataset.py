"""Games as a Parquet file with a row a decision, for imitation, offline RL and analysis."""

import itertools
import json
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from pubzoo.agents.loader import AgentSpec
from pubzoo.agents.text.agent import NoReply
from pubzoo.arena.clock import MOVE_SECONDS
from pubzoo.arena.played import Played, Records, read_games
from pubzoo.arena.seating import find_players
from pubzoo.envs.core.errors import BadInput, check_range, plain
from pubzoo.envs.core.files import writing_whole
from pubzoo.envs.core.rng import MAX_SEED
from pubzoo.envs.core.table import NOBODY
from pubzoo.envs.episodes.position import Position
from pubzoo.envs.variant import Variant
from pubzoo.evaluate.matches.match import MAX_GAMES, games_within_calls
from pubzoo.evaluate.matches.recording import Recorder
from pubzoo.evaluate.matches.referee import Referee
from pubzoo.outputs import check_output
from pubzoo.workers.pool import WorkerLost

DATASET_FORMAT = 2
DEFAULT_GAMES = 10_000
NUMBERS_A_GROUP = 8_000_000  # of observations held before they are written


def _schema(variant: Variant, source: dict[str, Any]) -> pa.Schema:
    features = list(variant.game.view.numbers())[: variant.features]
    header = {"format": DATASET_FORMAT, "game": variant.game.id, "options": variant.option_values(), **source}
    header |= {"layout": variant.layout, "features": dict(features)}
    columns = {
        "game": pa.int64(),
        "step": pa.int32(),
        "players": pa.int8(),
        "seat": pa.int8(),
        "agent": pa.string(),
        "observation": pa.list_(pa.field("element", pa.float32(), nullable=False), variant.features),
        "mask": pa.list_(pa.field("element", pa.bool_(), nullable=False), variant.actions),
        "forced": pa.bool_(),
        "action": pa.int32(),
        "move": pa.string(),
        "probability": pa.float32(),
        "invalid_reply": pa.bool_(),
        "reward": pa.float64(),
        "return": pa.float64(),
        "last": pa.bool_(),
        "score": pa.int32(),
        "win": pa.float64(),
        "truncated": pa.bool_(),
        "person": pa.bool_(),
        "hinted": pa.bool_(),
        "record": pa.string(),
    }
    return pa.schema(columns, {"pubzoo": json.dumps(header)})


def _decisions(number: int, game: Played) -> dict[str, np.ndarray]:
    """One game's columns, by playing it again."""
    variant, count = game.variant, len(game.actions)
    observations, masks = np.empty((count, variant.features), np.float32), np.empty((count, variant.actions), bool)
    seats, paid, moves = np.empty(count, np.int8), np.empty((count, variant.players)), np.empty(count, object)
    position = Position(variant)
    position.deal(game.deal.generator, game.deal.first, game.deal.stacked)
    for step, action in enumerate(game.actions):
        observations[step], masks[step], seats[step] = position.observation, position.mask, position.mover
        moves[step] = position.move_name(action)
        position.play(action)
        paid[step] = position.rewards
    steps = np.arange(count)
    columns: dict[str, np.ndarray] = {"game": np.full(count, number), "step": steps}
    columns |= {"players": np.full(count, variant.players), "seat": seats}
    columns |= {"observation": observations, "mask": masks, "forced": masks.sum(1) == 1}
    columns |= {"action": np.array(game.actions, np.int32), "move": moves, "hinted": np.isin(steps, game.hints)}
    given = np.full(count, np.nan) if game.probabilities is None else np.array(game.probabilities)
    columns |= {"probability": np.where(columns["forced"], 1, given), "invalid_reply": np.isin(steps, game.stand_ins)}
    columns |= _credit(seats, paid)
    results = {"score": position.table.scores, "win": position.wins()}
    results["truncated"] = np.full(variant.players, bool(position.table.truncated))
    columns |= {name: by_seat[seats] for name, by_seat in results.items()}
    if position.mover != NOBODY:  # the record stops early, so these are unknown
        columns |= dict.fromkeys([*results, "return"], np.full(count, None))
    makers = [game.made_by(step, seat) for step, seat in enumerate(seats.tolist())]
    columns["agent"] = np.array([name and plain(name) for name, _ in makers], object)
    columns["person"] = np.array([person for _, person in makers], object)
    return columns | {"record": np.full(count, game.file and plain(game.file), object)}


def _credit(seats: np.ndarray, paid: np.ndarray) -> dict[str, np.ndarray]:
    """A decision earns what its seat is paid until that seat's next one; its first also earns what came before."""
    rewards, returns, last = np.zeros(len(seats)), np.zeros(len(seats)), np.zeros(len(seats), bool)
    for seat in np.unique(seats):
        own = (seats == seat).nonzero()[0]
        rewards[own] = np.add.reduceat(paid[:, seat], np.r_[0, own[1:]])
        returns[own], last[own[-1]] = rewards[own][::-1].cumsum()[::-1], True
    return {"reward": rewards, "return": returns, "last": last}


def _table(games: list[dict[str, np.ndarray]], schema: pa.Schema) -> pa.Table:
    def column(field: pa.Field) -> pa.Array:
        values = np.concatenate([game[field.name] for game in games])
        if values.ndim == 1:
            return pa.array(values, field.type, from_pandas=True)  # which makes NaN null
        return pa.FixedSizeListArray.from_arrays(values.ravel(), type=field.type)

    return pa.table([column(field) for field in schema], schema=schema)


def _write(
    games: Iterable[tuple[int, Played]], path: Path, schema: pa.Schema, on_game: Callable[[], None], referee: Referee
) -> int:
    """Returns how many games it wrote. Whatever stops them, those before are kept."""
    with writing_whole(path) as file, pq.ParquetWriter(file, schema, compression="zstd") as writer:
        held, numbers, written = [], 0, 0
        with referee.stopping(KeyboardInterrupt, NoReply, WorkerLost):
            for number, game in games:
                held.append(_decisions(number, game))
                numbers, written = numbers + held[-1]["observation"].size, written + 1
                if numbers >= NUMBERS_A_GROUP:
                    group, held, numbers = _table(held, schema), [], 0
                    writer.write_table(group)
                on_game()
        if not written:
            raise referee.trouble()
        if held:
            writer.write_table(_table(held, schema))
    return written


def _recorded(records: Records, wanted: Variant, named: Iterable[str]) -> tuple[Variant, Iterator[Played]]:
    """The records that have the `named` options as `wanted` does. Only their `players` may differ."""
    asked = {name: value for name, value in wanted.option_values().items() if name in named}
    games = (g for g in read_games(records, wanted.game.id) if asked.items() <= g.variant.option_values().items())
    if (first := next(games, None)) is None:
        raise BadInput(f"there is no record of {wanted.game.id}{' with these options' * bool(asked)} among those given")
    shared = first.variant.option_values()

    def alike(game: Played) -> Played:
        for name, value in game.variant.option_values().items():
            if value != shared[name] and (name != "players" or game.variant.layout != first.variant.layout):
                raise BadInput(f"the records differ in the option {name}; give it a value to choose among them")
        return game

    return first.variant, map(alike, itertools.chain([first], games))


def write_games(
    variant: Variant,
    options: dict[str, Any],
    agents: AgentSpec | Sequence[AgentSpec] | None,
    games: int | None,
    out: Path,
    seed: int | None,
    records: Records | None,
    on_game: Callable[[], None],
    workers: int | None,
    referee: Referee,
) -> tuple[int, int]:
    """Returns how many games were written, and how many more were forfeited."""
    check_output(out)
    if records is not None:
        if agents is not None or games is not None or seed is not None:
            raise BadInput("records hold their own games: give records, or agents, games and seed, not both")
        variant, played = _recorded(records, variant, options)
        return _write(enumerate(played), out, _schema(variant, {}), on_game, referee), 0
    specs: Any = agents if isinstance(agents, list | tuple) else ["expert" if agents is None else agents]
    if len(specs) not in (1, variant.players):
        raise BadInput(f"give one agent, or one for each of the {variant.players} seats, not {len(specs)}")
    players = find_players(specs, variant) * (variant.players // len(specs))
    games = games_within_calls(variant, players, DEFAULT_GAMES) if games is None else games
    games, seed = (
        check_range("games", games, 1, MAX_GAMES),
        check_range("seed", 0 if seed is None else seed, 0, MAX_SEED),
    )
    with (recorder := Recorder(variant, players, games, seed, workers, referee)) as finished:
        return _write(finished, out, _schema(variant, {"seed": seed}), on_game, referee), recorder.forfeits


def collect(
    name: str,
    agents: AgentSpec | Sequence[AgentSpec] | None = None,
    games: int | None = None,
    out: str | os.PathLike[str] = "games.parquet",
    seed: int | None = None,
    records: Records | None = None,
    on_game: Callable[[], None] = lambda: None,
    *,
    workers: int | None = None,
    move_seconds: float = MOVE_SECONDS,
    **options: Any,
) -> Path:
    """Write games to a Parquet file, a row a decision, and return its path. `options` are the game's.

    `agents` is one agent for all seats ("expert" by default), or a list with one a seat; they play `games` games
    (10,000 by default, or what a language model's cap on calls allows) from `seed` (0). Or give `records`: a record,
    a file, a folder or a list of these, of which those of this game and these options are taken.
    `on_game` is called after each game.
    `workers` and `move_seconds` are as for `compare`. A game in which an agent fails is left out, and after Ctrl-C
    the finished games are written.

    The column `observation` is float32 [features] and `mask` is bool [actions]; docs/files.md lists the rest.
    Memory does not grow with the number of games, and the file appears whole or not at all.
    """
    variant, referee, path = Variant(name, options), Referee(move_seconds), Path(out)
    written, forfeits = write_games(variant, options, agents, games, path, seed, records, on_game, workers, referee)
    referee.raise_or_warn(path, written + forfeits, forfeits)
    return path
