"""One agent in one seat against opponents in the others, over every seat."""

if __name__ == "__main__":
    from pubzoo.script import run_command

    run_command("compare")

import dataclasses
from dataclasses import dataclass, field
from typing import Any

from pubzoo.agents.loader import AgentSpec, Player
from pubzoo.arena.room import runs_batched
from pubzoo.arena.seating import Opponents, find_opponents, find_players, for_each_other_seat
from pubzoo.envs.core.rng import derive_seed
from pubzoo.envs.variant import Variant
from pubzoo.evaluate.intervals import Interval, mean_interval, share_difference_interval, share_interval
from pubzoo.evaluate.matches import (
    PER_GAME,
    Follow,
    Match,
    OnProgress,
    Outcomes,
    no_progress,
    play_here,
    play_matches,
    unfollowed,
)

RESULT_FORMAT = 1


@dataclass(frozen=True)
class Comparison:
    """An agent's results in a match. Each name that ends in `_ci` is a 95% interval.

    `per_game` holds an array [games] for each of "win", "margin", "reward" and "seat". With a second agent on the
    same deals, `versus` is that agent's Comparison, and `difference` is this win rate minus that one.
    """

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
    invalid_replies: int = 0  # a text agent's moves that were replaced by random ones
    opponents_invalid_replies: int = 0
    per_game: dict[str, Any] = field(default_factory=dict, compare=False, repr=False)
    versus: "Comparison | None" = None
    difference: float | None = None
    difference_ci: Interval | None = None
    margin_difference: float | None = None
    margin_difference_ci: Interval | None = None

    def result(self, measure: str) -> tuple[float, Interval]:
        """The figure and the interval for "win_rate" or "margin"."""
        return getattr(self, measure), getattr(self, f"{measure}_ci")

    def as_json(self) -> dict[str, Any]:
        """All but `per_game`."""
        data = {name: value for name, value in vars(self).items() if value is not None and name != "per_game"}
        return {"format": RESULT_FORMAT, **data, **({"versus": self.versus.as_json()} if self.versus else {})}


def measure_of(variant: Variant) -> str:
    """What the game's reward asks an agent to raise."""
    return "win_rate" if variant.options.reward == "win" else "margin"


def summarise(match: Match, outcomes: Outcomes) -> Comparison:
    games = {name: outcomes.per_game[name].copy() for name in PER_GAME.fields or ()}
    names = [player.name for player in match.others]
    return Comparison(
        game=match.variant.game.id,
        players=match.variant.players,
        agent=match.agent.name,
        against=" + ".join(names) if len({id(player.source) for player in match.others}) > 1 else names[0],
        games=len(outcomes.per_game),
        par=1 / match.variant.players,
        win_rate=float(games["win"].mean()),
        win_rate_ci=share_interval(games["win"]),
        margin=float(games["margin"].mean()),
        margin_ci=mean_interval(games["margin"]),
        reward=float(games["reward"].mean()),
        reward_ci=mean_interval(games["reward"]),
        habits={name: outcomes.habits[name] / out_of for name, out_of in outcomes.occasions.items() if out_of},
        truncated=outcomes.counts["truncated"],
        invalid_replies=outcomes.counts["invalid_replies"],
        opponents_invalid_replies=outcomes.counts["opponents_invalid_replies"],
        per_game=games,
    )


def _paired(result: Comparison, versus: Comparison) -> Comparison:
    wins, margins = (result.per_game[name] - versus.per_game[name] for name in ("win", "margin"))
    return dataclasses.replace(
        result,
        versus=versus,
        difference=result.win_rate - versus.win_rate,
        difference_ci=share_difference_interval(wins),
        margin_difference=result.margin - versus.margin,
        margin_difference_ci=mean_interval(margins),
    )


def play_match(
    variant: Variant,
    agent: Player,
    against: Opponents,
    games: int,
    seed: int,
    on_progress: OnProgress = no_progress,
) -> Comparison:
    """A match in this process, on the deals of exactly this seed."""
    match = Match(variant, agent, find_opponents(against, variant), games, seed)
    return summarise(match, play_here(match, on_progress))


def evaluation_seed(seed: int) -> int:
    """Training and its progress checks derive theirs for other purposes, so these deals are fresh."""
    return derive_seed(seed, "evaluation")


def play_comparison(
    variant: Variant,
    agent: AgentSpec,
    against: Opponents,
    games: int,
    seed: int,
    versus: AgentSpec | None,
    workers: int | None,
    follow: Follow = unfollowed,
) -> Comparison:
    agents = [agent] if versus is None else [agent, versus]
    players = find_players([*agents, *for_each_other_seat(against, variant)], variant)
    compared, others = players[: len(agents)], players[len(agents) :]
    unbatched = [player for player in compared if not runs_batched([player])]
    matches = [Match(variant, player, others, games, evaluation_seed(seed), unbatched) for player in compared]
    results = list(map(summarise, matches, play_matches(matches, workers, follow)))
    return results[0] if versus is None else _paired(*results)


def compare(
    name: str,
    agent: AgentSpec,
    against: Opponents = "expert",
    games: int = 20_000,
    seed: int = 0,
    *,
    versus: AgentSpec | None = None,
    workers: int | None = None,
    **options: Any,
) -> Comparison:
    """Measure `agent` in each seat in turn, with `against` in the others. `options` are the game's.

    `against` is one agent, or a list with one for each other seat, which then sit in every order.
    `versus` is a second agent that plays the same deals with the same random numbers, for a paired `difference`.
    `workers` is the number of processes, and does not change the result. By default a long match of pubzoo's own
    agents uses every core, and any other stays in this process.
    """
    return play_comparison(Variant(name, options), agent, against, games, seed, versus, workers)
