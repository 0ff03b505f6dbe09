"""The gauntlet: one agent against every table of its game's fixed panel of opponents."""

if __name__ == "__main__":
    from pubzoo.script import run_command

    run_command("gauntlet")

import math
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pubzoo.agents.loader import AgentSpec, Player, find_player
from pubzoo.agents.panel import Panel
from pubzoo.agents.panel import panel as choose_panel
from pubzoo.agents.provenance import members_met
from pubzoo.arena.clock import MOVE_SECONDS
from pubzoo.arena.room import runs_batched
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.files import write_whole
from pubzoo.envs.core.rng import derive_seed
from pubzoo.envs.variant import Variant
from pubzoo.evaluate.compare import (
    MOST_INVALID,
    RESULT_FORMAT,
    Comparison,
    comparison_table,
    evaluation_seed,
    measure_of,
    raise_or_warn,
    result_in_words,
    summarise_all,
)
from pubzoo.evaluate.matches.match import Match, check_games, games_within_calls
from pubzoo.evaluate.matches.referee import Referee
from pubzoo.evaluate.stats.intervals import Interval, mean_interval, share_interval
from pubzoo.evaluate.stats.wording import MEASURES, NOT_SCORED, in_words
from pubzoo.outputs import check_output
from pubzoo.terminal import Block, Printable, Table, TitledTable

# Games in all, by default. 40,000 put the mean of any win rates within half a point.
BATCHED_GAMES, BOT_GAMES = 40_000, 1000
AND = " + "  # between the members in a mixed cell's name


def check_plot(path: str | os.PathLike[str] | None) -> None:
    if path is not None and Path(path).suffix.lower() != ".png":
        raise BadInput(f"the plot is a PNG picture, so its name must end in .png, not {os.fspath(path)!r:.80}")


@dataclass(frozen=True, repr=False)
class Gauntlet(Printable):
    """`cells` holds a Comparison for each table: a panel member in all the other seats, or several members.

    `mean`, `mean_ci` and `worst` are over the cells. They are win rates, or margins where the reward is not the win.
    `strangers_mean` and `strangers_mean_ci` are over the cells in `strangers`, and None where there are none.
    `met` lists the members that the agent met or was taught by in training, and is None where that is unknown.
    """

    variant: Variant
    agent: str
    panel: Panel
    seed: int
    cells: dict[str, Comparison]
    met: list[str] | None
    stopped: str | None = None  # why it has fewer games than were asked for
    unplayed: tuple[str, ...] = ()  # the cells that it then lacks

    @property
    def measure(self) -> str:
        return measure_of(self.variant)

    @property
    def par(self) -> float:
        return 1 / self.variant.players if self.measure == "win_rate" else 0.0

    @property
    def games(self) -> int:
        """In each cell, at least."""
        return min(cell.games for cell in self.cells.values())

    def _figures(self) -> dict[str, float]:
        return {name: cell.result(self.measure)[0] for name, cell in self.cells.items()}

    def _per_game(self, cells: Iterable[str]) -> np.ndarray:
        column = "win" if self.measure == "win_rate" else "margin"
        return np.array([self.cells[name].per_game[column][: self.games] for name in cells])

    def _interval(self, cells: Iterable[str]) -> Interval | None:
        """Stratified by cell: it covers the luck of the games, and takes the panel as given."""
        return (share_interval if self.measure == "win_rate" else mean_interval)(self._per_game(cells))

    @property
    def mean(self) -> float:
        return float(self._per_game(self.cells).mean(1).mean())

    @property
    def mean_ci(self) -> Interval | None:
        return self._interval(self.cells)

    @property
    def strangers(self) -> list[str]:
        """The cells in which every opponent plays unlike any draw of the crowd."""
        return [name for name in self.cells if set(name.split(AND)) <= set(self.panel.strangers)]

    @property
    def strangers_mean(self) -> float | None:
        return float(self._per_game(self.strangers).mean(1).mean()) if self.strangers else None

    @property
    def strangers_mean_ci(self) -> Interval | None:
        return self._interval(self.strangers) if self.strangers else None

    @property
    def worst(self) -> float:
        return min(self._figures().values())

    @property
    def worst_cell(self) -> str:
        return min(self.cells, key=self._figures().__getitem__)

    @property
    def invalid_replies(self) -> int:
        return sum(cell.invalid_replies for cell in self.cells.values())

    @property
    def forfeits(self) -> int:
        return sum(cell.forfeits for cell in self.cells.values())

    @property
    def unscored(self) -> bool:
        """Whether the mean is not the agent's score: cells are missing, or over a tenth of its moves were random."""
        choices = sum(cell.text_choices for cell in self.cells.values())
        return bool(self.unplayed) or self.invalid_replies > MOST_INVALID * choices

    def title(self) -> str:
        size = f"{self.variant.players} players, {self.games:,} games a cell"
        return f"{self.agent} against the panel {self.panel.name}, {size}"

    def table(self) -> Table:
        """A header, and a row a cell."""
        header, rows = comparison_table(list(self.cells.values()), [self.measure])
        if not self.panel.distances:
            return header, rows
        marks = ["yes" if name in self.strangers else "no" for name in self.cells]
        return [*header, "strangers"], [[*row, mark] for row, mark in zip(rows, marks, strict=True)]

    def _strangers_in_words(self) -> str:
        if (mean := self.strangers_mean) is None:
            return "none, as no cell has only members that were measured to be unlike the crowd"
        figure = NOT_SCORED if self.unscored else in_words(self.measure, mean, self.strangers_mean_ci)
        return f"{figure}, over the {len(self.strangers)} of {len(self.cells)} cells that hold only strangers"

    def conclusions(self) -> list[str]:
        mean = NOT_SCORED if self.unscored else in_words(self.measure, self.mean, self.mean_ci)
        worst = f"{result_in_words(self.cells[self.worst_cell], self.measure)}, against {self.worst_cell}"
        par = f"{self.par:.1%}" if self.measure == "win_rate" else "0"
        met = "unknown, as no policy file says" if self.met is None else ", ".join(self.met) or "none"
        lines = [
            f"Mean {MEASURES[self.measure]}: {mean}; par is {par}",
            f"Strangers' mean: {self._strangers_in_words()}",
            f"Worst: {NOT_SCORED if self.unscored else worst}",
            f"Panel members met in training: {met}",
        ]
        if self.unplayed:
            lines.append(f"Not played: {', '.join(self.unplayed)}")
        if self.panel.left_out:
            lines.append(f"Left out, since they were not trained for these options: {', '.join(self.panel.left_out)}")
        return lines

    def blocks(self) -> list[Block]:
        return [TitledTable(self.title(), *self.table()), *self.conclusions()]

    def plot(self, path: str | os.PathLike[str]) -> None:
        """Write every cell, the mean and par as a PNG picture."""
        from pubzoo.evaluate.reports import plots  # only a plot needs Matplotlib

        check_plot(path)
        check_output(path)
        if self.unscored or any(cell.unscored for cell in self.cells.values()):
            raise BadInput(f"there is no plot of a gauntlet with cells that are {NOT_SCORED}")
        write_whole(path, plots.gauntlets(self.title(), {self.agent: self.as_json()}))

    def as_json(self) -> dict[str, Any]:
        names = (
            "agent",
            "games",
            "seed",
            "measure",
            "par",
            "met",
            "strangers",
            "invalid_replies",
            "forfeits",
            "stopped",
            "unscored",
        )
        figures = ("mean", "mean_ci", "strangers_mean", "strangers_mean_ci", "worst", "worst_cell")
        return {
            "format": RESULT_FORMAT,
            "game": self.variant.game.id,
            "options": self.variant.option_values(),
            "panel": self.panel.name,
            "left_out": list(self.panel.left_out),
            **{name: getattr(self, name) for name in names},
            **{name: None if self.unscored else getattr(self, name) for name in figures},
            "cells": {name: cell.as_json() for name, cell in self.cells.items()},
        }


