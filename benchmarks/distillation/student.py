"""Distilling a search's targets into a policy. Where it has none, as against the crowd, it rehearses its old play."""

from typing import Annotated

import numpy as np
import torch
from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt
from torch import Tensor
from torch.nn import functional

from pubzoo.agents.loader import Player, find_player
from pubzoo.agents.networks.mlp import Network, sample_actions
from pubzoo.agents.networks.modules import Mlp, load_weights, torch_threads, weights_of
from pubzoo.agents.networks.optimizers import Soap
from pubzoo.benchmarks.distillation.targets import WANDERING, Targets, joined, legal_logits
from pubzoo.envs.core.options import Settings
from pubzoo.envs.core.rng import seeded
from pubzoo.train.config import TrainConfig
from pubzoo.train.parts.distribution import MaskedCategorical, list_legal
from pubzoo.train.parts.mlp_passes import MlpPasses
from pubzoo.train.parts.tables import TrainingTables

SOFTENING = 2.0  # divides the logits, so that a move that is all but ruled out still has a gradient
EARLY_NOISE, LATE_NOISE = 0.4, 2.2  # a target's noise is about the first, plus the second times its lateness


class Course(Settings):
    """The settings' table `[course]`. The rest of the settings are those of `TrainConfig`."""

    games: Annotated[list[PositiveInt], Field(min_length=1)]  # in each round, whose guide is the last round's student
    logit_worth: PositiveFloat  # the gain in value that should raise a logit by 1
    old_share: PositiveFloat  # the choices at training tables that are played as before, for each target
    old_weight: PositiveFloat  # of such a choice, where an early target has about 2
    barrier: NonNegativeFloat  # the weight of a pull towards the guide that lasts where a move has become rare


def _rehearsal(first: Network, config: TrainConfig, count: int) -> Targets:
    """Choices at the config's training tables, with no move tried."""
    actions, sampler, found = config.variant().actions, seeded(config.seed), []
    opponents = [find_player(name, config.variant()) for name in config.opponents]
    tables = TrainingTables(config, opponents, Player("league", first), config.seed, 0, 1)
    for _ in range(count // config.tables + 1):
        outputs = first.outputs(observations := tables.room.observations)
        logits, values = legal_logits(outputs, tables.masks), outputs[:, actions].copy()
        unknown = np.full_like(values, np.nan), np.full_like(logits, np.nan)
        found.append((observations.astype(np.float16), logits, values, *unknown))
        tables.step(slice(None), sample_actions(outputs[:, :actions] / WANDERING, tables.masks, sampler)[0], 0)
        tables.take_habits()  # or the finished games would pile up
    return joined(found)


def _policy_loss(logits: Tensor, batch: Targets, course: Course) -> Tensor:
    """The divergence from a softmax of the wanted logits. It is linear in those, so that their noise averages out."""
    old, late, gains = map(torch.from_numpy, (batch.logits, batch.lateness, batch.gains))
    wanted = torch.where(gains.isnan(), old.nan_to_num(neginf=0), gains / course.logit_worth)
    distribution = MaskedCategorical(logits / SOFTENING, torch.from_numpy(list_legal(old.isfinite().char().numpy())))
    losses = -distribution.mean(wanted) - SOFTENING * distribution.entropy()
    losses = losses + course.barrier * distribution.cross_entropy(old.softmax(1))
    return (losses / (EARLY_NOISE + LATE_NOISE * late).nan_to_num(1 / course.old_weight)).mean()


def distill(first: Network, targets: Targets, config: TrainConfig, course: Course) -> Network:
    """A student that starts as `first`. Its value is kept near the guide's, so that training can go on from it."""
    variant, rng = config.variant(), np.random.default_rng(config.seed)
    targets = joined([targets, _rehearsal(first, config, round(course.old_share * len(targets.gains)))])
    orders = (rng.permutation(len(targets.gains)) for _ in range(config.epochs))
    parts = [np.sort(part) for order in orders for part in np.array_split(order, len(order) // config.minibatch + 1)]
    net = Mlp(variant.features, variant.actions, first.hidden)
    load_weights(net, first.arrays, "the policy to teach")
    passes, optimizer = MlpPasses(net, compiled=True), Soap(list(net.parameters()), config.weight_decay)
    with torch_threads(1):
        for part, rate in zip(parts, np.linspace(*config.learning_rate, len(parts)), strict=True):
            batch = Targets(*(array[part] for array in targets))
            logits, values = passes(observations := torch.from_numpy(batch.observations).float())
            loss = _policy_loss(logits, batch, course)
            loss = loss + config.value_weight * functional.mse_loss(values, torch.from_numpy(batch.values))
            loss = loss + config.activity_penalty * passes.activity(observations).mean()
            optimizer.param_groups[0]["lr"] = rate
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()
    return Network(weights_of(net), config.temperature)
