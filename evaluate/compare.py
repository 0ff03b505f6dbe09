"""One agent in one seat against opponents in the others, over every seat."""

if __name__ == "__main__":
    from pubzoo.script import run_command

    run_command("compare")

import dataclasses
import itertools
import warnings
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pubzoo.agents.loader import AgentSpec, Player
from pubzoo.agents.text.agent import TextAgent
from pubzoo.arena.clock import MOVE_SECONDS
from pubzoo.arena.seating import Opponents, find_opponents, find_players, for_each_other_seat
from pubzoo.envs.core.errors import BadInput, check_range
from pubzoo.envs.core.rng import derive_seed
from pubzoo.envs.variant import Variant
from pubzoo.envs.variants import Mix, Variants, find_variant
from pubzoo.evaluate.matches.match import Match, check_games, games_within_calls
from pubzoo.evaluate.matches.outcomes import PER_GAME, Outcomes
from pubzoo.evaluate.matches.referee import Referee, play_matches
from pubzoo.evaluate.stats.intervals import Interval, mean_interval, share_difference_interval, share_interval
from pubzoo.evaluate.stats.wording import COUNTS, MEASURES, NOT_SCORED, in_words, signed
from pubzoo.terminal import Block, Printable, Table, TitledTable

RESULT_FORMAT = 1
GAMES = 20_000
MOST_INVALID = 0.1  # the share of a text agent's choices that may be random in a result that is called its score
MAX_SERIES = 10_000
GAMES_A_VARIANT = 100  # at least, where a run is measured on a sample of its variants
_PAIRED = ("difference", "margin_difference", "second_half_difference")
_OF_SERIES = ("by_game", "second_half", "second_half_difference")
_FIGURES = ("win_rate", "margin", "reward", "by_variant", *_PAIRED, *_OF_SERIES)


@dataclass(frozen=True)
class Failure:
    """An agent's first failure in a match. `record`, where there is one, replays up to it."""

    agent: str
    match: tuple[str, str]
    cause: str
    record: dict[str, Any] | None


@dataclass(frozen=True, repr=False)
class Comparison(Printable):
    """An agent's results in a match. Each name that ends in `_ci` is a 95% interval, or None for too few games.

    `per_game` holds an array [games] for each of "win", "margin", "reward" and "seat". With a second agent on the
    same deals, `versus` is that agent's Comparison, and `difference` is this win rate minus that one.

    With `series`, `by_game` is the mean result of each series' first game, second and so on, and `second_half` that of
    their later half. These are the figure that `measure` names. Every interval then takes a series as its unit.

    With `variants`, `by_variant` is that figure's mean at each, `players` is the most of any, and `par` is their mean.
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
    per_game: dict[str, Any] = field(default_factory=dict, compare=False)
    versus: "Comparison | None" = None
    difference: float | None = None
    difference_ci: Interval | None = None
    margin_difference: float | None = None
    margin_difference_ci: Interval | None = None
    series: int | None = None
    by_game: Any = field(default=None, compare=False)  # an array [series]
    by_game_ci: list[Interval | None] | None = None
    second_half: float | None = None
    second_half_ci: Interval | None = None
    second_half_difference: float | None = None
    second_half_difference_ci: Interval | None = None
    by_variant: Any = field(default=None, compare=False)  # an array [variants], NaN where none was played
    by_variant_ci: list[Interval | None] | None = None

    def result(self, measure: str) -> tuple[float, Interval | None]:
        """The figure and the interval for "win_rate", "margin" or "reward"."""
        return getattr(self, measure), getattr(self, f"{measure}_ci")

    @property
    def unscored(self) -> bool:
        """Whether over a tenth of a text agent's choices were random, so that the figures are not its own."""
        own = self.invalid_replies > MOST_INVALID * self.text_choices > 0
        return own or self.opponents_invalid_replies > MOST_INVALID * self.opponents_text_choices > 0

    def blocks(self) -> Iterator[Block]:
        yield from comparison_blocks([self])
        if self.versus:
            yield from comparison_blocks([self.versus])
            yield _difference_in_words(self)

    def as_json(self) -> dict[str, Any]:
        """All but `per_game`. The figures of an `unscored` result are null."""
        left_out = ["per_game", *(() if self.versus else ("versus", *_with_intervals(_PAIRED)))]
        left_out += () if self.series else ("series", *_with_intervals(_OF_SERIES))
        left_out += _with_intervals(["by_variant"]) if self.by_variant is None else ()
        data = {name: value for name, value in vars(self).items() if name not in left_out}
        data |= {"failures": list(map(dataclasses.asdict, self.failures)), "unscored": self.unscored}
        data |= {"versus": self.versus.as_json()} if self.versus else {}
        data |= {"by_game": self.by_game.tolist()} if self.series else {}
        if self.by_variant is not None:
            data["by_variant"] = [None if np.isnan(mean) else float(mean) for mean in self.by_variant]
        hidden = _FIGURES if self.unscored else _PAIRED if self.versus and self.versus.unscored else ()
        return {"format": RESULT_FORMAT, **data} | dict.fromkeys(data.keys() & _with_intervals(hidden))


