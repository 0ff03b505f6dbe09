"""A training run from start to finish: its folder, the training, and the closing table."""

import contextlib
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from stable_baselines3.common.callbacks import BaseCallback, ConvertCallback

from pubzoo.agents.loader import Player, baselines, find_player
from pubzoo.agents.policy_file import POLICY_FILE, read_policy
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.files import write_json
from pubzoo.envs.registry import find_game
from pubzoo.evaluate.compare import evaluation_seed, play_match
from pubzoo.evaluate.wording import print_comparisons
from pubzoo.outputs import check_output
from pubzoo.terminal import say
from pubzoo.train import run_folder, team
from pubzoo.train.callbacks import Checkpoints, Monitor, open_logs
from pubzoo.train.checkpoint import load_checkpoint, save_learner
from pubzoo.train.config import TrainConfig, check_resumable, follows_another, resolve, resumed
from pubzoo.train.keywords import read_keywords
from pubzoo.train.machine import torch_threads
from pubzoo.train.ppo import SelfPlayPPO
from pubzoo.train.report import write_report
from pubzoo.train.run_files import CHECKPOINT, RUN_FORMAT, SUMMARY
from pubzoo.workers.pool import WorkerLost

Folder = str | os.PathLike[str]


class Stopped(KeyboardInterrupt):
    """The run was interrupted, and its checkpoint is saved."""


def learn(
    name: str,
    *,
    out: Folder | None = None,
    resume: Folder | None = None,
    config: Folder | None = None,
    callback: BaseCallback | Sequence[BaseCallback] = (),
    algorithm: type[SelfPlayPPO] = SelfPlayPPO,
    rewind: bool = False,
    quiet: bool = False,
    **settings: Any,
) -> Path:
    """Train a policy, as `pubzoo train` does, and return the run's folder.

    Any setting may be given by name, over the game's recipe and the file `config`: `seconds=60`, `network=Net`,
    `critic="state"`, `opponents=["crowd", my_policy]`, `options={"players": 3}`. `algorithm` may be a subclass of
    `SelfPlayPPO`. With `resume`, that run goes on; name your own network and agents again.
    """
    listed = callback if isinstance(callback, Sequence) else [callback] * bool(callback)
    callbacks = [one if isinstance(one, BaseCallback) else ConvertCallback(one) for one in listed]
    find_game(name)  # a user's own game, before any stored file names it
    stored = run_folder.read_config(Path(resume)) if resume and not follows_another() else None
    given = read_keywords(name, settings, stored.variant() if stored else None)
    extras = {"callbacks": callbacks, "cast": given.agents, "network": given.network, "algorithm": algorithm}
    if resume is None:
        resolved = resolve(given.flags, Path(config) if config else None)
        return train(resolved, Path(out) if out else None, "pubzoo.learn", quiet, **extras)  # type: ignore[arg-type]
    if config or (out and Path(out).resolve() != Path(resume).resolve()):
        raise BadInput("a resumed run goes on in its own folder with its own config; leave out `out` and `config`")
    if stored:
        check_resumable(stored, given.flags)
    return _resume(Path(resume), given.flags, quiet, rewind=rewind, **extras)  # type: ignore[arg-type]


def train(
    config: TrainConfig,
    out: Path | None = None,
    command: str = "",
    quiet: bool = False,
    callbacks: Sequence[BaseCallback] = (),
    cast: dict[str, Player] | None = None,
    network: Any = None,
    algorithm: type[SelfPlayPPO] = SelfPlayPPO,
) -> Path:
    """Start a run, and return its folder. `command` is stored in the policy, and `cast` holds agents by name."""
    if follows_another():
        team.follow()
        return Path(out or "runs")
    check_output(out or "runs", folder=True)
    if out:
        run_folder.check_unused(Path(out))
    model = algorithm.from_config(config, cast, network)
    model.agent(config.watch)
    with contextlib.ExitStack() as holding:
        with model.seated():  # all that can be refused is, before a folder is made
            folder = Path(out or run_folder.new_folder(find_game(config.env).name))
            holding.enter_context(run_folder.held(folder))
            run_folder.check_unused(folder)
            _run(model, folder, command, quiet, callbacks)
        _finish(model, folder, quiet)
    return folder


