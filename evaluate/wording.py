"""Results in words, where either win rates or margins may be what counts."""

from collections import Counter
from collections.abc import Iterable

from pubzoo.evaluate.comparison import Comparison
from pubzoo.evaluate.intervals import Interval
from pubzoo.evaluate.printing import percent, signed

MEASURES = {"win_rate": "win rate", "margin": "margin"}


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
