"""One agent in one seat against opponents in the others, over every seat."""

if __name__ == "__main__":
    from pubzoo.script import run_command

    run_command("compare")

import dataclasses
import warnings
from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Any

from pubzoo.agents.loader import AgentSpec, Player
from pubzoo.agents.text import OutOfCalls
from pubzoo.arena.clock import MOVE_SECONDS
from pubzoo.arena.room import runs_batched
from pubzoo.arena.seating import Opponents, find_opponents, find_players, for_each_other_seat
from pubzoo.envs.core.rng import derive_seed
from pubzoo.envs.variant import Variant
from pubzoo.evaluate.intervals import Interval, mean_interval, share_difference_interval, share_interval
from pubzoo.evaluate.matches import PER_GAME, Match, Outcomes, check_games, games_within_calls
from pubzoo.evaluate.schedule import Referee, play_matches

RESULT_FORMAT = 1
GAMES = 20_000
MOST_INVALID = 0.1  # the share of a text agent's choices that may be random in a result that is called its score
_FIGURES = ("win_rate", "margin", "reward", "difference", "margin_difference")


@dataclass(frozen=True)
class Failure:
    """An agent's first failure in a match. `record`, where there is one, replays up to it."""

    agent: str
    match: tuple[str, str]
    cause: str
    record: dict[str, Any] | None


@dataclass(frozen=True)
class Comparison:
    """An agent's results in a match. Each name that ends in `_ci` is a 95% interval, or None for too few games.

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
    margin_ci: Interval | None
    reward: float
    reward_ci: Interval | None
    habits: dict[str, float]
    invalid_replies: int = 0  # a text agent's moves that were replaced by random ones
    opponents_invalid_replies: int = 0
    text_choices: int = 0  # the moves that a text agent was asked for
    opponents_text_choices: int = 0
    forfeits: int = 0  # games in which the agent failed
    opponents_forfeits: int = 0
    failures: list[Failure] = field(default_factory=list)
    stopped: str | None = None  # why there are fewer games than were asked for
    measure: str = "win_rate"  # the figure that the game pays
    per_game: dict[str, Any] = field(default_factory=dict, compare=False, repr=False)
    versus: "Comparison | None" = None
    difference: float | None = None
    difference_ci: Interval | None = None
    margin_difference: float | None = None
    margin_difference_ci: Interval | None = None

    def result(self, measure: str) -> tuple[float, Interval | None]:
        """The figure and the interval for "win_rate", "margin" or "reward"."""
        return getattr(self, measure), getattr(self, f"{measure}_ci")

    @property
    def unscored(self) -> bool:
        """Whether over a tenth of a text agent's choices were random, so that the figures are not its own."""
        own = self.invalid_replies > MOST_INVALID * self.text_choices > 0
        return own or self.opponents_invalid_replies > MOST_INVALID * self.opponents_text_choices > 0

    def as_json(self) -> dict[str, Any]:
        """All but `per_game`. The figures of an `unscored` result are null."""
        left_out = ("per_game", *(() if self.versus else ("versus", *_with_intervals(_FIGURES[3:]))))
        data = {name: value for name, value in vars(self).items() if name not in left_out}
        data |= {"failures": list(map(dataclasses.asdict, self.failures)), "unscored": self.unscored}
        data |= {"versus": self.versus.as_json()} if self.versus else {}
        hidden = _FIGURES if self.unscored else _FIGURES[3:] if self.versus and self.versus.unscored else ()
        return {"format": RESULT_FORMAT, **data} | dict.fromkeys(data.keys() & _with_intervals(hidden))


def _with_intervals(figures: Collection[str]) -> list[str]:
    return [*figures, *(f"{figure}_ci" for figure in figures)]


def measure_of(variant: Variant) -> str:
    """What the game's reward asks an agent to raise."""
    return "win_rate" if variant.options.reward == "win" else "margin"


def summarise(match: Match, outcomes: Outcomes, stopped: str | None = None) -> Comparison:
    games = {name: outcomes.per_game[name].copy() for name in PER_GAME.fields or ()}
    names = [player.name for player in match.others]
    against = " + ".join(names) if len({id(player.source) for player in match.others}) > 1 else names[0]
    counts = [side + name for side in ("", "opponents_") for name in ("invalid_replies", "text_choices", "forfeits")]
    return Comparison(
        game=match.variant.game.id,
        players=match.variant.players,
        agent=match.agent.name,
        against=against,
        games=len(outcomes.per_game),
        par=1 / match.variant.players,
        win_rate=float(games["win"].mean()),
        win_rate_ci=share_interval(games["win"]),
        margin=float(games["margin"].mean()),
        margin_ci=mean_interval(games["margin"]),
        reward=float(games["reward"].mean()),
        reward_ci=mean_interval(games["reward"]),
        habits={name: outcomes.habits[name] / out_of for name, out_of in outcomes.occasions.items() if out_of},
        failures=[Failure(f.bot, (match.agent.name, against), f.cause, f.record) for f in outcomes.failures.values()],
        stopped=stopped if len(outcomes.per_game) < match.games else None,
        measure="reward" if match.variant.options.reward == "score" else measure_of(match.variant),
        per_game=games,
        **{name: outcomes.counts[name] for name in ("truncated", *counts)},  # type: ignore[arg-type]
    )