def _with_intervals(figures: Collection[str]) -> list[str]:
    return [*figures, *(f"{figure}_ci" for figure in figures)]


def result_in_words(result: Comparison, measure: str) -> str:
    return NOT_SCORED if result.unscored else in_words(measure, *result.result(measure))


def comparison_table(results: Sequence[Comparison], measures: Sequence[str]) -> Table:
    """A row for each result. Forfeits and text agents' random moves get a column where there are any."""
    counts = {"games": "games"} if len({result.games for result in results}) > 1 else {}
    counts |= {"truncated": "truncated"}
    counts |= {name: words for name, words in COUNTS.items() if any(getattr(result, name) for result in results)}
    return ["against", *(f"{MEASURES.get(measure, measure)} (95%)" for measure in measures), *counts.values()], [
        [r.against, *(result_in_words(r, measure) for measure in measures), *(str(getattr(r, name)) for name in counts)]
        for r in results
    ]


def _series_table(result: Comparison) -> TitledTable:
    assert result.by_game_ci and result.second_half is not None
    figures = [*zip(result.by_game, result.by_game_ci, strict=True), (result.second_half, result.second_half_ci)]
    names = [*range(1, len(figures)), "second half"]
    rows = [[name, in_words(result.measure, *figure)] for name, figure in zip(names, figures, strict=True)]
    title = f"By game, over {result.games // len(result.by_game):,} series against {result.against}"
    return TitledTable(title, ["game", f"{MEASURES.get(result.measure, result.measure)} (95%)"], rows)


def _points(difference: float, interval: Interval | None) -> str:
    return f"{signed(100 * difference, interval and (100 * interval[0], 100 * interval[1]))} points"


def comparison_blocks(results: Sequence[Comparison]) -> Iterator[Block]:
    """One agent's results, led by what the game pays."""
    first = results[0]
    title = f"{first.agent} at {first.game}, {first.players} players, {first.games:,} games a row"
    measures = dict.fromkeys([first.measure, *MEASURES])
    yield TitledTable(f"{title}; par is {first.par:.1%}, or a margin of 0", *comparison_table(results, list(measures)))
    for result in results:
        if result.series and not result.unscored:
            yield _series_table(result)
        if result.by_variant is not None and not result.unscored:
            means = np.array(result.by_variant, float)  # a stored run's are a list
            low, high = (in_words(result.measure, end(means), None) for end in (np.nanmin, np.nanmax))
            yield f"Over {len(result.by_variant):,} variants, the means run from {low} to {high}; --json has each."
        if result.habits and not result.unscored:
            habits = ", ".join(f"{name.replace('_', ' ')} {rate:.1%}" for name, rate in result.habits.items())
            yield f"Against {result.against}: {habits}"


def _difference_in_words(result: Comparison) -> str:
    """For a result with `versus`."""
    assert result.versus and result.difference is not None and result.margin_difference is not None
    both = [
        f"win rate {_points(result.difference, result.difference_ci)}",
        f"margin {signed(result.margin_difference, result.margin_difference_ci)}",
    ]
    figures = ", ".join(both if result.measure == "win_rate" else both[::-1])
    if result.second_half_difference is not None:
        words = _points if result.measure == "win_rate" else signed
        figures += (
            f"; in a series' second half {words(result.second_half_difference, result.second_half_difference_ci)}"
        )
    scored = not (result.unscored or result.versus.unscored)
    return f"{result.agent} minus {result.versus.agent}, on the same deals: {figures if scored else NOT_SCORED}"


