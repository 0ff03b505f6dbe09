"""Results in words, where either win rates or margins may be what counts."""

from collections import Counter
from collections.abc import Iterable, Sequence

from pubzoo.evaluate.compare import Comparison
from pubzoo.evaluate.intervals import Interval
from pubzoo.terminal import print_table, say

MEASURES = {"win_rate": "win rate", "margin": "margin"}


def percent(rate: float, interval: Interval) -> str:
    return f"{rate:.1%} ({100 * interval[0]:.1f} to {100 * interval[1]:.1f})"


def signed(value: float, interval: Interval, digits: int = 2) -> str:
    return f"{value:+.{digits}f} ({interval[0]:+.{digits}f} to {interval[1]:+.{digits}f})"


def comparison_table(results: Sequence[Comparison]) -> tuple[list[str], list[list[str]]]:
    header = ["against", "win rate (95%)", "par", "margin (95%)", "truncated"]
    rows = [
        [
            r.against,
            percent(r.win_rate, r.win_rate_ci),
            f"{r.par:.1%}",
            signed(r.margin, r.margin_ci),
            str(r.truncated),
        ]
        for r in results
    ]
    return header, rows


def print_comparisons(results: Sequence[Comparison]) -> None:
    first = results[0]
    title = f"{first.agent} at {first.game}, {first.players} players, {first.games:,} games a row"
    print_table(title, *comparison_table(results))
    for result in results:
        if result.habits:
            habits = ", ".join(f"{name.replace('_', ' ')} {rate:.1%}" for name, rate in result.habits.items())
            say(f"Against {result.against}: {habits}")


def in_words(measure: str, value: float, interval: Interval) -> str:
    return percent(value, interval) if measure == "win_rate" else signed(value, interval)


def difference_in_words(result: Comparison) -> str:
    """For a result with `versus`."""
    assert result.versus and result.difference_ci and result.margin_difference_ci
    low, high = result.difference_ci
    points = signed(100 * (result.win_rate - result.versus.win_rate), (100 * low, 100 * high))
    margin = signed(result.margin - result.versus.margin, result.margin_difference_ci)
    return f"{result.agent} minus {result.versus.agent}, on the same deals: win rate {points} points, margin {margin}"


def invalid_replies_in_words(results: Iterable[Comparison]) -> list[str]:
    """A line for each text agent that failed to name a legal move."""
    counts = Counter[str]()
    for result in results:
        counts[result.agent] += result.invalid_replies
        counts[result.against] += result.opponents_invalid_replies
    return [f"{who} named no legal move {n:,} times, and a random one was played." for who, n in counts.items() if n]
