"""Saving a learner and bringing it back. The games in play are not kept: a resumed run deals anew."""

from pathlib import Path

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, NonNegativeInt

from pubzoo.agents.policy_file import POLICY_FILE, save_policy
from pubzoo.agents.stored import load_arrays, save_arrays
from pubzoo.agents.torch_networks import load_weights, weights_of
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.options import Chance, Settings
from pubzoo.train.base import Learner
from pubzoo.train.config import TrainConfig
from pubzoo.train.run_files import CHECKPOINT

CHECKPOINT_FORMAT = 2


class _Header(Settings):
    format: int
    game: str
    layout: str
    decisions: NonNegativeInt
    choices: NonNegativeInt
    updates: NonNegativeInt
    gradient_steps: int = Field(ge=0, le=10**15)
    seconds: NonNegativeFloat
    snapshots: int = Field(ge=0, le=100)
    # Since format 2.
    schedule_position: Chance | None = None
    choices_learned_from: NonNegativeInt | None = None
    seconds_in_sums: NonNegativeFloat = 0
    met: list[str] | None = None
    algorithm: str = "SelfPlayPPO"


def _optimizer_tensors(model: Learner) -> dict[str, torch.Tensor]:
    return {
        f"{kind}/{name}": tensor
        for name, parameter in model.trained_parameters().items()
        for kind, tensor in model.optimizer.state.get(parameter, {}).items()
        if kind != "step"
    }


def _met(model: Learner) -> list[str] | None:
    return None if model.met is None else sorted(model.met)


def save_checkpoint(path: Path, model: Learner) -> None:
    groups = {"net": weights_of(model.policy), "critic": weights_of(model.critic) if model.critic else {}}
    groups["average"] = model.average
    groups |= {f"snapshot{n}": snapshot for n, snapshot in enumerate(model.league.snapshots)}
    header = _Header(
        format=CHECKPOINT_FORMAT,
        game=model.variant.game.id,
        layout=model.variant.layout,
        decisions=model.num_timesteps,
        choices=model.choices,
        updates=model.updates,
        gradient_steps=int(next(iter(model.optimizer.state.values()))["step"]),
        seconds=model.seconds,
        snapshots=len(model.league.snapshots),
        schedule_position=model.schedule_position,
        choices_learned_from=model.choices_learned_from,
        seconds_in_sums=model.seconds_in_sums,
        met=_met(model),
        algorithm=type(model).__name__,
    )
    arrays = {f"{group}/{name}": array for group, members in groups.items() for name, array in members.items()}
    arrays |= {name: tensor.cpu().numpy() for name, tensor in _optimizer_tensors(model).items()}
    save_arrays(path, header.model_dump(), arrays)


def save_learner(folder: Path, model: Learner, command: str) -> None:
    """The checkpoint and the policy. `command` says what made them."""
    config = model.config
    save_checkpoint(folder / CHECKPOINT, model)
    save_policy(
        folder / POLICY_FILE,
        model.variant,
        model.played_weights(),
        command=command,
        decisions=model.num_timesteps,
        network=config.network,
        hidden=config.hidden,
        temperature=config.temperature,
        met=_met(model),
        seconds=None if config.steps else round(model.seconds, 1),  # a run by steps is repeatable to the byte
        workers=max(model.workers, 1),
    )


def load_checkpoint(path: Path, model: Learner, stored: TrainConfig | None = None) -> None:
    """`stored` is the config that the checkpoint was saved under, if the model's has another budget."""
    fields, arrays = load_arrays(path, CHECKPOINT_FORMAT)
    header = _Header.check(fields, f"{path} is not a checkpoint")
    if (header.game, header.layout) != (model.variant.game.id, model.variant.layout):
        raise BadInput(f"{path} is for another game or layout than the run's config: {header.game}")
    if header.algorithm not in (kind.__name__ for kind in type(model).__mro__):
        raise BadInput(f"{path} was trained by {header.algorithm}; name that class again, as algorithm= or by its load")

    def group(prefix: str) -> dict[str, np.ndarray]:
        return {name.partition("/")[2]: array for name, array in arrays.items() if name.partition("/")[0] == prefix}

    if group("average"):
        load_weights(model.policy, group("average"), path)
        model.average = weights_of(model.policy)
    for name in (*(f"snapshot{number}" for number in range(header.snapshots)), "net"):
        load_weights(model.policy, group(name), path)
        if name != "net":
            model.league.add(model.policy)
    if model.critic:
        load_weights(model.critic, group("critic"), path)
    for name, tensor in _optimizer_tensors(model).items():
        array = arrays.get(name, np.zeros(0))
        if array.shape != tensor.shape or array.dtype != np.float32 or not np.isfinite(array).all():
            raise BadInput(f"{path} has no sound {name}, which the config's {model.config.optimizer} optimizer needs")
        tensor.copy_(torch.tensor(array))
    for state in model.optimizer.state.values():
        state["step"].fill_(header.gradient_steps)
    model.num_timesteps, model.choices, model.updates = header.decisions, header.choices, header.updates
    model.seconds, model.seconds_in_sums = header.seconds, header.seconds_in_sums
    model.met = None if header.met is None else set(header.met)
    if header.schedule_position is None or header.choices_learned_from is None:
        # In format 1 the schedules followed the budget, and every choice was learned from.
        model.schedule_position = (stored or model.config).spent(header.decisions, header.seconds)
        model.choices_learned_from = header.choices
    else:
        model.schedule_position, model.choices_learned_from = header.schedule_position, header.choices_learned_from
