"""What a policy's stopping in 4 Pints and its calling in Bullshit are each worth alone, and plots of both.

python benchmarks/what_was_learned.py [--four-pints AGENT] [--bullshit AGENT] [--games N] [--out FOLDER]
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import typer

import pubzoo
from pubzoo.agents.baselines.four_pints.charts import STOPPING
from pubzoo.agents.loader import find_player
from pubzoo.agents.policy import Policy, sample
from pubzoo.arena.room import CALLER, Room
from pubzoo.arena.seating import in_every_order
from pubzoo.envs.bullshit import state as bullshit_state
from pubzoo.envs.core.records import Doubles, Floats, Mask
from pubzoo.envs.core.table import NOBODY
from pubzoo.envs.four_pints.state import DRAW
from pubzoo.envs.variant import Variant
from pubzoo.evaluate import behaviour, plots
from pubzoo.evaluate.wording import percent

TABLES_OF = {"honest": "honest", "padding": "padder", "suspicious": "quarter"}
BULLSHIT_PLOTS = {"lies": "Padding a true play", "calls": "Calling a claim in doubt"}
TABLES, STAGES, DECISIONS_A_STAGE = 2000, 10, 25

Swap = Callable[[Any, Doubles, Doubles], Doubles]  # (views, the baseline's probabilities, the policy's)


def swap_stopping(views: Any, own: Doubles, borrowed: Doubles) -> Doubles:
    """Whether to draw is the policy's. What to buy is the baseline's, or the policy's where the baseline would draw."""
    stops = np.where(own[:, [DRAW]] < 1, own, borrowed)
    stops[:, DRAW] = 0
    probs = stops / stops.sum(1, keepdims=True).clip(1e-300) * (1 - borrowed[:, [DRAW]])
    probs[:, DRAW] = borrowed[:, DRAW]
    return probs


def swap_calling(views: Any, own: Doubles, borrowed: Doubles) -> Doubles:
    return np.where(views["asking"][:, None] == 1, borrowed, own)


class Swapped(Policy):
    """A baseline with one kind of decision taken from a policy without memory."""

    def __init__(self, variant: Variant, baseline: str, agent: str, swap: Swap) -> None:
        self._variant, self._swap = variant, swap
        self._policies = [find_player(name, variant).checked(variant) for name in (baseline, agent)]

    def probabilities(self, observations: Floats, masks: Mask) -> Doubles:
        own, borrowed = (checked.probabilities(observations, masks) for checked in self._policies)
        return self._swap(self._variant.views(observations), own, borrowed)


def print_worth(game: str, baseline: str, agent: str, decisions: str, swap: Swap, games: int) -> None:
    """Against three of the baseline, where the baseline itself wins par."""
    swapped = Swapped(Variant(game, {}), baseline, agent, swap)
    results = [pubzoo.compare(game, player, baseline, games) for player in (swapped, agent)]
    print("|", game, "|", baseline, "|", decisions, *(f"| {percent(r.win_rate, r.win_rate_ci)}" for r in results), "|")


def plot_stopping(agent: str) -> bytes:
    variant = Variant("four_pints", {})
    positions = behaviour.sample_positions(variant, [find_player(name, variant) for name in (agent, "rulebook")])
    own, advice = (behaviour.chart_lines(STOPPING, variant, positions, probs) for probs in positions.probs)
    return plots.behaviour(STOPPING, [own], advice, "rulebook")


def lies_and_calls(variant: Variant, agent: str, against: str) -> Doubles:
    """[2, stages]: how often it pads a true play, and calls a claim in doubt, at each stage of a game."""
    owners = in_every_order(np.arange(TABLES), CALLER, [0] * (variant.players - 1))
    room = Room(variant, [find_player(against, variant)], owners, 0)
    checked = find_player(agent, variant).checked(variant, TABLES)
    done, offered = np.zeros((2, 2, STAGES))
    room.deal(room.rows)
    while len(rows := ((room.seats != NOBODY) & (room.tables.steps < STAGES * DECISIONS_A_STAGE)).nonzero()[0]):
        probs = checked.answer(room.observations, room.masks, room.seats, rows)
        views, stages = variant.views(room.observations[rows]), room.tables.steps[rows] // DECISIONS_A_STAGE
        may_pad = (room.masks[rows, bullshit_state.DONE] == 1) & (views["lying"] == 0) & (views["hand"][:, 0] == 0)
        in_doubt = (views["asking"] == 1) & (views["certain_lie"] == 0) & (views["last_play"] == 0)
        chosen = 1 - probs[:, bullshit_state.DONE], probs[:, bullshit_state.CALL]
        for kind, counted in enumerate((may_pad, in_doubt)):
            done[kind] += np.bincount(stages[counted], chosen[kind][counted], STAGES)
            offered[kind] += np.bincount(stages[counted], minlength=STAGES)
        room.play(rows, sample(room.rngs, rows, probs))
    return done / np.where(offered >= behaviour.FEWEST_DECISIONS, offered, np.nan)


def plot_lies_and_calls(agent: str) -> dict[str, bytes]:
    variant, x = Variant("bullshit", {}), (np.arange(STAGES) + 0.5) * DECISIONS_A_STAGE
    found = {f"{kind} (three of {bot})": lies_and_calls(variant, agent, bot) for kind, bot in TABLES_OF.items()}
    pictures = {}
    for number, (name, title) in enumerate(BULLSHIT_PLOTS.items()):
        axes = plots.new_axes(title, "decisions made at the table", "chance", (4.8, 3.4))
        for table, chances in found.items():
            axes.plot(x, chances[number], "o-", markersize=4, label=table)
        axes.set_ylim(bottom=0)
        pictures[f"bullshit-{name}"] = plots.as_png(axes)
    return pictures


def main(
    four_pints: str = "pretrained", bullshit: str = "pretrained", games: int = 20_000, out: Path | None = None
) -> None:
    print(
        "| game | baseline | taken from the policy | win rate with only that | the whole policy |\n" + "|---" * 5 + "|"
    )
    for baseline in ("rulebook", "expert"):
        print_worth("four_pints", baseline, four_pints, "stopping", swap_stopping, games)
    for baseline in ("honest", "expert"):
        print_worth("bullshit", baseline, bullshit, "calling", swap_calling, games)
    if out:
        out.mkdir(parents=True, exist_ok=True)
        for name, png in ({"four_pints-stopping": plot_stopping(four_pints)} | plot_lies_and_calls(bullshit)).items():
            (out / f"{name}.png").write_bytes(png)


if __name__ == "__main__":
    typer.run(main)
