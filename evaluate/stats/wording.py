"""A figure and its interval, in words."""

from pubzoo.evaluate.stats.intervals import Interval

MEASURES = {"win_rate": "win rate", "margin": "margin"}
NOT_SCORED = "not scored"
COUNTS = {
    "forfeits": "forfeited",
    "opponents_forfeits": "forfeited to it",
    "invalid_replies": "random moves",
    "opponents_invalid_replies": "opponents' random moves",
}


def figure(value: float, interval: Interval | None, form: str, scale: float = 1, unit: str = "") -> str:
    within = f" ({scale * interval[0]:{form}} to {scale * interval[1]:{form}})" if interval else ""
    return f"{scale * value:{form}}{unit}{within}"


def percent(rate: float, interval: Interval | None) -> str:
    return figure(rate, interval, ".1f", 100, "%")


def signed(value: float, interval: Interval | None, digits: int = 2) -> str:
    return figure(value, interval, f"+.{digits}f")


def in_words(measure: str, value: float, interval: Interval | None = None) -> str:
    return percent(value, interval) if measure == "win_rate" else signed(value, interval)
