"""Analyses and reviews in words."""

from pubzoo.agents.analysis.analyser import Analysis
from pubzoo.agents.analysis.values import PLACE, WIN
from pubzoo.envs.core.scene import counted
from pubzoo.evaluate.intervals import Interval
from pubzoo.evaluate.review import Review
from pubzoo.terminal import print_table, say

MEASURES = {WIN: "winning chance", PLACE: "reward", "margin": "margin", "score": "score"}


def units(measure: str) -> str:
    return f"points of {MEASURES[measure]}"


def _amount(measure: str, value: float) -> str:
    """A chance of winning is in percentage points."""
    return f"{100 * value:z.1f}" if measure == WIN else f"{value:z.2f}"


def amount(measure: str, value: float, interval: Interval | None, unit: str = "") -> str:
    within = f" ({_amount(measure, interval[0])} to {_amount(measure, interval[1])})" if interval else ""
    return f"{_amount(measure, value)}{unit * (measure == WIN)}{within}"


def print_analysis(analysis: Analysis, played: str | None = None) -> None:
    measure = analysis.measure
    rows = [
        [
            name + " (played)" * (name == played),
            amount(measure, move.value, move.value_ci, "%"),
            "best" if name == analysis.best else amount(measure, move.loss, move.loss_ci),
            f"{move.probability:.0%}",
        ]
        for name, move in analysis.moves.items()
    ]
    title = f"{analysis.mover} to move, with {analysis.agent} playing on; {analysis.deals:,} deals"
    print_table(title, ["move", f"{MEASURES[measure]} (95%)", "loss (95%)", f"{analysis.agent} plays it"], rows)
    for name, chance in analysis.beliefs.items():
        say(f"Chance of a {name}: {chance:.0%}")


def loss_in_words(review: Review) -> str:
    games = counted(review.games, "game") + f", {review.unfinished:,} unfinished" * bool(review.unfinished)
    games += f", without {review.forfeits:,} in which an agent failed" * bool(review.forfeits)
    loss = amount(review.measure, review.loss, review.loss_ci)
    cost = f"{loss} {units(review.measure)} a game"
    return f"Beside {review.reference}'s, the choices of {review.agent} cost {cost}, over {games}."


def worst_table(review: Review) -> tuple[list[str], list[list[str]]]:
    rows = [
        [str(number), choice.played, choice.instead, choice.kind, amount(review.measure, choice.loss, choice.loss_ci)]
        for number, choice in enumerate(review.worst, 1)
    ]
    return ["", "played", f"{review.reference} prefers", "kind", "loss (95%)"], rows


def print_review(review: Review) -> None:
    rows = [[kind, amount(review.measure, loss, review.by_kind_ci[kind])] for kind, loss in review.by_kind.items()]
    if not rows:
        say(loss_in_words(review))
        return
    print_table(loss_in_words(review), ["kind of choice", "loss a game (95%)"], rows)
    if review.worst:
        print_table("The costliest choices", *worst_table(review))
