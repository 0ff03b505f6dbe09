"""An analysis in words, and the words that reviews share with it."""

from collections.abc import Iterator

from pubzoo.agents.analysis.analyser import Analysis
from pubzoo.agents.analysis.values import PLACE, WIN
from pubzoo.evaluate.stats.intervals import Interval
from pubzoo.evaluate.stats.wording import figure
from pubzoo.terminal import Block, Printable, TitledTable

MARGIN = "margin"
MEASURES = {WIN: "winning chance", PLACE: "reward", MARGIN: "margin", "score": "score"}


def units(measure: str) -> str:
    return f"points of {MEASURES[measure]}"


def amount(measure: str, value: float, interval: Interval | None, unit: str = "") -> str:
    """A chance of winning is in percentage points."""
    return figure(value, interval, "z.1f", 100, unit) if measure == WIN else figure(value, interval, "z.2f")


def listed(names: list[str]) -> str:
    return ", ".join(names if len(set(names)) > 1 else names[:1])


def standing_in(names: list[str]) -> str:
    return f"The crowd stands in for {listed(names)}, whose play cannot be rolled out."


def analysis_blocks(analysis: Analysis, played: str | None = None) -> Iterator[Block]:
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
    against = listed(analysis.against)
    title = f"{analysis.mover} to move, with {analysis.agent} playing on against {against}; {analysis.deals:,} deals"
    columns = ["move", f"{MEASURES[measure]} (95%)", "loss (95%)", f"{analysis.agent} plays it"]
    if analysis.decided:
        columns.append("margin lost (95%)")
        for row, (name, move) in zip(rows, analysis.moves.items(), strict=True):
            row.append("best" if name == analysis.best else amount(MARGIN, move.margin_loss, move.margin_loss_ci))
    yield TitledTable(title, columns, rows)
    if analysis.decided:
        cause = f"the {MEASURES[measure]} cannot tell the best moves apart"
        yield f"The game is decided: {cause}, so the margin ranks them."
    if analysis.crowd_for:
        yield standing_in(analysis.crowd_for)
    for name, chance in analysis.beliefs.items():
        yield f"Chance of a {name}: {chance:.0%}"


class PrintableAnalysis(Printable, Analysis):
    """What `pubzoo.analyse` returns. The analyser's own results stand below these words."""

    def blocks(self) -> Iterator[Block]:
        return analysis_blocks(self)
