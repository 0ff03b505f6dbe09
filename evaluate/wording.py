"""Results in words, led by what the game pays."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from pubzoo.evaluate.compare import Comparison
from pubzoo.evaluate.intervals import Interval
from pubzoo.terminal import Table, print_table, say

MEASURES = {"win_rate": "win rate", "margin": "margin"}
NOT_SCORED = "not scored"
COUNTS = {
    "forfeits": "forfeited",
    "opponents_forfeits": "forfeited to it",
    "invalid_replies": "random moves",
    "opponents_invalid_replies": "opponents' random moves",
}


def percent(rate: float, interval: Interval | None) -> str:
    return f"{rate:.1%}" + (f" ({100 * interval[0]:.1f} to {100 * interval[1]:.1f})" if interval else "")


def signed(value: float, interval: Interval | None, digits: int = 2) -> str:
    return f"{value:+.{digits}f}" + (f" ({interval[0]:+.{digits}f} to {interval[1]:+.{digits}f})" if interval else "")


def in_words(measure: str, value: float, interval: Interval | None) -> str:
    return percent(value, interval) if measure == "win_rate" else signed(value, interval)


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


def _print_series(result: Comparison) -> None:
    assert result.by_game_ci and result.second_half is not None
    figures = [*zip(result.by_game, result.by_game_ci, strict=True), (result.second_half, result.second_half_ci)]
    names = [*range(1, len(figures)), "second half"]
    rows = [[name, in_words(result.measure, *figure)] for name, figure in zip(names, figures, strict=True)]
    title = f"By game, over {result.games // len(result.by_game):,} series against {result.against}"
    print_table(title, ["game", f"{MEASURES.get(result.measure, result.measure)} (95%)"], rows)


def _points(difference: float, interval: Interval | None) -> str:
    return f"{signed(100 * difference, interval and (100 * interval[0], 100 * interval[1]))} points"


def print_comparisons(results: Sequence[Comparison]) -> None:
    first = results[0]
    title = f"{first.agent} at {first.game}, {first.players} players, {first.games:,} games a row"
    measures = dict.fromkeys([first.measure, *MEASURES])
    print_table(f"{title}; par is {first.par:.1%}, or a margin of 0", *comparison_table(results, list(measures)))
    for result in results:
        if result.series and not result.unscored:
            _print_series(result)
        if result.by_variant is not None and not result.unscored:
            low, high = (in_words(result.measure, end(result.by_variant), None) for end in (np.nanmin, np.nanmax))
            say(f"Over {len(result.by_variant):,} variants, the means run from {low} to {high}; --json has each.")
        if result.habits and not result.unscored:
            habits = ", ".join(f"{name.replace('_', ' ')} {rate:.1%}" for name, rate in result.habits.items())
            say(f"Against {result.against}: {habits}")


def difference_in_words(result: Comparison) -> str:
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
