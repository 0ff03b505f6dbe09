"""A figure and its interval, in words."""

from pubzoo.evaluate.intervals import Interval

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


def in_words(measure: str, value: float, interval: Interval | None = None) -> str:
    return percent(value, interval) if measure == "win_rate" else signed(value, interval)
