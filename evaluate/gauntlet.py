"""The gauntlet: one agent against every table of its game's fixed panel of opponents."""

if __name__ == "__main__":
    from pubzoo.script import run_command

    run_command("gauntlet")

import math
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pubzoo.agents.loader import AgentSpec, Player, find_player
from pubzoo.agents.met import members_met
from pubzoo.agents.panel import Panel, panel
from pubzoo.arena.room import runs_batched
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.files import write_whole
from pubzoo.envs.core.rng import derive_seed
from pubzoo.envs.variant import Variant
from pubzoo.evaluate.compare import RESULT_FORMAT, Comparison, evaluation_seed, measure_of, summarise
from pubzoo.evaluate.intervals import Interval, mean_interval, share_interval
from pubzoo.evaluate.matches import Follow, Match, check_games, play_matches, unfollowed
from pubzoo.evaluate.wording import MEASURES, in_words
from pubzoo.outputs import check_output

# Games in all, by default. 40,000 put the mean of any win rates within half a point.
BATCHED_GAMES, SEATED_GAMES = 40_000, 1000


def check_plot(path: str | os.PathLike[str] | None) -> None:
    if path is not None and Path(path).suffix.lower() != ".png":
        raise BadInput(f"the plot is a PNG picture, so its name must end in .png, not {os.fspath(path)!r:.80}")


@dataclass(frozen=True)
class Gauntlet:
    """`cells` holds a Comparison for each table: a panel member in all the other seats, or several members.

    `mean`, `mean_ci` and `worst` are over the cells. They are win rates, or margins where the reward is not the win.
    `met` lists the members that the agent met or was taught by in training, and is None where that is unknown.
    """

    variant: Variant
    agent: str
    panel: Panel
    seed: int
    cells: dict[str, Comparison]
    met: list[str] | None

    @property
    def measure(self) -> str:
        return measure_of(self.variant)

    @property
    def par(self) -> float:
        return 1 / self.variant.players if self.measure == "win_rate" else 0.0

    @property
    def games(self) -> int:
        """In each cell."""
        return next(iter(self.cells.values())).games

    def _figures(self) -> dict[str, float]:
        return {name: cell.result(self.measure)[0] for name, cell in self.cells.items()}

    @property
    def mean(self) -> float:
        return float(np.mean(list(self._figures().values())))

    @property
    def mean_ci(self) -> Interval:
        """Stratified by cell: it covers the luck of the games, and takes the panel as given."""
        column, interval = ("win", share_interval) if self.measure == "win_rate" else ("margin", mean_interval)
        return interval(np.array([cell.per_game[column] for cell in self.cells.values()]))

    @property
    def worst(self) -> float:
        return min(self._figures().values())

    @property
    def worst_cell(self) -> str:
        return min(self.cells, key=self._figures().__getitem__)

    @property
    def invalid_replies(self) -> int:
        return sum(cell.invalid_replies for cell in self.cells.values())

    def title(self) -> str:
        size = f"{self.variant.players} players, {self.games:,} games a cell"
        return f"{self.agent} against the panel {self.panel.name}, {size}"

    def table(self) -> tuple[list[str], list[list[str]]]:
        """A header, and a row a cell."""
        rows = [
            [name, in_words(self.measure, *cell.result(self.measure)), str(cell.truncated)]
            for name, cell in self.cells.items()
        ]
        return ["against", f"{MEASURES[self.measure]} (95%)", "truncated"], rows

    def conclusions(self) -> list[str]:
        worst = in_words(self.measure, *self.cells[self.worst_cell].result(self.measure))
        par = f"{self.par:.1%}" if self.measure == "win_rate" else "0"
        met = "unknown, as no policy file says" if self.met is None else ", ".join(self.met) or "none"
        lines = [
            f"Mean {MEASURES[self.measure]}: {in_words(self.measure, self.mean, self.mean_ci)}; par is {par}",
            f"Worst: {worst}, against {self.worst_cell}",
            f"Panel members met in training: {met}",
        ]
        if self.panel.left_out:
            lines.append(f"Left out, since they were not trained for these options: {', '.join(self.panel.left_out)}")
        return lines

    def plot(self, path: str | os.PathLike[str]) -> None:
        """Write every cell, the mean and par as a PNG picture."""
        from pubzoo.evaluate import plots  # only a plot needs Matplotlib

        check_plot(path)
        check_output(path)
        write_whole(path, plots.gauntlets(self.title(), {self.agent: self.as_json()}))

    def as_json(self) -> dict[str, Any]:
        names = ("agent", "games", "seed", "measure", "par")
        results = ("mean", "mean_ci", "worst", "worst_cell", "met", "invalid_replies")
        return {
            "format": RESULT_FORMAT,
            "game": self.variant.game.id,
            "options": self.variant.option_values(),
            "panel": self.panel.name,
            "left_out": list(self.panel.left_out),
            **{name: getattr(self, name) for name in (*names, *results)},
            "cells": {name: cell.as_json() for name, cell in self.cells.items()},
        }


def _default_games(agent: Player, cells: int, seats: int) -> int:
    """A cell's share, rounded up so that the agent has each seat as often."""
    return seats * math.ceil((BATCHED_GAMES if runs_batched([agent]) else SEATED_GAMES) / cells / seats)


def play_gauntlet(
    variant: Variant,
    agent: AgentSpec,
    games: int | None,
    seed: int,
    workers: int | None,
    follow: Follow = unfollowed,
) -> Gauntlet:
    chosen, player = panel(variant), find_player(agent, variant)
    members = {name: find_player(name, variant) for name in chosen.members}
    tables = {name: [name] * (variant.players - 1) for name in members}
    tables |= {" + ".join(names): list(names) for names in chosen.mixed}
    games = _default_games(player, len(tables), variant.players) if games is None else check_games(games)
    # Each cell has deals of its own, so cells are independent, and every agent gets the same ones.
    matches = [
        Match(variant, player, [members[name] for name in names], games, derive_seed(evaluation_seed(seed), cell))
        for cell, names in tables.items()
    ]
    outcomes = play_matches(matches, workers, follow)
    cells = dict(zip(tables, map(summarise, matches, outcomes), strict=True))
    return Gauntlet(variant, player.name, chosen, seed, cells, members_met(player, chosen.members, variant))


def gauntlet(
    name: str, agent: AgentSpec, games: int | None = None, seed: int = 0, workers: int | None = None, **options: Any
) -> Gauntlet:
    """Measure `agent` against each table of the game's panel. `options` are the game's.

    `games` is the number a cell. By default there are 40,000 in all, or 1,000 for an agent that cannot play in batches.
    `workers` is as for `compare`.
    """
    return play_gauntlet(Variant(name, options), agent, games, seed, workers)
