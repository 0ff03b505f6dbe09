"""A training run from start to finish: its folder, the training, and the closing table."""

import json
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from stable_baselines3.common.callbacks import BaseCallback, ConvertCallback

from pubzoo.agents.loader import Player, baselines, find_player
from pubzoo.agents.networks.modules import torch_threads
from pubzoo.agents.networks.policy_file import POLICY_FILE, read_policy
from pubzoo.agents.user_bot import find_class, is_bot_name
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.files import write_json
from pubzoo.envs.registry import find_game
from pubzoo.evaluate.compare import comparison_blocks, evaluation_seed, play_match
from pubzoo.outputs import check_output
from pubzoo.terminal import print_blocks, say
from pubzoo.train.base.trainer import Trainer
from pubzoo.train.callbacks.checkpoints import Checkpoints
from pubzoo.train.callbacks.kept_policies import KeepPolicies
from pubzoo.train.callbacks.monitor import Monitor
from pubzoo.train.callbacks.nash_conv import LogNashConv
from pubzoo.train.config import ALGORITHM, TrainConfig, is_secondary_rank
from pubzoo.train.distributed import group
from pubzoo.train.ppo import SelfPlayPPO
from pubzoo.train.runs import run_folder
from pubzoo.train.runs.checkpoint import load_checkpoint
from pubzoo.train.runs.plan import Folder, Given, Plan, make_plan
from pubzoo.train.runs.run_files import CHECKPOINT, RUN_FORMAT, SUMMARY
from pubzoo.train.runs.run_path import RunPath

AFTER_TRAINING = {"temperature", "choose_form", "final_games", "device", "threads"}  # these need no more of it


def learn(
    name: str,
    *,
    out: Folder | None = None,
    resume: Folder | None = None,
    config: Folder | None = None,
    callback: BaseCallback | Sequence[BaseCallback] = (),
    algorithm: type[SelfPlayPPO] | str | None = None,
    rewind: bool = False,
    quiet: bool = False,
    **settings: Any,
) -> RunPath:
    """Train a policy, as `pubzoo train` does, and return the run's folder.

    Any setting may be given by name, over the game's recipe and the file `config`: `seconds=60`, `network=Net`,
    `critic="state"`, `opponents=["crowd", my_policy]`, `opponents={"expert": 0.7, "casual": 0.3}`, `keep_policies=10`,
    `options={"players": 3}`. `config` may also be "plain" or "mmd", and `algorithm` a subclass of `SelfPlayPPO`.
    With `resume`, that run goes on; name your own network and agents again. With `quiet`, nothing is printed and no
    report is drawn; `pubzoo.report` draws it later.
    """
    listed = callback if isinstance(callback, Sequence) else [callback] * bool(callback)
    callbacks = [one if isinstance(one, BaseCallback) else ConvertCallback(one) for one in listed]
    plan = make_plan(name, settings | {"algorithm": algorithm}, config, out, resume, rewind)
    return RunPath(run(plan, "pubzoo.learn", quiet, callbacks) or resume or out or "runs")


def train(
    config: TrainConfig,
    out: Path | None = None,
    command: str = "",
    quiet: bool = False,
    callbacks: Sequence[BaseCallback] = (),
    agents: dict[str, Player] | None = None,
    network: Any = None,
    algorithm: type[SelfPlayPPO] | None = None,
) -> Path:
    """Start a run, and return its folder. `command` is stored in the policy, and `agents` holds agents by name."""
    network = network or (config.network if is_bot_name(config.network) else None)
    given = Given(agents or {}, network, algorithm or (config.algorithm if is_bot_name(config.algorithm) else None))
    plan = None if is_secondary_rank() else Plan(config, given, run_folder.check_unused(Path(out)) if out else None)
    return run(plan, command, quiet, callbacks) or Path(out or "runs")


def resume(
    folder: Path,
    flags: dict[str, Any] | None = None,
    quiet: bool = False,
    *,
    rewind: bool = False,
    callbacks: Sequence[BaseCallback] = (),
    agents: dict[str, Player] | None = None,
    network: Any = None,
    algorithm: type[SelfPlayPPO] | None = None,
) -> Path:
    """Go on from a run's checkpoint. `seconds` and `steps` among the flags set the whole run's budget.

    A larger budget winds the learning rate back to suit it, and `rewind` the other schedules too.
    """
    settings = {"network": network, "algorithm": algorithm} | (flags or {})
    if plan := make_plan(settings.pop("env", None), settings, resume=folder, rewind=rewind):
        plan.given.agents.update(agents or {})
    return run(plan, "", quiet, callbacks) or Path(folder)


