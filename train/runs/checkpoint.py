"""Saving a model and bringing it back. The games in play are not kept: a resumed run deals anew."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, NonNegativeInt

from pubzoo.agents.networks.arrays_file import load_arrays, save_arrays
from pubzoo.agents.networks.modules import freeze_layers, load_weights, weights_of
from pubzoo.agents.networks.policy_file import POLICY_FILE, save_policy
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.options import Chance, Settings
from pubzoo.train.config import ALGORITHM, TrainConfig, algorithm_name
from pubzoo.train.parts.schedules import SCHEDULES, Schedules
from pubzoo.train.runs.provenance import Provenance
from pubzoo.train.runs.run_files import CHECKPOINT
from pubzoo.train.runs.stored_policy import Form, forms

CHECKPOINT_FORMAT = 3
Model = Any  # a SelfPlayPPO, which stands above this file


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
    choices_learned_from: NonNegativeInt | None = None
    seconds_in_sums: NonNegativeFloat = 0
    met: list[str] | None = None
    algorithm: str = ALGORITHM
    schedule_position: Chance | None = None  # of them all; in format 1 they followed the budget
    # Since format 3.
    schedule_positions: dict[str, Chance] = Field({})
    form: Form | None = None
    form_is_final: bool = False
    trained: list[str] | None = None  # the parameters that are not frozen


def _optimizer_tensors(model: Model) -> dict[str, torch.Tensor]:
    return {
        f"{kind}/{name}": tensor
        for name, parameter in model.trained_parameters().items()
        for kind, tensor in model.optimizer.state.get(parameter, {}).items()
        if kind != "step"
    }


def save_model(folder: Path, model: Model, command: str) -> None:
    """The checkpoint and the policy. `command` says what made them."""
    model.stored_form()  # any race that is due comes before its result is noted
    header = _Header(
        format=CHECKPOINT_FORMAT,
        game=model.variant.game.id,
        layout=model.variant.layout,
        decisions=model.num_timesteps,
        choices=model.choices,
        updates=model.updates,
        gradient_steps=max((int(state.get("step", 0)) for state in model.optimizer.state.values()), default=0),
        seconds=model.seconds,
        snapshots=len(model.league.snapshots),
        choices_learned_from=model.choices_learned_from,
        seconds_in_sums=model.seconds_in_sums,
        met=model.provenance.names,
        algorithm=algorithm_name(type(model)),
        schedule_positions=model.schedules.positions,
        form=model.stored.chosen,
        form_is_final=model.stored.is_final,
        trained=list(model.trained_parameters()),
    )
    groups = {"net": weights_of(model.policy), "critic": weights_of(model.critic) if model.critic else {}}
    groups["average"] = model.stored.average
    groups |= {f"snapshot{n}": snapshot for n, snapshot in enumerate(model.league.snapshots)}
    arrays = {f"{group}/{name}": array for group, members in groups.items() for name, array in members.items()}
    arrays |= {name: tensor.cpu().numpy() for name, tensor in _optimizer_tensors(model).items()}
    save_arrays(folder / CHECKPOINT, header.model_dump(exclude={"schedule_position"}), arrays)
    save_stored_policy(folder / POLICY_FILE, model, command)


def save_stored_policy(path: Path, model: Model, command: str) -> None:
    config, form = model.config, model.stored_form()
    save_policy(
        path,
        model.variant,
        model.stored.weights(model.policy, form),
        command=command,
        decisions=model.num_timesteps,
        network=config.network,
        hidden=config.hidden,
        temperature=form.temperature,
        met=model.provenance.names,
        seconds=None if config.steps else round(model.seconds, 1),  # a run by steps is repeatable to the byte
        workers=model.workers,
    )


def load_checkpoint(path: Path, model: Model, stored: TrainConfig) -> None:
    """`stored` is the config that the checkpoint was saved under. The model's may have another budget or schedules."""
    fields, arrays = load_arrays(path, CHECKPOINT_FORMAT)
    header = _Header.check(fields, f"{path} is not a checkpoint")
    if (header.game, header.layout) != (model.variant.game.id, model.variant.layout):
        raise BadInput(f"{path} is for another game or layout than the run's config: {header.game}")
    if header.algorithm not in (ALGORITHM, *map(algorithm_name, type(model).__mro__)):
        raise BadInput(f"{path} was trained by {header.algorithm}; name that class again, as algorithm= or by its load")

    def load(net: torch.nn.Module, prefix: str) -> dict[str, np.ndarray]:
        group = {name.partition("/")[2]: array for name, array in arrays.items() if name.partition("/")[0] == prefix}
        load_weights(net, group, path)
        return weights_of(net)

    if any(name.startswith("average/") for name in arrays):
        model.stored.average = load(model.policy, "average")
    model.league.snapshots = [load(model.policy, f"snapshot{number}") for number in range(header.snapshots)]
    load(model.policy, "net")
    if model.critic:
        load(model.critic, "critic")
    for name, parameter in model.networks().named_parameters() if header.trained else ():
        parameter.requires_grad_(name.removeprefix("policy.") in header.trained)  # type: ignore[operator]
    for name, tensor in _optimizer_tensors(model).items():
        array = arrays.get(name, np.zeros(0))
        if array.shape != tensor.shape or array.dtype != np.float32 or not np.isfinite(array).all():
            raise BadInput(f"{path} has no sound {name}, which the config's {model.config.optimizer} optimizer needs")
        tensor.copy_(torch.tensor(array))
    for state in model.optimizer.state.values():
        state["step"].fill_(header.gradient_steps)
    if model.config.frozen_layers != stored.frozen_layers:
        freeze_layers(model.policy.requires_grad_(True), model.config.frozen_layers)
    model.num_timesteps, model.choices, model.updates = header.decisions, header.choices, header.updates
    model.choices_learned_from = header.choices_learned_from or header.choices  # format 1 learned from every one
    model.seconds, model.seconds_in_sums, model.workers = header.seconds, header.seconds_in_sums, stored.workers or 1
    model.provenance = Provenance(model.policy, None if header.met is None else set(header.met))
    model.stored.chosen = header.form
    model.stored.is_final = header.form_is_final and forms(stored) == forms(model.config)
    spent = stored.spent(header.decisions, header.seconds)
    shared = spent if header.schedule_position is None else header.schedule_position
    model.schedules = Schedules({name: header.schedule_positions.get(name, shared) for name in SCHEDULES}, spent)
    model.schedules.refit(stored, model.config, model.progress)
