"""What each addition of a recipe is worth: the recipe without it, in the same time on one core.

python benchmarks/ablation.py GAME [--config FILE] [--seconds 25] [--seeds 2] [--games 8000]

The policies meet the crowd, and a run of the whole recipe with a seed of its own. No member of a panel plays.
"""

import tempfile
from functools import partial
from pathlib import Path
from statistics import fmean
from typing import Any

import typer

import pubzoo
from pubzoo.benchmarks.pages.markdown import markdown_table
from pubzoo.train.config import resolve
from pubzoo.train.runs.run_files import read_summary
from pubzoo.workers.pool import run_jobs

RIVALS_SEED, FIRST_SEED, DEALS_SEED = 500, 501, 2028
QUICK: dict[str, Any] = {"workers": 1, "checks": 1, "check_games": 2, "final_games": 2}
QUICK |= {"watch": "crowd", "choose_form": False}
WITHOUT: dict[str, dict[str, Any]] = {
    "the crowd": {"opponent_share": 0},
    "`alike_share`": {"alike_share": 0},
    "`averaging`": {"averaging": 0},
    "`temperature`": {"temperature": 1},
    "`keep_share`": {"keep_share": 1},
    "SOAP": {"optimizer": "adam", "learning_rate": (0.002, 0)},
    "`weight_decay`": {"weight_decay": 0},
    "`activity_penalty`": {"activity_penalty": 0},
    "`margin_bonus`": {"margin_bonus": 0},
    "`log_barrier`": {"log_barrier": 0},
    "`entropy_reward`": {"entropy_reward": 0},
    "`value_lambda`": {"value_lambda": None},
    "`gamma`": {"gamma": 1},
}


def train(game: str, folder: Path, seconds: float, seed: int, settings: dict[str, Any]) -> Path:
    out = tempfile.mkdtemp(dir=folder)
    return pubzoo.learn(game, out=out, seconds=seconds, seed=seed, quiet=True, **QUICK | settings)


def measure(game: str, rival: Path, seconds: float, games: int, seed: int, settings: dict[str, Any]) -> list[float]:
    run = train(game, rival.parent, seconds, seed, settings)
    matches = (pubzoo.compare(game, run, other, games, DEALS_SEED, workers=1) for other in ("crowd", rival))
    return [*(match.win_rate for match in matches), read_summary(run)["learner_choices"]]


def _by_seed(rates: tuple[float, ...]) -> str:
    return f"{fmean(rates):.1%} ({', '.join(f'{100 * rate:.1f}' for rate in rates)})"


def main(game: str, config: Path | None = None, seconds: float = 25, seeds: int = 2, games: int = 8000) -> None:
    flags = {"env": game, "seconds": seconds} | QUICK
    recipe = resolve(flags, config)
    rows: dict[str, dict[str, Any]] = {"nothing": {}}
    rows |= {name: own for name, own in WITHOUT.items() if resolve(flags | own, config) != recipe}
    trials = [(FIRST_SEED + number, own | {"config": config}) for own in rows.values() for number in range(seeds)]
    with tempfile.TemporaryDirectory() as folder:
        rival = train(game, Path(folder), seconds, RIVALS_SEED, {"config": config})
        found = dict(run_jobs([partial(measure, game, rival, seconds, games, *trial) for trial in trials], None))
    table = []
    for row, name in enumerate(rows):
        crowd, recipes, choices = zip(*(found[row * seeds + number] for number in range(seeds)), strict=True)
        table.append([name, _by_seed(crowd), _by_seed(recipes), f"{fmean(choices) / 1e6:.1f} M"])
    print(markdown_table(["without", "against the crowd", "against the recipe", "choices"], table))


if __name__ == "__main__":
    typer.run(main)
