"""Tournaments: each agent alone against a table of each other agent, and ratings from the results."""

if __name__ == "__main__":
    from pubzoo.script import run_command

    run_command("tournament")

import dataclasses
import functools
import itertools
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from pubzoo.agents.checked import BotFailure
from pubzoo.agents.loader import AgentSpec, Player, find_player
from pubzoo.envs.core.errors import BadInput, check_range
from pubzoo.envs.core.rng import derive_seed
from pubzoo.envs.variant import Variant
from pubzoo.evaluate.compare import RESULT_FORMAT, Comparison, evaluation_seed, measure_of, play_match
from pubzoo.evaluate.matches import asks_in_words, check_games
from pubzoo.evaluate.ratings import Rating, rate
from pubzoo.evaluate.wording import in_words, signed
from pubzoo.workers.pool import Job, run_jobs

MAX_AGENTS = 100

Entrants = Sequence[AgentSpec] | Mapping[str, AgentSpec]


@dataclass(frozen=True)
class Failure:
    agent: str
    match: tuple[str, str]
    cause: str
    record: dict[str, Any] | None


@dataclass
class Tournament:
    """`matches[a, b]` is the Comparison of `a` alone against a table of `b`."""

    variant: Variant
    agents: list[str]
    games: int
    seed: int
    matches: dict[tuple[str, str], Comparison] = field(default_factory=dict)
    failures: list[Failure] = field(default_factory=list)

    def ordered(self) -> list[Comparison]:
        return [self.matches[pair] for pair in itertools.permutations(self.agents, 2) if pair in self.matches]

    def ratings(self) -> list[Rating]:
        """Best first, with a mean of 0. They follow the reward: Elo from win rates, or points from margins."""
        return rate(self.agents, self.ordered(), measure_of(self.variant))

    def cross_table(self, margins: bool = False) -> tuple[list[str], list[list[str]]]:
        """A row an agent, best first: its rating, and its result alone against each column's agent."""
        measure, digits = "margin" if margins else "win_rate", 0 if measure_of(self.variant) == "win_rate" else 2

        def cell(match: Comparison | None) -> str:
            return in_words(measure, *match.result(measure)) if match else "-"

        ratings = self.ratings()
        names = [rating.agent for rating in ratings]
        rows = [
            [r.agent, signed(r.rating, r.rating_ci, digits), *(cell(self.matches.get((r.agent, n))) for n in names)]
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
            "rated_by": measure_of(self.variant),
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


def _run_matches(
    jobs: Sequence[Job], here: Sequence[bool], workers: int | None, ray_address: str | None
) -> Iterator[tuple[int, Any]]:
    for stays, where in ((False, (workers, ray_address)), (True, (0, None))):
        numbers = [number for number in range(len(jobs)) if here[number] == stays]
        for index, outcome in run_jobs([jobs[number] for number in numbers], *where):
            yield numbers[index], outcome


def play_tournament(
    variant: Variant,
    agents: Entrants,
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
    for number, outcome in _run_matches(jobs, [asks_in_words(pair) for pair in pairs], workers, ray_address):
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
    agents: Entrants,
    games: int = 2000,
    seed: int = 0,
    workers: int | None = 0,
    ray_address: str | None = None,
    **options: Any,
) -> Tournament:
    """Each agent alone against a table of each other agent, for `games` games. `options` are the game's.

    `agents` is a list, or a dict that names them. It runs in this process unless `workers` or `ray_address` is given.
    """
    return play_tournament(Variant(name, options), agents, games, seed, workers, ray_address)