def invalid_replies_in_words(results: Iterable[Comparison]) -> list[str]:
    """A line for each text agent that failed to name a legal move."""
    invalid, choices = Counter[str](), Counter[str]()
    for r in results:
        invalid += Counter({r.agent: r.invalid_replies}) + Counter({r.against: r.opponents_invalid_replies})
        choices += Counter({r.agent: r.text_choices}) + Counter({r.against: r.opponents_text_choices})
    return [
        f"{who} named no legal move {times:,} times in {choices[who]:,}, and a random one was played."
        " Past a tenth, a match is not scored."
        for who, times in invalid.items()
    ]


def measure_of(variant: Variant) -> str:
    """What the game's reward asks an agent to raise."""
    return "win_rate" if variant.options.reward == "win" else "margin"


def _figure(name: str, results: np.ndarray, measure: str) -> dict[str, Any]:
    """The mean of results [series, games] and its interval, as a Comparison's fields."""
    interval = share_interval if measure == "win_rate" else mean_interval
    return {name: float(results.mean()), f"{name}_ci": interval(results.mean(1))}


def _column(measure: str) -> str:
    return measure.removesuffix("_rate")


def summarise(match: Match, outcomes: Outcomes, stopped: str | None = None) -> Comparison:
    names, games = [player.name for player in match.others], outcomes.per_game
    against = " + ".join(names) if len({id(player.source) for player in match.others}) > 1 else names[0]
    measure = "reward" if match.variant.options.reward == "score" else measure_of(match.variant)
    counts = [side + name for side in ("", "opponents_") for name in ("invalid_replies", "text_choices", "forfeits")]
    figures: dict[str, Any] = {name: outcomes.counts[name] for name in ("truncated", *counts)}
    for name in ("win_rate", "margin", "reward"):
        figures |= _figure(name, games[_column(name)].copy(), name)
    if match.series:
        paid = games[_column(measure)]
        figures |= _figure("second_half", paid[:, match.series // 2 :], measure)
        figures["by_game_ci"] = [_figure("game", game[:, None], measure)["game_ci"] for game in paid.T]
        figures |= {"by_game": paid.mean(0), "series": match.series}
    shares = {part.member: games[_column(measure)][part.series.start : part.series.stop] for part in match.parts()}
    sizes = [match.variant.members[member].players for member in shares]
    par = np.average(np.reciprocal(sizes, dtype=float), weights=list(map(len, shares.values())))
    if isinstance(match.variant, Mix):
        each = [_figure("own", paid, measure) if len(paid) else {} for paid in shares.values()]
        figures["by_variant"] = np.array([own.get("own", np.nan) for own in each])
        figures["by_variant_ci"] = [own.get("own_ci") for own in each]
    return Comparison(
        game=match.variant.game.id,
        players=match.variant.players,
        agent=match.agent.name,
        against=against,
        games=games.size,
        par=float(par) if len(set(sizes)) > 1 else 1 / sizes[0],
        habits={name: outcomes.habits[name] / out_of for name, out_of in outcomes.occasions.items() if out_of},
        failures=[Failure(f.bot, (match.agent.name, against), f.cause, f.record) for f in outcomes.failures.values()],
        stopped=stopped if games.size < match.games else None,
        measure=measure,
        per_game={name: games[name].flatten() for name in PER_GAME.fields or ()},
        **figures,
    )


def _paired(result: Comparison, versus: Comparison) -> Comparison:
    games, length = min(result.games, versus.games), result.series or 1

    def difference(name: str, measure: str, first_game: int = 0) -> dict[str, Any]:
        own, other = (
            r.per_game[_column(measure)][:games].reshape(-1, length)[:, first_game:] for r in (result, versus)
        )
        interval = share_difference_interval if measure == "win_rate" and length == 1 else mean_interval
        return {name: float(own.mean() - other.mean()), f"{name}_ci": interval((own - other).mean(1))}

    figures = difference("difference", "win_rate") | difference("margin_difference", "margin")
    figures |= difference("second_half_difference", result.measure, length // 2) if result.series else {}
    return dataclasses.replace(result, versus=versus, **figures)


def evaluation_seed(seed: int) -> int:
    """Training and its progress checks derive theirs for other purposes, so these deals are fresh."""
    return derive_seed(seed, "evaluation")


def play_match(variant: Variant, agent: Player, against: Opponents, games: int, seed: int) -> Comparison:
    """A match in this process, on the deals of exactly this seed. A failure is raised."""
    if len(members := variant.members) > (most := max(games // GAMES_A_VARIANT, 1)):
        sample = np.random.default_rng(seed).choice(len(members), most, replace=False)
        variant = variant.sampled(sample.tolist())  # type: ignore[attr-defined]
    match = Match(variant, agent, find_opponents(against, variant), check_games(games), seed)
    return summarise(match, play_matches([match], workers=0)[0])


def summarise_all(matches: Sequence[Match], played: Sequence[Outcomes], referee: Referee) -> dict[int, Comparison]:
    """By their numbers, the matches that have any games. If none has, what stopped them is raised."""
    pairs = enumerate(zip(matches, played, strict=True))
    results = {n: summarise(match, own, referee.why_stopped) for n, (match, own) in pairs if len(own.per_game)}
    if referee.stopped and not results:
        raise referee.stopped
    return results


def raise_or_warn(result: Any, matches: Collection[Comparison], referee: Referee, lenient: bool = False) -> None:
    forfeits = sum(match.forfeits + match.opponents_forfeits for match in matches)
    referee.raise_or_warn(result, sum(match.games for match in matches), forfeits, lenient)
    if any(match.unscored for match in matches):
        warnings.warn("over a tenth of a text agent's moves were random, so this is not its score", stacklevel=3)


def play_comparison(
    variant: Variant,
    agent: AgentSpec,
    against: Opponents,
    games: int | None,
    seed: int,
    versus: AgentSpec | None,
    workers: int | None,
    referee: Referee,
    series: int | None = None,
) -> Comparison:
    agents = [agent] if versus is None else [agent, versus]
    players = find_players([*agents, *for_each_other_seat(against, variant)], variant.members[0])
    compared, others = players[: len(agents)], players[len(agents) :]
    length = 1 if series is None else check_range("series", series, 1, MAX_SERIES)
    if games is None:
        games = max(games_within_calls(variant, compared + others * len(agents), GAMES) // length, 1) * length
    if check_games(games) % length:
        raise BadInput(f"games counts single games, so it must be a multiple of the series' {length}, not {games:,}")
    if games // length < len(variant.members):
        raise BadInput(f"{len(variant.members):,} variants need {len(variant.members) * length:,} games, not {games:,}")
    for player, member in itertools.product(players, variant.members[1:]):
        player.at(member, variant)  # so that one that is refused costs no games
    settings = series and length, any(isinstance(player.source, TextAgent) for player in compared)
    matches = [Match(variant, player, others, games, evaluation_seed(seed), *settings) for player in compared]
    first, *second = summarise_all(matches, referee.play(matches, workers), referee).values()
    return _paired(first, *second) if second else dataclasses.replace(first, stopped=referee.why_stopped)


def compare(
    name: str,
    agent: AgentSpec,
    against: Opponents = "expert",
    games: int | None = None,
    seed: int = 0,
    *,
    versus: AgentSpec | None = None,
    series: int | None = None,
    variants: Variants | None = None,
    workers: int | None = None,
    move_seconds: float = MOVE_SECONDS,
    **options: Any,
) -> Comparison:
    """Measure `agent` in each seat in turn, with `against` in the others. `options` are the game's.

    `against` is one agent, or a list with one for each other seat, which then sit in every order.
    `games` is 20,000 by default, or as many as a language model's cap on calls allows.
    `versus` is a second agent that plays the same deals with the same random numbers, for a paired `difference`.
    With `series`, a table plays so many games in one seating, with memories kept, and then gets new agents.
    `variants` is a list of options that share the games, a number of random ones, a folder of files, or "test".
    `workers` is the number of processes, and never changes the result. By default every core may play, but an agent
    that you give as an object stays in this process.
    Your own agent forfeits a game in which it fails, or takes more than `move_seconds` over a move.
    """
    referee, variant = Referee(move_seconds), find_variant(name, options, variants, evaluation_seed(seed))
    result = play_comparison(variant, agent, against, games, seed, versus, workers, referee, series)
    raise_or_warn(result, [result, result.versus] if result.versus else [result], referee)
    return result