def run(plan: Plan | None, command: str, quiet: bool = False, callbacks: Sequence[BaseCallback] = ()) -> Path | None:
    """Every run starts and goes on here. Returns its folder, but not to a secondary rank of `torchrun`."""
    if plan is None:
        group.work_for_main()
        return None
    check_output(plan.folder or "runs", folder=True)
    model = _algorithm(plan)("MlpPolicy", plan)
    for name in (*plan.config.opponents, plan.config.watch):  # all that can be refused is, before a folder is made
        model.agent(name)
    folder = plan.folder or run_folder.new_folder(find_game(plan.config.env).name)
    with run_folder.held(folder):
        if not plan.resumes:
            run_folder.check_unused(folder)
        elif (folder / CHECKPOINT).exists() or (folder / POLICY_FILE).exists():
            command = _restore(model, folder, plan.rewind, quiet)
        else:  # it died before any work
            model.take_first_weights()
        with Checkpoints(folder, command, quiet) as checkpoints, Monitor(quiet) as monitor:
            every = [monitor, LogNashConv(), *callbacks, KeepPolicies(folder, command), checkpoints]
            model.learn(callback=every, reset_num_timesteps=False)
        _finish(model, folder, quiet)
    return folder


def _algorithm(plan: Plan) -> type[SelfPlayPPO]:
    def fits(kind: Any) -> bool:
        return isinstance(kind, type) and issubclass(kind, Trainer)

    named = plan.given.algorithm
    if named in (None, ALGORITHM) and plan.config.algorithm == ALGORITHM:
        return SelfPlayPPO
    if isinstance(named, str) and is_bot_name(named):
        return find_class(named, "algorithm", fits, "that is like SelfPlayPPO").load()
    if not fits(named):
        advice = "name its class with --algorithm FILE.py:Class, or with algorithm=Class in Python"
        raise BadInput(f"the algorithm {plan.config.algorithm} is not built in; {advice}")
    return named


def _restore(model: SelfPlayPPO, folder: Path, rewind: bool, quiet: bool) -> str:
    """Bring the model to its checkpoint. Returns the commands that will have made its policy."""
    stored = run_folder.read_config(folder)
    load_checkpoint(folder / CHECKPOINT, model, stored)
    if rewind:
        model.schedules.rewind()
    before, after = (own.model_dump(mode="json", exclude={"workers", "options"}) for own in (stored, model.config))
    changed = {key: value for key, value in after.items() if value not in (None, before[key])}
    if model.progress == 1:
        spent = f"has spent its budget, with {model.seconds:.0f} s and {model.num_timesteps:,} decisions"
        for key in changed.keys() - AFTER_TRAINING - {"steps", "seconds"}:
            raise BadInput(f"the run {spent}, so {key} would do nothing; raise --steps or --seconds too")
        if not quiet:
            say(f"The run {spent}; a larger --seconds or --steps trains on.")
        if stored.spent(model.num_timesteps, model.seconds) == 1:  # its config must go on saying what made it
            model.change(steps=stored.steps, seconds=stored.seconds)
            changed = {key: value for key, value in changed.items() if key in AFTER_TRAINING}
    changes = "".join(f" --hyper {key}={_as_typed(value)}" for key, value in changed.items())
    changes += " --rewind" * rewind
    command = read_policy(folder)[0].command if (folder / POLICY_FILE).exists() else ""
    return command + f" && pubzoo train --resume RUN{changes}" * bool(changes)


def _as_typed(value: object) -> str:
    if isinstance(value, dict):
        return shlex.quote(json.dumps(value, separators=(",", "=")))
    return str(value).replace(" ", "")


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
        from pubzoo.train.report import write_report  # its libraries would delay the start of every run

        print_blocks(comparison_blocks(results))
        say("Drawing the report…")
        say(f"Report: {write_report([folder], folder, network=model.given.network)}")
