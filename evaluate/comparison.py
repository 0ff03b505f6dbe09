"""One agent in one seat against an opponent in all the others, over every seat."""

from collections import Counter
from collections.abc import Callable
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from pubzoo.agents.loader import AgentSpec, Player, find_player
from pubzoo.arena.room import one_against_the_rest, open_room, runs_batched
from pubzoo.envs.core.errors import check_range
from pubzoo.envs.core.rng import derive_seed, many_seeded
from pubzoo.envs.variant import Variant
from pubzoo.evaluate.intervals import Interval, mean_interval, share_interval

RESULT_FORMAT = 1
MAX_GAMES = 10_000_000
TABLES_A_SEAT = 512


@dataclass(frozen=True)
class Comparison:
    game: str
    players: int
    agent: str
    against: str
    games: int
    truncated: int  # games
    par: float
    win_rate: float
    win_rate_ci: Interval
    margin: float  # the agent's score minus the mean of the others'
    margin_ci: Interval
    reward: float
    reward_ci: Interval
    habits: dict[str, float]

    def as_json(self) -> dict[str, Any]:
        return {"format": RESULT_FORMAT, **asdict(self)}


def check_games(games: int) -> int:
    return check_range("games", games, 2, MAX_GAMES)


def play_match(
    variant: Variant,
    agent: Player,
    against: Player,
    games: int,
    seed: int,
    on_progress: Callable[[int], None] = lambda games: None,
) -> Comparison:
    """Every game is played to its end, since the first to finish would be the short ones."""
    seats, games = variant.players, check_games(games)
    tables = min(games, seats * (TABLES_A_SEAT if runs_batched([agent, against]) else 1))
    room = open_room(variant, [agent, against], one_against_the_rest(tables, seats, 0, 1), seed)
    room.skips_forced_moves = True
    deals = many_seeded(derive_seed(seed, "match"), games)
    shares, margins, rewards = np.zeros((3, games))
    truncated, done, chances = 0, Counter[str](), Counter[str]()
    for start in range(0, games, tables):
        rows = room.rows[: games - start]
        played, own = start + rows, (rows, rows % seats)
        room.deal(rows, deals[played])
        room.play_until_callers_turn(rows)
        shares[played], rewards[played] = room.wins[own], room.rewards[own]
        margins[played] = (seats * room.scores[own].astype(float) - room.scores[rows].sum(1)) / (seats - 1)
        truncated += int(room.tables.truncated[rows].sum())
        for name, (times, out_of) in variant.game.habits(variant.named(room.states)).items():
            done[name] += int(times[own].sum())
            chances[name] += int(out_of[own].sum())
        on_progress(len(rows))
    return Comparison(
        game=variant.game.id,
        players=seats,
        agent=agent.name,
        against=against.name,
        games=games,
        truncated=truncated,
        par=1 / seats,
        win_rate=float(shares.mean()),
        win_rate_ci=share_interval(shares),
        margin=float(margins.mean()),
        margin_ci=mean_interval(margins),
        reward=float(rewards.mean()),
        reward_ci=mean_interval(rewards),
        habits={name: done[name] / out_of for name, out_of in chances.items() if out_of},
    )


def evaluation_seed(seed: int) -> int:
    """Training and its progress checks derive theirs for other purposes, so these deals are fresh."""
    return derive_seed(seed, "evaluation")


def compare(
    name: str,
    agent: AgentSpec,
    against: AgentSpec = "expert",
    games: int = 20_000,
    seed: int = 0,
    **options: Any,
) -> Comparison:
    """`agent` in one seat and `against` in all the others. `options` are the game's."""
    variant = Variant(name, options)
    players = find_player(agent, variant), find_player(against, variant)
    return play_match(variant, *players, games, evaluation_seed(seed))