def _default_games(agent: Player, cells: int, variant: Variant) -> int:
    """A cell's share, rounded up so that the agent has each seat as often."""
    rounds = math.ceil((BATCHED_GAMES if runs_batched([agent]) else BOT_GAMES) / cells / variant.players)
    return games_within_calls(variant, [agent] * cells, rounds * variant.players)


def play_gauntlet(
    variant: Variant,
    agent: AgentSpec,
    games: int | None,
    seed: int,
    workers: int | None,
    referee: Referee,
    version: int | None = None,
) -> Gauntlet:
    chosen, player = choose_panel(variant, version), find_player(agent, variant)
    members = {name: find_player(name, variant) for name in chosen.members}
    tables = {name: [name] * (variant.players - 1) for name in members}
    tables |= {AND.join(names): list(names) for names in chosen.mixed}
    games = _default_games(player, len(tables), variant) if games is None else check_games(games)
    # Each cell has deals of its own, so cells are independent, and every agent gets the same ones.
    matches = [
        Match(variant, player, [members[name] for name in names], games, derive_seed(evaluation_seed(seed), cell))
        for cell, names in tables.items()
    ]
    results = summarise_all(matches, referee.play(matches, workers), referee)
    cells = {cell: results[number] for number, cell in enumerate(tables) if number in results}
    met, unplayed = members_met(player, chosen.members, variant), tuple(cell for cell in tables if cell not in cells)
    return Gauntlet(variant, player.name, chosen, seed, cells, met, referee.why_stopped, unplayed)


def gauntlet(
    name: str,
    agent: AgentSpec,
    games: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    *,
    panel: int | None = None,
    move_seconds: float = MOVE_SECONDS,
    **options: Any,
) -> Gauntlet:
    """Measure `agent` against each table of the game's newest panel, or of that version. `options` are the game's.

    `games` is the number a cell. By default there are 40,000 in all, or 1,000 for an agent that cannot play in batches.
    A language model gets no more than its cap on calls allows. `workers` and `move_seconds` are as for `compare`.
    """
    referee = Referee(move_seconds)
    result = play_gauntlet(Variant(name, options), agent, games, seed, workers, referee, panel)
    raise_or_warn(result, result.cells.values(), referee)
    return result
