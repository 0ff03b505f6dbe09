"""Training methods side by side, at equal CPU time on one thread. It needs a checkout, and the `openspiel` extra.

python benchmarks/methods.py [FOLDER] [--env bullshit] [--recipe-only]

It writes the tables of docs/methods.md. FOLDER keeps every run, and those that it has are not made again.
"""

import contextlib
import pickle
import runpy
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Annotated, Any
from unittest import mock

import cloudpickle
import torch
import typer
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import VecNormalize

import pubzoo
from pubzoo.agents.networks.modules import torch_threads
from pubzoo.benchmarks.pages.markdown import ROOT, updated_table, write_block
from pubzoo.envs.core.files import write_whole
from pubzoo.train.runs.finished_runs import TrainedMethod, read_runs
from pubzoo.train.runs.protocol import EvaluationProtocol
from pubzoo.train.runs.run_files import SUMMARY

CPU_SECONDS, WARM_UP_SECONDS = 40, 0.2
SEEDS = (0, 1, 2)
GAMES = 2000
BLUFF = "blind_mans_bluff"
OPTIONS: dict[str, dict[str, Any]] = {BLUFF: {"players": 2}}
AGAINST = ["casual", "expert", "pretrained:2"]  # each plays the same in every release, so rows can be measured apart


def countdown(seconds: float) -> Iterator[float]:
    """The share of so many CPU seconds that is left, until none is."""
    end = time.process_time() + seconds
    while (left := (end - time.process_time()) / seconds) > 0:
        yield left


class WhileTimeIsLeft(BaseCallback):
    def __init__(self, seconds: float) -> None:
        super().__init__()
        self._countdown, self.left = countdown(seconds), 1.0

    def _on_step(self) -> bool:
        self.left = next(self._countdown, 0)
        return self.left > 0


def maskable_ppo(game: str, seed: int, seconds: float) -> Any:
    """With large batches, scaled rewards and a falling step size, which suit these games better than SB3's defaults."""
    clock = WhileTimeIsLeft(seconds)
    model = MaskablePPO(
        "MlpPolicy",
        VecNormalize(pubzoo.make_sb3(game, tables=256, opponents="crowd", reward="margin"), norm_obs=False),
        n_steps=32,
        batch_size=1024,
        n_epochs=1,
        learning_rate=lambda _: 0.002 * clock.left,
        gamma=0.995,
        gae_lambda=0.9,
        ent_coef=0.01,
        policy_kwargs={"net_arch": [128, 128], "activation_fn": torch.nn.ReLU},
        seed=seed,
        device="cpu",
    )
    return pubzoo.sb3_agent(model.learn(10**12, clock))


def q_lambda(game: str, seed: int, seconds: float) -> Any:
    example = runpy.run_path(str(ROOT / "examples/q_learning.py"))
    tables = pubzoo.make_batch(game, example["TABLES"], seed, agents=[None, *["crowd"] * 3], reward="margin")
    return example["fit"](tables, countdown(seconds), seed)


def nfsp(game: str, seed: int, seconds: float) -> Any:
    train = runpy.run_path(str(ROOT / "examples/openspiel_nfsp.py"))["train"]
    return pubzoo.openspiel_agent(train(countdown(seconds), seed))


@contextlib.contextmanager
def cpu_stopwatch(start: float) -> Iterator[Callable[[], float]]:
    began = time.process_time() - start
    yield lambda: time.process_time() - began


def our_run(config: str | None, game: str, seed: int, work: Path) -> Path:
    """The trainer's `seconds` are by the wall clock, so it is given the CPU's."""
    folder = work / f"{game}-{config or 'recipe'}-seed{seed}"
    settings: dict[str, Any] = {"config": config, "seed": seed, "workers": 1, "checks": 1, "final_games": 100}
    settings |= {"quiet": True, **OPTIONS.get(game, {})}
    if not (folder / SUMMARY).exists():
        with tempfile.TemporaryDirectory() as scratch, mock.patch("pubzoo.train.base.trainer.stopwatch", cpu_stopwatch):
            pubzoo.learn(game, out=scratch, steps=1, **settings)  # compiles, off the clock
            pubzoo.learn(game, out=folder, seconds=CPU_SECONDS, **settings)
    return folder


def trained_outside(train: Callable[[str, int, float], Any], game: str, seed: int, work: Path) -> Any:
    file = work / f"{game}-{train.__name__}-seed{seed}.pickle"
    if not file.exists():
        train(game, seed, WARM_UP_SECONDS)  # imports and compiles, off the clock
        write_whole(file, cloudpickle.dumps(train(game, seed, CPU_SECONDS)))
    return pickle.loads(file.read_bytes())


RECIPE: dict[str, str | None] = {"our recipe": None}
OURS = RECIPE | {"plain PPO": "plain"}
STOCK = {"MaskablePPO": maskable_ppo, "Q(λ)": q_lambda}
CONTESTS = {"four_pints": (OURS, STOCK), "bullshit": (OURS, STOCK), BLUFF: (RECIPE, {"NFSP": nfsp})}


def write_rows(name: str, header: list[str], rows: dict[str, list[str]]) -> None:
    write_block(name, partial(updated_table, header=header, rows=rows, order=[*OURS, *STOCK, "NFSP"]))


def nash_convs(game: str, agents: list[Any]) -> str:
    found = (pubzoo.exploit(game, agent, exact=True, **OPTIONS[game]).as_json()["nash_conv"] for agent in agents)
    return ", ".join(f"{own:.2f}" for own in found)


def contest(game: str, recipe_only: bool, work: Path) -> None:
    ours, outside = CONTESTS[game]
    if recipe_only:
        ours, outside = RECIPE, {}
    runs = {name: [our_run(config, game, seed, work) for seed in SEEDS] for name, config in ours.items()}
    agents = {name: [trained_outside(train, game, seed, work) for seed in SEEDS] for name, train in outside.items()}
    methods = [TrainedMethod.of(name, read_runs(folders)) for name, folders in runs.items()]
    (table,) = EvaluationProtocol(agents, AGAINST, GAMES).measure(methods)
    header, rows = table.table()
    write_rows(f"methods {game}", [*header[:-2]], {row[0]: [*row[1:-2]] for row in rows})
    if game == BLUFF:
        exact = {name: [nash_convs(game, own)] for name, own in (runs | agents).items()}
        write_rows("methods exact", ["method", "NashConv of each seed, in drinks"], exact)


def main(
    work: Annotated[Path, typer.Argument(help="Keeps every run.")] = Path("sweeps/methods"),
    games: Annotated[list[str] | None, typer.Option("--env", help="Only this game; may be repeated.")] = None,
    recipe_only: Annotated[bool, typer.Option(help="Leave the other methods' rows as they are.")] = False,
) -> None:
    for name in set(games or ()) - CONTESTS.keys():
        raise typer.BadParameter(f"{name!r} has no table; choose from: {', '.join(CONTESTS)}")
    with torch_threads(1):
        for game in games or CONTESTS:
            contest(game, recipe_only, work)


if __name__ == "__main__":
    typer.run(main)
