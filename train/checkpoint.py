"""Saving a learner and bringing it back. The games in play are not kept: a resumed run deals anew."""

from pathlib import Path

import numpy as np
import torch
from pydantic import NonNegativeFloat, NonNegativeInt

from pubzoo.agents.network import Network, check_layers
from pubzoo.agents.stored import load_arrays, save_arrays
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.options import Settings
from pubzoo.train.learner import SelfPlayPPO

CHECKPOINT_FORMAT = 1
_MOMENTS = ("exp_avg", "exp_avg_sq")


class _Header(Settings):
    format: int
    game: str
    layout: str
    decisions: NonNegativeInt
    choices: NonNegativeInt
    updates: NonNegativeInt
    gradient_steps: NonNegativeInt
    seconds: NonNegativeFloat
    snapshots: NonNegativeInt


def save_checkpoint(path: Path, model: SelfPlayPPO) -> None:
    groups = {"net": model.snapshot().arrays}
    groups |= {f"snapshot{n}": snapshot.arrays for n, snapshot in enumerate(model.league.snapshots)}
    adam = {name: model.optimizer.state.get(value, {}) for name, value in model.net.named_parameters()}
    for moment in _MOMENTS:
        groups[moment] = {
            name: state[moment].cpu().numpy() if state else np.zeros_like(groups["net"][name])
            for name, state in adam.items()
        }
    header = _Header(
        format=CHECKPOINT_FORMAT,
        game=model.variant.game.id,
        layout=model.variant.layout,
        decisions=model.num_timesteps,
        choices=model.choices,
        updates=model.updates,
        gradient_steps=int(adam["bias0"].get("step", 0)),
        seconds=model.seconds,
        snapshots=len(model.league.snapshots),
    )
    arrays = {f"{group}/{name}": array for group, members in groups.items() for name, array in members.items()}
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
        check_layers(members, model.variant, path)
        return members

    model.net.load_state_dict({name: torch.tensor(array) for name, array in group("net").items()})
    moments = {moment: group(moment) for moment in _MOMENTS}
    state = {
        index: {"step": torch.tensor(float(header.gradient_steps))}
        | {moment: torch.tensor(moments[moment][name]) for moment in _MOMENTS}
        for index, name in enumerate(shapes)
    }
    model.optimizer.load_state_dict(model.optimizer.state_dict() | {"state": state})
    for number in range(header.snapshots):
        model.league.add(Network(group(f"snapshot{number}")))
    model.num_timesteps, model.choices = header.decisions, header.choices
    model.updates, model.seconds = header.updates, header.seconds
