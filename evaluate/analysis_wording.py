"""Analyses and reviews in words."""

from pubzoo.agents.analysis.analyser import Analysis
from pubzoo.agents.analysis.values import PLACE, WIN
from pubzoo.envs.core.scene import counted
from pubzoo.evaluate.choices import Choice
from pubzoo.evaluate.habits import NO_PROMISE
from pubzoo.evaluate.intervals import Interval
from pubzoo.evaluate.review import Review
from pubzoo.terminal import print_table, say

MARGIN = "margin"
HABITS = 5  # that are printed
MEASURES = {WIN: "winning chance", PLACE: "reward", MARGIN: "margin", "score": "score"}


def units(measure: str) -> str:
    return f"points of {MEASURES[measure]}"


def _amount(measure: str, value: float) -> str:
    """A chance of winning is in percentage points."""
    return f"{100 * value:z.1f}" if measure == WIN else f"{value:z.2f}"


def amount(measure: str, value: float, interval: Interval | None, unit: str = "") -> str:
    within = f" ({_amount(measure, interval[0])} to {_amount(measure, interval[1])})" if interval else ""
    return f"{_amount(measure, value)}{unit * (measure == WIN)}{within}"


def _listed(names: list[str]) -> str:
    return ", ".join(names if len(set(names)) > 1 else names[:1])


def _standing_in(names: list[str]) -> str:
    return f"The crowd stands in for {_listed(names)}, whose play cannot be rolled out."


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
    against = _listed(analysis.against)
    title = f"{analysis.mover} to move, with {analysis.agent} playing on against {against}; {analysis.deals:,} deals"
    columns = ["move", f"{MEASURES[measure]} (95%)", "loss (95%)", f"{analysis.agent} plays it"]
    if analysis.decided:
        columns.append("margin lost (95%)")
        for row, (name, move) in zip(rows, analysis.moves.items(), strict=True):
            row.append("best" if name == analysis.best else amount(MARGIN, move.margin_loss, move.margin_loss_ci))
    print_table(title, columns, rows)
    if analysis.decided:
        say(f"The game is decided: the {MEASURES[measure]} cannot tell the best moves apart, so the margin ranks them.")
    if analysis.crowd_for:
        say(_standing_in(analysis.crowd_for))
    for name, chance in analysis.beliefs.items():
        say(f"Chance of a {name}: {chance:.0%}")


def loss_in_words(review: Review) -> str:
    games = counted(review.games, "game") + f", {review.unfinished:,} unfinished" * bool(review.unfinished)
    games += f", without {review.forfeits:,} in which an agent failed" * bool(review.forfeits)
    loss = amount(review.measure, review.loss, review.loss_ci)
    cost = f"{loss} {units(review.measure)} a game"
    beside = f"Beside {review.reference}'s against {_listed(review.against)}"
    words = [f"{beside}, the choices of {review.agent} cost {cost}, over {games}."]
    if review.margin_loss_ci and review.margin_loss_ci[0] > 0:
        margin = amount(MARGIN, review.margin_loss, review.margin_loss_ci)
        words.append(f"Where the game was decided, they gave away {margin} {units(MARGIN)} a game.")
    return " ".join(words + [_standing_in(review.crowd_for)] * bool(review.crowd_for))


def _cost(measure: str, choice: Choice) -> str:
    if choice.decided:
        return f"decided; margin {amount(MARGIN, choice.margin_loss, choice.margin_loss_ci)}"
    return amount(measure, choice.loss, choice.loss_ci)


def worst_table(review: Review) -> tuple[list[str], list[list[str]]]:
    rows = [
        [str(number), choice.played, choice.instead, choice.kind, _cost(review.measure, choice)]
        for number, choice in enumerate(review.worst, 1)
    ]
    return ["", "played", f"{review.reference} prefers", "kind", "loss (95%)"], rows


def print_review(review: Review) -> None:
    rows = [[kind, amount(review.measure, loss, review.by_kind_ci[kind])] for kind, loss in review.by_kind.items()]
    if not rows:
        say(loss_in_words(review))
        return
    print_table(loss_in_words(review), ["kind of choice", "loss a game (95%)"], rows)
    if review.habits:
        rows = [[str(own), amount(review.measure, own.loss, own.loss_ci)] for own in review.habits[:HABITS]]
        print_table(f"The costliest habits. {NO_PROMISE}", ["habit", "loss a game (95%)"], rows)
    if review.worst:
        print_table("The costliest choices", *worst_table(review))