def _paired(result: Comparison, versus: Comparison) -> Comparison:
    both = slice(min(result.games, versus.games))
    wins, margins = ((result.per_game[name][both], versus.per_game[name][both]) for name in ("win", "margin"))
    return dataclasses.replace(
        result,
        versus=versus,
        difference=float(wins[0].mean() - wins[1].mean()),
        difference_ci=share_difference_interval(wins[0] - wins[1]),
        margin_difference=float(margins[0].mean() - margins[1].mean()),
        margin_difference_ci=mean_interval(margins[0] - margins[1]),
    )


def evaluation_seed(seed: int) -> int:
    """Training and its progress checks derive theirs for other purposes, so these deals are fresh."""
    return derive_seed(seed, "evaluation")


def play_match(variant: Variant, agent: Player, against: Opponents, games: int, seed: int) -> Comparison:
    """A match in this process, on the deals of exactly this seed. A failure is raised."""
    match = Match(variant, agent, find_opponents(against, variant), games, seed)
    return summarise(match, play_matches([match], workers=0)[0])


def play_refereed(
    matches: list[Match], workers: int | None, referee: Referee, ray_address: str | None = None
) -> dict[int, Comparison]:
    """By their numbers, the matches that have any games. If none has, what stopped them is raised."""
    played = enumerate(zip(matches, referee.play(matches, workers, ray_address), strict=True))
    results = {n: summarise(match, own, referee.why_stopped) for n, (match, own) in played if len(own.per_game)}
    if referee.stopped and not results:
        raise referee.stopped
    return results


def raise_or_warn(result: Any, matches: Collection[Comparison], referee: Referee, lenient: bool = False) -> None:
    """What a Python call does about trouble. An error that is raised has the games so far, as its `result`.

    Forfeits get only a warning, unless they are half the games, or come from a batched policy. If `lenient`, so does
    everything but Ctrl-C.
    """
    forfeits = sum(match.forfeits + match.opponents_forfeits for match in matches)
    hopeless = 2 * forfeits >= sum(match.games for match in matches)
    errors = [] if isinstance(referee.stopped, OutOfCalls | None) else [referee.stopped]
    for error in errors + [failure for failure in referee.failures.values() if hopeless or not failure.record]:
        if not lenient or isinstance(error, KeyboardInterrupt):
            error.result = result
            raise error
    notes = [f"{failure}. Such games are forfeited" for failure in referee.failures.values()]
    if referee.stopped:
        notes.append(f"only the finished games are scored: {referee.stopped}")
    if any(match.unscored for match in matches):
        notes.append("over a tenth of a text agent's moves were random, so the figures are not its score")
    for note in notes:
        warnings.warn(note, stacklevel=3)


def play_comparison(
    variant: Variant,
    agent: AgentSpec,
    against: Opponents,
    games: int | None,
    seed: int,
    versus: AgentSpec | None,
    workers: int | None,
    referee: Referee,
) -> Comparison:
    agents = [agent] if versus is None else [agent, versus]
    players = find_players([*agents, *for_each_other_seat(against, variant)], variant)
    compared, others = players[: len(agents)], players[len(agents) :]
    games = games_within_calls(variant, compared + others * len(agents), GAMES) if games is None else check_games(games)
    bots = [player for player in compared if not runs_batched([player])]
    matches = [Match(variant, player, others, games, evaluation_seed(seed), bots) for player in compared]
    first, *second = play_refereed(matches, workers, referee).values()
    return _paired(first, *second) if second else dataclasses.replace(first, stopped=referee.why_stopped)


def compare(
    name: str,
    agent: AgentSpec,
    against: Opponents = "expert",
    games: int | None = None,
    seed: int = 0,
    *,
    versus: AgentSpec | None = None,
    workers: int | None = None,
    move_seconds: float = MOVE_SECONDS,
    **options: Any,
) -> Comparison:
    """Measure `agent` in each seat in turn, with `against` in the others. `options` are the game's.

    `against` is one agent, or a list with one for each other seat, which then sit in every order.
    `games` is 20,000 by default, or as many as a language model's cap on calls allows.
    `versus` is a second agent that plays the same deals with the same random numbers, for a paired `difference`.
    `workers` is the number of processes, and never changes the result. By default every core may play, but an agent
    that you give as an object stays in this process.
    Your own agent forfeits a game in which it fails, or takes more than `move_seconds` over a move.
    """
    referee = Referee(move_seconds)
    result = play_comparison(Variant(name, options), agent, against, games, seed, versus, workers, referee)
    raise_or_warn(result, [result, result.versus] if result.versus else [result], referee)
    return result
