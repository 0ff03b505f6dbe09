"""Tournaments: each agent alone against a table of each other agent, and ratings from the results."""

if __name__ == "__main__":
    from pubzoo.script import run_command

    run_command("tournament")

import dataclasses
import itertools
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pubzoo.agents.loader import AgentSpec, Player, find_player
from pubzoo.arena.clock import MOVE_SECONDS
from pubzoo.envs.core.errors import BadInput, check_range
from pubzoo.envs.core.rng import derive_seed
from pubzoo.envs.variant import Variant
from pubzoo.evaluate.compare import (
    MOST_INVALID,
    RESULT_FORMAT,
    Comparison,
    Failure,
    evaluation_seed,
    measure_of,
    play_refereed,
    raise_or_warn,
)
from pubzoo.evaluate.matches import Match, check_games, games_within_calls
from pubzoo.evaluate.ratings import Rating, rate
from pubzoo.evaluate.schedule import Referee
from pubzoo.evaluate.wording import NOT_SCORED, result_in_words, signed
from pubzoo.terminal import Table

GAMES = 2000
MAX_AGENTS = 100

Entrants = Sequence[AgentSpec] | Mapping[str, AgentSpec]


@dataclass(frozen=True)
class Tournament:
    """`matches[a, b]` is the Comparison of `a` alone against a table of `b`."""

    variant: Variant
    agents: list[str]
    games: int
    seed: int
    matches: dict[tuple[str, str], Comparison]
    stopped: str | None = None  # why some games were not played

    @property
    def failures(self) -> list[Failure]:
        """Each agent's first in each match."""
        return [failure for match in self.matches.values() for failure in match.failures]

    def total(self, agent: str, count: str) -> int:
        """An agent's "forfeits", "invalid_replies" or "text_choices", alone and as the table."""
        sides = ((agent == one, agent == rest, match) for (one, rest), match in self.matches.items())
        return sum(alone * getattr(m, count) + table * getattr(m, f"opponents_{count}") for alone, table, m in sides)

    def _is_scored(self, agent: str) -> bool:
        return self.total(agent, "invalid_replies") <= MOST_INVALID * self.total(agent, "text_choices")

    def ratings(self) -> list[Rating]:
        """Best first, with a mean of 0. They follow the reward: Elo from win rates, or points from margins.

        A text agent is left out if over a tenth of its moves were random.
        """
        rated = set(filter(self._is_scored, self.agents))
        matches = [match for pair, match in self.matches.items() if rated.issuperset(pair)]
        return rate(self.agents, matches, measure_of(self.variant))

    def cross_table(self, margins: bool = False) -> Table:
        """A row an agent, best first: its rating, its forfeits, and its result alone against each column's agent."""
        measure, digits = "margin" if margins else "win_rate", 0 if measure_of(self.variant) == "win_rate" else 2
        ratings = {r.agent: signed(r.rating, r.rating_ci, digits) for r in self.ratings()}
        names = list(dict.fromkeys([*ratings, *self.agents]))
        counts = {"forfeits": "forfeited", "invalid_replies": "random moves"}
        counts = {count: words for count, words in counts.items() if any(self.total(name, count) for name in names)}

        def row(name: str) -> list[str]:
            matches = (self.matches.get((name, other)) for other in names)
            results = [result_in_words(match, measure) if match else "-" for match in matches]
            return [name, ratings.get(name, NOT_SCORED), *(str(self.total(name, count)) for count in counts), *results]

        return ["agent", "rating", *counts.values(), *(f"against {name}" for name in names)], list(map(row, names))

    def as_json(self) -> dict[str, Any]:
        return {
            "format": RESULT_FORMAT,
            "game": self.variant.game.id,
            "options": self.variant.option_values(),
            **{name: getattr(self, name) for name in ("games", "seed", "agents", "stopped")},
            "matches": [match.as_json() for match in self.matches.values()],
            "rated_by": measure_of(self.variant),
            "ratings": [dataclasses.asdict(rating) for rating in self.ratings()],
            "forfeits": {name: self.total(name, "forfeits") for name in self.agents},
            "failures": [dataclasses.asdict(failure) for failure in self.failures],
        }

    def as_csv(self) -> list[list[Any]]:
        """A header, and a row a match."""
        ratings, rows = {rating.agent: rating.rating for rating in self.ratings()}, []
        figures = [("win_rate", "win"), ("margin", "margin")][:: 1 if measure_of(self.variant) == "win_rate" else -1]
        counts = [side + name for name in ("forfeits", "invalid_replies") for side in ("", "opponents_")]
        for match in (match.as_json() for match in self.matches.values()):
            row = {name: match[name] for name in ("agent", "against", "games", "truncated")}
            for figure, short in figures:
                low, high = match[f"{figure}_ci"] or (None, None)
                row |= {figure: match[figure], f"{short}_low": low, f"{short}_high": high}
            row |= {"agent_rating": ratings.get(match["agent"])} | {name: match[name] for name in counts}
            rows.append(row | {"stopped": self.stopped})
        return [list(rows[0]), *(list(row.values()) for row in rows)]


def _entrants(agents: Entrants, variant: Variant) -> list[Player]:
    """A name that is taken gets a number."""
    if isinstance(agents, str) or not isinstance(agents, Collection):
        raise BadInput(f"agents must be a list of agents, or a dict from names to agents, not {agents!r:.80}")
    check_range("the number of agents", len(agents), 2, MAX_AGENTS)
    players = [find_player(agent, variant) for agent in (agents.values() if isinstance(agents, Mapping) else agents)]
    names = list(agents) if isinstance(agents, Mapping) else [player.name for player in players]
    entrants: dict[str, Player] = {}
    for name, player in zip(names, players, strict=True):
        if not isinstance(name, str) or not name:
            raise BadInput(f"an agent's name must be some text, not {name!r:.80}")
        numbered = (f"{name} #{number}" for number in itertools.count(2))
        free = next(each for each in itertools.chain([name], numbered) if each not in entrants)
        entrants[free] = dataclasses.replace(player, name=free)
    return list(entrants.values())


def play_tournament(
    variant: Variant,
    agents: Entrants,
    games: int | None,
    seed: int,
    workers: int | None,
    ray_address: str | None,
    referee: Referee,
) -> Tournament:
    if workers and ray_address:
        raise BadInput("give workers or ray_address, not both: a cluster has its own workers")
    players = _entrants(agents, variant)
    seats = players * (len(players) - 1) * variant.players
    games = games_within_calls(variant, seats, GAMES) if games is None else check_games(games)
    matches = [
        Match(
            variant, one, [rest] * (variant.players - 1), games, derive_seed(evaluation_seed(seed), "pairing", number)
        )
        for number, (one, rest) in enumerate(itertools.permutations(players, 2))
    ]
    results = {(r.agent, r.against): r for r in play_refereed(matches, workers, referee, ray_address).values()}
    return Tournament(variant, [player.name for player in players], games, seed, results, referee.why_stopped)


def tournament(
    name: str,
    agents: Entrants,
    games: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    ray_address: str | None = None,
    *,
    move_seconds: float = MOVE_SECONDS,
    **options: Any,
) -> Tournament:
    """Each agent alone against a table of each other agent, for `games` games. `options` are the game's.

    `agents` is a list, or a dict that names them. `games` is 2,000 by default, or as many as a language model's cap on
    calls allows. `workers` and `move_seconds` are as for `compare`, but no agent's failure is ever raised.
    """
    referee = Referee(move_seconds)
    result = play_tournament(Variant(name, options), agents, games, seed, workers, ray_address, referee)
    raise_or_warn(result, result.matches.values(), referee, lenient=True)
    return result
