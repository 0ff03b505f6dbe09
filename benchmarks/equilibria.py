"""Exact NashConv against CPU time, for four methods in two-player Blind Man's Bluff with matched folds.

python benchmarks/equilibria.py [FOLDER]

It needs a checkout and the `openspiel` extra, and writes a table and a plot of docs/methods.md. FOLDER keeps each
run's curve, and those that it has are not made again.
"""

import functools
import runpy
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from pathlib import Path
from typing import Any
from unittest import mock

import numpy as np

import pubzoo
from pubzoo.agents.loader import find_player
from pubzoo.agents.networks.modules import torch_threads
from pubzoo.agents.search.game_tree import GameTree
from pubzoo.benchmarks.methods import BLUFF, SEEDS, countdown, cpu_stopwatch
from pubzoo.benchmarks.pages.markdown import DOCS, ROOT, markdown_table, write_block
from pubzoo.envs.core.files import read_json, write_json, write_whole
from pubzoo.envs.core.records import Doubles
from pubzoo.envs.variant import Variant
from pubzoo.evaluate.exact import exploit_exactly, tabulate
from pubzoo.evaluate.reports import plots
from pubzoo.train.runs.run_files import NASH_CONV, read_progress

OPTIONS: dict[str, Any] = {"players": 2, "fold_cost": "matched"}
CPU_SECONDS, WARM_UP_SECONDS, CHECKS = 45, 0.1, 5
PLOT = "images/nash_conv.png"

Curve = Iterator[tuple[float, float]]  # CPU seconds of training, and the NashConv then


def ours(preset: str, seed: int, seconds: float, folder: Path) -> Curve:
    unwatched: dict[str, Any] = {"checks": 2 * CHECKS, "check_games": 2, "final_games": 2}
    with mock.patch("pubzoo.train.base.trainer.stopwatch", cpu_stopwatch):
        pubzoo.learn(
            BLUFF, config=preset, out=folder, seed=seed, seconds=seconds, workers=1, quiet=True, **unwatched, **OPTIONS
        )
    return ((row["time/seconds"], row[NASH_CONV]) for row in read_progress(folder) if NASH_CONV in row)


def mixed(tree: GameTree, weights: Mapping[Any, float]) -> Doubles:
    """The one policy that plays as drawing an agent for each game does, by Kuhn's theorem."""
    reached = np.zeros(tree.masks.shape)
    for agent, weight in weights.items():
        policy = tabulate(tree, find_player(agent, tree.variant))
        reached += weight * sum(tree.walk(policy, seat).reach for seat in range(tree.variant.players))
    totals = reached.sum(1, keepdims=True)
    return np.divide(reached, totals, out=tree.uniform(), where=totals > 0)


def psro(seed: int, seconds: float, folder: Path) -> Curve:
    """The round that would pass the budget does not count."""
    tree, spent = GameTree(Variant(BLUFF, OPTIONS)), 0.0
    rounds = runpy.run_path(str(ROOT / "examples/psro.py"))["psro"](folder, seed)
    while True:
        began = time.process_time()
        weights = next(rounds)
        if (spent := spent + time.process_time() - began) > seconds:
            return
        yield spent, sum(tree.gains(mixed(tree, weights)))


def nfsp(seed: int, seconds: float, folder: Path) -> Curve:
    games = runpy.run_path(str(ROOT / "examples/openspiel_nfsp.py"))["self_play"](seed, fold_cost=OPTIONS["fold_cost"])
    variant, policy = Variant(BLUFF, OPTIONS), next(games)
    for check in range(1, CHECKS + 1):
        for _ in countdown(seconds / CHECKS):
            next(games)
        if seconds > WARM_UP_SECONDS:
            player = find_player(pubzoo.openspiel_agent(policy), variant)
            yield seconds * check / CHECKS, exploit_exactly(variant, player)["nash_conv"]


METHODS: dict[str, Callable[[int, float, Path], Curve]] = {
    "plain PPO": functools.partial(ours, "plain"),
    "MMD": functools.partial(ours, "mmd"),
    "PSRO": psro,
    "NFSP": nfsp,
}


def _run(method: str, seed: int, seconds: float) -> list[tuple[float, float]]:
    with tempfile.TemporaryDirectory() as folder:
        return list(METHODS[method](seed, seconds, Path(folder)))


@functools.cache
def _warm_up(method: str) -> None:
    """Imports and compiles, off the clock."""
    _run(method, 0, WARM_UP_SECONDS)


def curve(method: str, seed: int, work: Path) -> Doubles:
    """[checks, 2]."""
    file = work / f"{method.replace(' ', '-')}-seed{seed}.json"
    if not file.exists():
        _warm_up(method)
        write_json(file, _run(method, seed, CPU_SECONDS))
    return np.array(read_json(file))


def plot(curves: Mapping[str, list[Doubles]]) -> bytes:
    axes = plots.new_axes("Two-player Blind Man's Bluff, with matched folds", "CPU seconds", "NashConv, in drinks")
    for number, (method, runs) in enumerate(curves.items()):
        for run in runs:
            axes.plot(*run.T, color=f"C{number}", linewidth=1.2, label=method if run is runs[0] else None)
    plots.log_scale(axes)
    axes.figure.legend(loc="outside lower center", ncols=len(curves), frameon=False)
    return plots.as_png(axes)


def main(work: Path) -> None:
    curves = {method: [curve(method, seed, work) for seed in SEEDS] for method in METHODS}
    ends = {method: [run[-1, 1] for run in runs] for method, runs in curves.items()}
    rows = [[method, f"{np.mean(own):.3f}", ", ".join(f"{end:.3f}" for end in own)] for method, own in ends.items()]
    table = markdown_table(["method", f"NashConv after {CPU_SECONDS} s", "by seed"], rows)
    text = f"{table}\n\n![NashConv against CPU time, with a line for each seed]({PLOT})"
    write_whole(DOCS / PLOT, plot(curves))
    write_block("equilibria", text)


if __name__ == "__main__":
    with torch_threads(1):
        main(Path(sys.argv[1] if sys.argv[1:] else "sweeps/equilibria"))
