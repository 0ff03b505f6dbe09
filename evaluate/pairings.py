"""Tournaments: each agent alone against a table of each other agent, and ratings from the results."""

import dataclasses
import functools
import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import choix
import numpy as np

from pubzoo.agents.loader import AgentSpec, Player, find_player
from pubzoo.arena.room import BotFailure
from pubzoo.arena.workers import run_jobs
from pubzoo.envs.core.errors import BadInput, check_range
from pubzoo.envs.core.rng import derive_seed
from pubzoo.envs.variant import Variant
from pubzoo.evaluate.comparison import RESULT_FORMAT, Comparison, check_games, evaluation_seed, play_match
from pubzoo.evaluate.intervals import Interval
from pubzoo.evaluate.printing import percent, signed

MAX_AGENTS = 100
ELO_A_LOGIT = 400 / math.log(10)
BOOTSTRAPS = 200
INTERVAL_WIDTH = 3.92  # in standard errors


@dataclass(frozen=True)
class Rating:
    agent: str
    rating: float
    rating_ci: Interval


@dataclass(frozen=True)
class Failure:
    agent: str
    match: tuple[str, str]
    cause: str
    record: dict[str, Any] | None


@dataclass
class Tournament:
    variant: Variant
    agents: list[str]
    games: int
    seed: int
    matches: dict[tuple[str, str], Comparison] = field(default_factory=dict)
    failures: list[Failure] = field(default_factory=list)

    def ordered(self) -> list[Comparison]:
        return [self.matches[pair] for pair in itertools.permutations(self.agents, 2) if pair in self.matches]

    def ratings(self) -> list[Rating]:
        """Bradley-Terry strengths on the Elo scale, best first, with a mean of 0."""
        matches = self.ordered()
        rated = [name for name in self.agents if any(name in (m.agent, m.against) for m in matches)]
        if not rated:
            return []

        def fit(rates: np.ndarray) -> np.ndarray:
            wins = np.zeros((len(rated), len(rated)))
            for match, rate in zip(matches, rates, strict=True):
                # Alone against n - 1 copies, odds of 1 to n - 1 mean equal strength. Half a win each keeps it finite.
                one, rest = rated.index(match.agent), rated.index(match.against)
                wins[one, rest] += rate * self.games * (match.players - 1) + 0.5
                wins[rest, one] += (1 - rate) * self.games + 0.5
            return ELO_A_LOGIT * choix.ilsr_pairwise_dense(wins, alpha=1e-6, max_iter=10_000, tol=1e-5)

        rates = np.array([match.win_rate for match in matches])
        errors = [(match.win_rate_ci[1] - match.win_rate_ci[0]) / INTERVAL_WIDTH for match in matches]
        redrawn = np.random.default_rng(0).normal(rates, errors, (BOOTSTRAPS, len(rates))).clip(0, 1)
        halves = INTERVAL_WIDTH / 2 * np.std([fit(sample) for sample in redrawn], axis=0)
        found = zip(rated, fit(rates).tolist(), halves.tolist(), strict=True)
        return sorted((Rating(name, r, (r - half, r + half)) for name, r, half in found), key=lambda r: -r.rating)

    def cross_table(self, margins: bool = False) -> tuple[list[str], list[list[str]]]:
        """A row an agent, best first: its rating, and its result alone against each column's agent."""

        def cell(match: Comparison | None) -> str:
            if match is None:
                return "-"
            return signed(match.margin, match.margin_ci) if margins else percent(match.win_rate, match.win_rate_ci)

        ratings = self.ratings()
        names = [rating.agent for rating in ratings]
        rows = [
            [
                r.agent,
                signed(r.rating, r.rating_ci, 0),
                *(cell(self.matches.get((r.agent, name))) for name in names),
            ]
            for r in ratings
        ]
        return ["agent", "rating", *(f"against {name}" for name in names)], rows

    def as_json(self) -> dict[str, Any]:
        return {
            "format": RESULT_FORMAT,
            "game": self.variant.game.id,
            "options": self.variant.option_values(),
            "games": self.games,
            "seed": self.seed,
            "agents": self.agents,
            "matches": [match.as_json() for match in self.ordered()],
            "ratings": [dataclasses.asdict(rating) for rating in self.ratings()],
            "failures": [dataclasses.asdict(failure) for failure in self.failures],
        }

    def as_csv(self) -> list[list[Any]]:
        ratings = {rating.agent: rating.rating for rating in self.ratings()}
        header = "agent against games truncated win_rate win_low win_high margin margin_low margin_high agent_rating"
        return [list(header.split())] + [
            [
                m.agent,
                m.against,
                m.games,
                m.truncated,
                m.win_rate,
                *m.win_rate_ci,
                m.margin,
                *m.margin_ci,
                ratings[m.agent],
            ]
            for m in self.ordered()
        ]


def _entrants(agents: Sequence[AgentSpec], variant: Variant) -> list[Player]:
    check_range("the number of agents", len(agents), 2, MAX_AGENTS)
    players = [find_player(agent, variant) for agent in agents]
    names = [player.name for player in players]
    return [
        Player(f"{player.name} #{names[: number + 1].count(player.name)}", player.source)
        if player.name in names[:number]
        else player
        for number, player in enumerate(players)
    ]


def play_tournament(
    variant: Variant,
    agents: Sequence[AgentSpec],
    games: int,
    seed: int,
    workers: int | None,
    ray_address: str | None = None,
    on_progress: Callable[[Tournament], None] = lambda so_far: None,
) -> Tournament:
    """A match that fails is noted, and the others go on."""
    players = _entrants(agents, variant)
    result = Tournament(variant, [player.name for player in players], check_games(games), seed)
    pairs = list(itertools.permutations(players, 2))
    seeds = [derive_seed(evaluation_seed(seed), "pairing", number) for number in range(len(pairs))]
    jobs = [functools.partial(play_match, variant, *pair, games, own) for pair, own in zip(pairs, seeds, strict=True)]
    for number, outcome in run_jobs(jobs, workers, ray_address):
        names = (pairs[number][0].name, pairs[number][1].name)
        if isinstance(outcome, BotFailure):
            result.failures.append(Failure(outcome.bot, names, outcome.cause, outcome.record))
        elif isinstance(outcome, BadInput):
            result.failures.append(Failure(" or ".join(names), names, str(outcome), None))
        else:
            result.matches[names] = outcome
        result.failures.sort(key=lambda failure: failure.match)
        on_progress(result)
    return result


def tournament(
    name: str,
    agents: Sequence[AgentSpec],
    games: int = 2000,
    seed: int = 0,
    workers: int | None = 0,
    ray_address: str | None = None,
    **options: Any,
) -> Tournament:
    """Every pairing of `agents`. It runs in this process unless `workers` or `ray_address` says otherwise."""
    return play_tournament(Variant(name, options), agents, games, seed, workers, ray_address)
