"""The test set's win rate after training on 1, 10, 100 and 1,000 drawn lists: python benchmarks/generalisation.py"""

import itertools
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import numpy as np
import typer

import pubzoo
from pubzoo.agents.networks.fitting import Span
from pubzoo.benchmarks.pages.markdown import DOCS, markdown_table, write_block
from pubzoo.envs.core.files import write_whole
from pubzoo.evaluate.reports.plots import GREY, as_png, new_axes
from pubzoo.workers.pool import run_jobs

COUNTS = (1, 10, 100, 1000)
EVALUATION_SEED = 31


def measure(game: str, count: int, seed: int, steps: int, games: int) -> tuple[float, float]:
    """Win rates on the test set, and on up to as many of the lists that it trained on."""
    lists, test = pubzoo.random_variants(game, count, seed), pubzoo.random_variants(game, 50, "test")
    model = pubzoo.SelfPlayPPO("MlpPolicy", game, variants=lists, seed=seed, steps=steps, workers=1).learn()
    policy: Any = model.as_policy()
    policy.span = Span.of(model.variant)  # a run on one list would otherwise be refused at any other
    play = partial(pubzoo.compare, game, policy, games=games, seed=EVALUATION_SEED, workers=0)
    return play(variants=test).win_rate, play(variants=lists[: len(test)]).win_rate


def plot(rates: np.ndarray, par: float) -> bytes:
    """`rates` is [counts, seeds, 2]."""
    axes = new_axes("Win rate against expert", "lists trained on", "win rate (%)")
    for label, own in zip(("test set", "lists that it trained on"), 100 * np.moveaxis(rates, 2, 0), strict=True):
        (line,) = axes.plot(COUNTS, own.mean(1), marker="o", label=label)
        axes.fill_between(COUNTS, own.min(1), own.max(1), color=line.get_color(), alpha=0.2, linewidth=0)
    axes.axhline(100 * par, color=GREY, linestyle=":", label="par")
    axes.set(xscale="log", xticks=COUNTS, xticklabels=[f"{count:,}" for count in COUNTS], ylim=(0, None))
    return as_png(axes)


def main(
    env: str = "four_pints",
    steps: Annotated[int, typer.Option(help="Each run's decisions.")] = 30_000_000,
    seeds: int = 3,
    games: Annotated[int, typer.Option(help="Games in each measurement.")] = 6000,
    workers: int | None = None,
    docs: Annotated[Path, typer.Option(help="The folder of the page to fill, and of images/.")] = DOCS,
) -> None:
    runs = list(itertools.product(COUNTS, range(seeds)))
    found = dict(run_jobs([partial(measure, env, count, seed, steps, games) for count, seed in runs], workers))
    for failure in (result for result in found.values() if isinstance(result, Exception)):
        raise failure
    rates = np.array([found[number] for number in range(len(runs))]).reshape(len(COUNTS), seeds, 2)
    rows = [
        [f"{count:,}", *(f"{own.mean():.1%} ({100 * own.min():.1f} to {100 * own.max():.1f})" for own in both.T)]
        for count, both in zip(COUNTS, rates, strict=True)
    ]
    method = (
        f"Each run had {steps:,} decisions of the game's recipe, and each measurement {games:,} games against `expert`."
        f" A cell is the mean of {seeds} seeds, with their range. Each seed draws its own lists."
    )
    table = markdown_table(["lists trained on", "on the test set", "on its own lists"], rows)
    write_whole(docs / "images" / f"{env}-generalisation.png", plot(rates, 1 / pubzoo.make(env).variant.players))
    write_block(f"{env} generalisation", f"{table}\n\n{method}", docs)


if __name__ == "__main__":
    typer.run(main)