def resume(
    folder: Path,
    flags: dict[str, Any] | None = None,
    quiet: bool = False,
    *,
    rewind: bool = False,
    callbacks: Sequence[BaseCallback] = (),
    cast: dict[str, Player] | None = None,
    network: Any = None,
    algorithm: type[SelfPlayPPO] = SelfPlayPPO,
) -> Path:
    """Go on from a run's checkpoint. `seconds` and `steps` among the flags set the whole run's budget.

    The schedules go on from where they are. `rewind` puts them where they would be had that budget been the first.
    """
    folder = Path(folder)
    if follows_another():
        team.follow()
        return folder
    given = read_keywords(None, flags or {})
    stored, flags = run_folder.read_config(folder), given.flags
    config = resumed(stored, flags, folder)
    with run_folder.held(folder):
        model = algorithm.from_config(config, cast, network or given.network)
        model.agent(config.watch)
        if (folder / CHECKPOINT).exists() or (folder / POLICY_FILE).exists():  # else it died before any work
            load_checkpoint(folder / CHECKPOINT, model, stored)
        command = read_policy(folder / POLICY_FILE)[0].command if (folder / POLICY_FILE).exists() else ""
        if changes := _changes(stored, config) + " --rewind" * rewind:
            command += f" && pubzoo train --resume RUN{changes}"
        if rewind:
            model.schedule_position = model.progress
        if not quiet:
            _say_what_is_spent(model)
        with model.seated():
            _run(model, folder, command, quiet, callbacks)
        _finish(model, folder, quiet)
    return folder


_resume = resume  # `learn` has an argument of that name


def _changes(stored: TrainConfig, config: TrainConfig) -> str:
    """What a resumed run changed that bears on its policy, as flags."""
    changed = {name: value for name, value in config if value not in (None, getattr(stored, name))}
    budgets = (f" --{name} {changed[name]:.15g}" for name in ("seconds", "steps") if name in changed)
    pairs = (f" --hyper {n}={changed[n][0]},{changed[n][1]}" for n in ("learning_rate", "entropy") if n in changed)
    return "".join((*budgets, *pairs))


def _say_what_is_spent(model: SelfPlayPPO) -> None:
    rate = model.scheduled(model.learning_rate)
    if model.progress == 1:
        spent = f"{model.seconds:.0f} s and {model.num_timesteps:,} decisions"
        say(f"The run has spent its budget, with {spent}; a larger --seconds or --steps trains on.")
    elif model.has_run_down:
        say(
            f"The learning rate has run down to {rate:.1g}, so the policy will barely change. "
            "--hyper learning_rate=RATE sets a new one, and --rewind winds back every schedule."
        )


def _run(model: SelfPlayPPO, folder: Path, command: str, quiet: bool, callbacks: Sequence[BaseCallback]) -> None:
    def save() -> None:
        save_learner(folder, model, command)

    run_folder.write_config(folder, model.config)
    if not quiet:
        say(f"Training {model.variant.game.id} in {folder}" + f", with {model.workers} workers" * (model.workers > 1))
    monitor = Monitor(quiet)
    with (
        contextlib.closing(open_logs(folder, model.num_timesteps)) as logger,
        monitor.bar,
        Checkpoints(save) as checkpoints,
    ):
        model.set_logger(logger)
        try:
            model.run_with([monitor, *callbacks, checkpoints])
        except WorkerLost:
            save()
            if not checkpoints.stopped:
                raise
    if checkpoints.stopped:
        raise Stopped(f"stopped and saved; go on with --resume {folder}")


def _finish(model: SelfPlayPPO, folder: Path, quiet: bool) -> None:
    config, variant = model.config, model.variant
    speed = model.num_timesteps / model.seconds
    if not quiet:
        say(f"{model.num_timesteps:,} decisions in {model.seconds:.0f} s, {speed:,.0f} a second. Evaluating…")
    policy, seed = Player("policy", model.as_policy()), evaluation_seed(config.seed)
    with torch_threads(config.threads):
        results = [
            play_match(variant, policy, find_player(name, variant), config.final_games, seed)
            for name in baselines(variant.game)
        ]
    summary = {
        "format": RUN_FORMAT,
        "game": variant.game.id,
        "seed": config.seed,
        "watch": config.watch,
        "workers": model.workers,
        "decisions": model.num_timesteps,
        "learner_choices": model.choices,
        "choices_learned_from": model.choices_learned_from,
        "train_seconds": model.seconds,
        "communication_seconds": model.seconds_in_sums,
        "decisions_per_second": speed,
        "results": [result.as_json() for result in results],
    }
    write_json(folder / SUMMARY, summary)
    if not quiet:
        report = write_report([folder], folder, network=model.network_source)
        print_comparisons(results)
        say(f"Report: {report}")
