"""Methods side by side. A method makes one agent for each seed, and is judged by their mean."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from pubzoo.envs.variant import Variant
from pubzoo.evaluate.compare import Comparison
from pubzoo.evaluate.stats.intervals import Interval, within
from pubzoo.evaluate.stats.wording import COUNTS, MEASURES, NOT_SCORED, in_words
from pubzoo.terminal import Table, print_table, say

Figure = tuple[float, Interval | None]
_UPPER_TAIL = 0.975
_PAID = {"win": "win_rate", "margin": "margin", "score": "reward"}  # the figure that each kind of reward pays
_NAMES = MEASURES | {"reward": "score"}
_PAID_COLUMNS = ("value", "low", "high")
_COLUMNS = {"win_rate": ("win_rate", "win_low", "win_high"), "margin": ("margin", "margin_low", "margin_high")}


def mean_over_seeds(figures: Sequence[Figure]) -> Figure:
    """The mean of independent seeds' figures, with Student's 95% interval. One seed keeps its own, over games.

    A few seeds can agree by chance, so their variance is taken to be at least what the games' luck alone gives.
    Where a seed has too few games to tell that, there is no interval.
    """
    if len(figures) == 1:
        return figures[0]
    values = np.array([value for value, _ in figures])
    widths = [interval[1] - interval[0] for _, interval in figures if interval]
    mean = float(values.mean())
    if len(widths) < len(values):
        return mean, None
    luck = np.mean(np.square(np.array(widths) / (2 * special.ndtri(_UPPER_TAIL))))
    error = math.sqrt(max(values.var(ddof=1), luck) / len(values))
    half = float(special.stdtrit(len(values) - 1, _UPPER_TAIL) * error)
    return mean, (mean - half, mean + half)


@dataclass(frozen=True)
class Method:
    name: str
    variant: Variant
    seeds: Sequence[dict[str, Comparison]]  # each agent's results, by opponent
    met: frozenset[str]  # the opponents that it is known to have played or imitated in training

    @property
    def measure(self) -> str:
        return _PAID[self.variant.options.reward]

    @property
    def par(self) -> float | None:
        """What an agent gets against its equals. A score has no such figure."""
        return {"win_rate": 1 / self.variant.players, "margin": 0.0}.get(self.measure)

    @property
    def opponents(self) -> list[str]:
        """Those that every seed has played."""
        return [name for name in self.seeds[0] if all(name in results for results in self.seeds)]

    def figure(self, against: str, measure: str) -> Figure:
        mean, interval = mean_over_seeds([results[against].result(measure) for results in self.seeds])
        return mean, within(interval, mean, self._possible(measure))

    def _possible(self, measure: str) -> Interval:
        low, high = self.variant.game.score_range(self.variant.options)
        return {"win_rate": (0, 1), "margin": (low - high, high - low), "reward": (low, high)}[measure]

    def is_scored(self, against: str) -> bool:
        """Not if too many of a language model's moves were random ones."""
        return not any(results[against].unscored for results in self.seeds)

    def count(self, against: str, what: str) -> int:
        return sum(getattr(results[against], what) for results in self.seeds)

    def words(self, against: str, measure: str) -> str:
        figure = in_words(measure, *self.figure(against, measure)) if self.is_scored(against) else NOT_SCORED
        counts = (f"{times:,} {words}" for what, words in COUNTS.items() if (times := self.count(against, what)))
        return ", ".join([figure, *["met"] * (against in self.met), *counts])

    def par_in_words(self) -> str:
        return "" if self.par is None else f"{self.par:.1%}" if self.par else "0"

    def footing(self) -> tuple[str, str]:
        """Par and the number of seeds, in words."""
        return self.par_in_words(), str(len(self.seeds))

    def rows(self) -> list[dict[str, Any]]:
        """For a spreadsheet: a row for each opponent, with what the game pays first, as `value`."""
        rows = []
        for against in self.opponents:
            row: dict[str, Any] = {"against": against, "measure": self.measure}
            for measure, columns in ((self.measure, _PAID_COLUMNS), *_COLUMNS.items()):
                value, interval = self.figure(against, measure) if self.is_scored(against) else (None, None)
                row |= zip(columns, (value, *(interval or (None, None))), strict=True)
            rows.append(row | {"met": against in self.met} | {what: self.count(against, what) for what in COUNTS})
        return rows

    def table(self) -> Table:
        """A row for each opponent, with what the game pays first."""
        other = next(measure for measure in MEASURES if measure != self.measure)
        header = ["against", f"{_NAMES[self.measure]} (95%)", "par", f"{_NAMES[other]} (95%)", "truncated"]
        return header, [
            [
                against,
                self.words(against, self.measure),
                self.par_in_words(),
                self.words(against, other),
                str(self.count(against, "truncated")),
            ]
            for against in self.opponents
        ]


@dataclass(frozen=True)
class SideBySide:
    """Methods for one game, which pays them all in the same measure."""

    methods: Sequence[Method]

    @property
    def measure(self) -> str:
        return self.methods[0].measure

    @property
    def title(self) -> str:
        return f"{self.methods[0].variant.game.title}: {_NAMES[self.measure]}"

    @property
    def opponents(self) -> list[str]:
        return [name for name in self.methods[0].opponents if all(name in method.opponents for method in self.methods)]

    def rows(self) -> list[dict[str, Any]]:
        return [
            {"game": method.variant.game.id, "method": method.name, "seeds": len(method.seeds)} | row
            for method in self.methods
            for row in method.rows()
        ]

    def table(self) -> Table:
        """A row for each method, and a column for each opponent."""
        return ["method", *(f"against {name} (95%)" for name in self.opponents), "par", "seeds"], [
            [method.name, *(method.words(name, self.measure) for name in self.opponents), *method.footing()]
            for method in self.methods
        ]

    def narrow_table(self) -> Table:
        """For a terminal: a row for each opponent and method."""
        return ["against", "method", f"{_NAMES[self.measure]} (95%)", "par", "seeds"], [
            ["" if row else name, method.name, method.words(name, self.measure), *method.footing()]
            for name in self.opponents
            for row, method in enumerate(self.methods)
        ]


def print_methods(tables: Sequence[SideBySide]) -> None:
    for table in tables:
        print_table(table.title, *table.narrow_table())
    if tables:
        say("An interval is over seeds. For one seed, it covers the luck of the games alone.")


def side_by_side(methods: Iterable[Method]) -> list[SideBySide]:
    alike = defaultdict(list)
    for method in methods:
        alike[method.variant.game.id, method.measure].append(method)
    return [SideBySide(group) for group in alike.values()]
