"""Saving a learner and bringing it back. The games in play are not kept: a resumed run deals anew."""

from pathlib import Path

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, NonNegativeInt

from pubzoo.agents.network import Network, check_layers
from pubzoo.agents.stored import load_arrays, save_arrays
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.options import Settings
from pubzoo.train.learner import SelfPlayPPO

CHECKPOINT_FORMAT = 1


class _Header(Settings):
    format: int
    game: str
    layout: str
    decisions: NonNegativeInt
    choices: NonNegativeInt
    updates: NonNegativeInt
    gradient_steps: int = Field(ge=0, le=10**15)
    seconds: NonNegativeFloat
    snapshots: NonNegativeInt


def _optimizer_tensors(model: SelfPlayPPO) -> dict[str, torch.Tensor]:
    return {
        f"{kind}/{name}": tensor
        for name, parameter in model.net.named_parameters()
        for kind, tensor in model.optimizer.state.get(parameter, {}).items()
        if kind != "step"
    }


def save_checkpoint(path: Path, model: SelfPlayPPO) -> None:
    groups = {"net": model.snapshot().arrays}
    groups |= {f"snapshot{n}": snapshot.arrays for n, snapshot in enumerate(model.league.snapshots)}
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
    )
    arrays = {f"{group}/{name}": array for group, members in groups.items() for name, array in members.items()}
    arrays |= {name: tensor.cpu().numpy() for name, tensor in _optimizer_tensors(model).items()}
    save_arrays(path, header.model_dump(), arrays)


def load_checkpoint(path: Path, model: SelfPlayPPO) -> None:
    stored, arrays = load_arrays(path, CHECKPOINT_FORMAT)
    header = _Header.check(stored, f"{path} is not a checkpoint")
    if (header.game, header.layout) != (model.variant.game.id, model.variant.layout):
        raise BadInput(f"{path} is for another game or layout than the run's config: {header.game}")
    shapes = {name: tuple(value.shape) for name, value in model.net.named_parameters()}

    def group(prefix: str) -> dict[str, np.ndarray]:
        members = {name: arrays.get(f"{prefix}/{name}", np.zeros(0)) for name in shapes}
        if {name: array.shape for name, array in members.items()} != shapes:
            raise BadInput(f"{path} holds other layers than the config's hidden = {model.config.hidden}")
        check_layers(members, model.variant.features, model.variant.actions, path)
        return members

    model.net.load_state_dict({name: torch.tensor(array) for name, array in group("net").items()})
    for name, tensor in _optimizer_tensors(model).items():
        array = arrays.get(name, np.zeros(0))
        if array.shape != tensor.shape or array.dtype != np.float32 or not np.isfinite(array).all():
            raise BadInput(f"{path} has no sound {name}, which the config's {model.config.optimizer} optimizer needs")
        tensor.copy_(torch.tensor(array))
    for state in model.optimizer.state.values():
        state["step"].fill_(header.gradient_steps)
    for number in range(header.snapshots):
        model.league.add(Network(group(f"snapshot{number}")))
    model.num_timesteps, model.choices = header.decisions, header.choices
    model.updates, model.seconds = header.updates, header.seconds
