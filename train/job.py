"""A training run from start to finish: its folder, the training, and the closing table."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import threadpoolctl
import torch
from stable_baselines3.common.callbacks import BaseCallback

from pubzoo.agents.loader import Player, baselines, find_player
from pubzoo.agents.network import POLICY_FILE, read_policy, save_policy
from pubzoo.envs.core.files import write_json
from pubzoo.evaluate.comparison import evaluation_seed, play_match
from pubzoo.evaluate.printing import print_comparisons, say
from pubzoo.evaluate.reports.html_report import write_report
from pubzoo.evaluate.run_files import CHECKPOINT, RUN_FORMAT, SUMMARY
from pubzoo.train import run_folder
from pubzoo.train.callbacks import Checkpoints, Monitor, open_logs
from pubzoo.train.checkpoint import load_checkpoint, save_checkpoint
from pubzoo.train.config import TrainConfig, check_runs_no_code, with_flags
from pubzoo.train.learner import SelfPlayPPO


class Stopped(KeyboardInterrupt):
    """The run was interrupted, and its checkpoint is saved."""


@contextlib.contextmanager
def torch_threads(threads: int) -> Iterator[None]:
    """NumPy's idle threads would spin on the cores that torch needs."""
    before = torch.get_num_threads()
    with threadpoolctl.threadpool_limits(1, "blas"):
        torch.set_num_threads(threads)
        try:
            yield
        finally:
            torch.set_num_threads(before)


def train(
    config: TrainConfig,
    out: Path | None = None,
    command: str = "",
    quiet: bool = False,
    callbacks: Sequence[BaseCallback] = (),
    cast: dict[str, Player] | None = None,
) -> Path:
    """Start a run, and return its folder. `command` is stored in the policy, to say what made it."""
    if out:
        run_folder.check_unused(out)
    with torch_threads(config.threads):
        model = SelfPlayPPO(config, cast)  # all that can be refused is, before a folder is made
        model.take_seats()
        folder = out or run_folder.new_folder(model.variant.game.name)
        with run_folder.held(folder):
            run_folder.check_unused(folder)
            _run(model, folder, command, quiet, callbacks)
    return folder


def resume(folder: Path, flags: dict[str, Any] | None = None, quiet: bool = False) -> Path:
    """Go on from a run's checkpoint. `seconds` and `steps` among the flags set the whole run's budget."""
    stored, flags = run_folder.read_config(folder), flags or {}
    check_runs_no_code(stored, flags, folder)
    config = with_flags(stored, {key: value for key, value in flags.items() if key not in ("opponents", "watch")})
    with run_folder.held(folder), torch_threads(config.threads):
        model = SelfPlayPPO(config)
        if (folder / CHECKPOINT).exists() or (folder / POLICY_FILE).exists():  # else it died before any work
            load_checkpoint(folder / CHECKPOINT, model)
        command = read_policy(folder / POLICY_FILE)[0].command if (folder / POLICY_FILE).exists() else ""
        for budget in ("seconds", "steps"):
            if flags.get(budget) not in (None, getattr(stored, budget)):
                command += f" && pubzoo train --resume RUN --{budget} {flags[budget]:.15g}"
        model.take_seats()
        if model.progress == 1 and not quiet:
            spent = f"{model.seconds:.0f} s and {model.num_timesteps:,} decisions"
            say(f"The run has spent its budget, with {spent}; a larger --seconds or --steps trains on.")
        _run(model, folder, command, quiet, ())
    return folder


def _run(
    model: SelfPlayPPO,
    folder: Path,
    command: str,
    quiet: bool,
    callbacks: Sequence[BaseCallback],
) -> None:
    def save() -> None:
        save_checkpoint(folder / CHECKPOINT, model)
        arrays = model.snapshot().arrays
        save_policy(folder / POLICY_FILE, model.variant, arrays, command=command, decisions=model.num_timesteps)

    run_folder.write_config(folder, model.config)
    if not quiet:
        say(f"Training {model.variant.game.id} in {folder}")
    monitor = Monitor(quiet)
    with (
        contextlib.closing(open_logs(folder, model)) as logger,
        monitor.bar,
        Checkpoints(save) as checkpoints,
    ):
        model.set_logger(logger)
        model.run([monitor, *callbacks, checkpoints])
    if checkpoints.stopped:
        raise Stopped(f"stopped and saved; go on with --resume {folder}")
    _finish(model, folder, quiet)


def _finish(model: SelfPlayPPO, folder: Path, quiet: bool) -> None:
    config, variant = model.config, model.variant
    speed = model.num_timesteps / model.seconds
    if not quiet:
        say(f"{model.num_timesteps:,} decisions in {model.seconds:.0f} s, {speed:,.0f} a second. Evaluating…")
    policy, seed = Player("policy", model.snapshot()), evaluation_seed(config.seed)
    results = [
        play_match(variant, policy, find_player(name, variant), config.final_games, seed)
        for name in baselines(variant.game)
    ]
    summary = {
        "format": RUN_FORMAT,
        "game": variant.game.id,
        "seed": config.seed,
        "watch": config.watch,
        "decisions": model.num_timesteps,
        "learner_choices": model.choices,
        "train_seconds": model.seconds,
        "decisions_per_second": speed,
        "results": [result.as_json() for result in results],
    }
    write_json(folder / SUMMARY, summary)
    if not quiet:
        print_comparisons(results)
        say(f"Report: {write_report([folder], folder)}")
