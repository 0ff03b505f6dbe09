"""Self-play masked PPO: SB3's MaskablePPO, with our rollouts and a lean network."""

import itertools
import time
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from torch import nn

from pubzoo.agents.loader import Player, baseline
from pubzoo.agents.network import Network
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.records import Floats
from pubzoo.envs.core.rng import derive_seed
from pubzoo.train.config import TrainConfig
from pubzoo.train.optimizers import new_optimizer
from pubzoo.train.rollout import Rollout
from pubzoo.train.seating import League, training_room

ILLEGAL_LOGIT = -50.0  # far enough to vanish, near enough that exp() gives no slow denormal numbers
SNAPSHOT = "snapshot"
LOSSES = ("policy_loss", "value_loss", "entropy")


class LeanPolicy(nn.Module):
    """The torch twin of `Network`. It builds no distribution objects, which would cost more than the game."""

    def __init__(self, widths: list[int], seed: int) -> None:
        super().__init__()
        generator = torch.Generator().manual_seed(seed)
        for depth, (inputs, outputs) in enumerate(itertools.pairwise(widths)):
            gain = 0.01 if depth == len(widths) - 2 else 2**0.5  # start near uniform play
            weight = nn.init.orthogonal_(torch.empty(outputs, inputs), gain, generator)  # type: ignore[arg-type]
            self.register_parameter(f"weight{depth}", nn.Parameter(weight))
            self.register_parameter(f"bias{depth}", nn.Parameter(torch.zeros(outputs)))
        self._layers = len(widths) - 1

    def forward(self, flow: torch.Tensor) -> torch.Tensor:
        for depth in range(self._layers):
            weight, bias = getattr(self, f"weight{depth}"), getattr(self, f"bias{depth}")
            flow = nn.functional.linear(flow.relu_() if depth else flow, weight, bias)
        return flow


def checked_device(name: str) -> torch.device:
    """SB3 would fall back to the CPU in silence."""
    available = torch.accelerator.current_accelerator(check_available=True)
    valid = ["cpu", "auto"]
    if available:
        valid += [available.type, *(f"{available.type}:{n}" for n in range(torch.accelerator.device_count()))]
    if name not in valid:
        raise BadInput(f"device {name!r} is not available; choose from: {', '.join(valid)}")
    return (available or torch.device("cpu")) if name == "auto" else torch.device(name)


class SelfPlayPPO(MaskablePPO):
    """`num_timesteps` counts every decision at the tables; `choices` only those the learner learns from."""

    def __init__(self, config: TrainConfig, cast: dict[str, Player] | None = None) -> None:
        super().__init__("MlpPolicy", None, device=checked_device(config.device), _init_setup_model=False)  # type: ignore[arg-type]
        self.config, self.variant = config, config.variant()
        self.cast = cast or config.cast()
        self._teacher = None if config.teacher == SNAPSHOT else baseline(config.teacher, self.variant)
        widths = [self.variant.features, *config.hidden, self.variant.actions + 1]
        self.net = LeanPolicy(widths, derive_seed(config.seed, "weights") % 2**63).to(self.device)
        self.optimizer = new_optimizer(config.optimizer, self.net)
        self.league = League(config.league_size)
        self.updates = self.choices = 0
        self.seconds = 0.0

    def take_seats(self) -> None:
        """Deal the tables. A resumed run has a later `updates`, and so gets new deals."""
        seed = derive_seed(self.config.seed, "training", self.updates)
        self.rng = np.random.default_rng(derive_seed(seed, "minibatches"))
        if not self.league.snapshots:
            self.league.add(self.snapshot())
        self.rollout = Rollout(training_room(self.config, self.cast, self.league, seed), self.config.rollout)

    @property
    def progress(self) -> float:
        by_steps = self.num_timesteps / self.config.steps if self.config.steps else 0
        by_time = self.seconds / self.config.seconds if self.config.seconds else 0
        return min(max(by_steps, by_time), 1.0)

    def scheduled(self, schedule: tuple[float, float], span: float = 1) -> float:
        return schedule[0] + (schedule[1] - schedule[0]) * min(self.progress / span, 1)

    @property
    def _imitation(self) -> float:
        return self.scheduled(self.config.imitation, self.config.imitation_span)

    def snapshot(self) -> Network:
        return Network({name: value.detach().cpu().numpy().copy() for name, value in self.net.named_parameters()})

    def run(self, callback: BaseCallback | list[BaseCallback] | None = None) -> None:
        """Train until the budget is spent, or a callback says stop. A callback's step is one update."""
        callback = self._init_callback(callback)  # type: ignore[arg-type]
        started = time.perf_counter() - self.seconds
        callback.on_training_start(locals(), globals())
        while self.progress < 1:
            callback.on_rollout_start()
            self.play()
            callback.on_rollout_end()
            self.train()
            self.seconds = time.perf_counter() - started
            if not callback.on_step():
                break
        self.seconds = time.perf_counter() - started
        callback.on_training_end()

    def _evaluate(self, observations: Floats) -> Floats:
        with torch.inference_mode():
            return self.net(torch.from_numpy(observations).to(self.device)).cpu().numpy()

    def play(self) -> None:
        config, rollout = self.config, self.rollout
        self.league.rotate(self.rng)
        rollout.collect(self._evaluate, config.reward_scale, self.scheduled(config.margin_bonus))
        rollout.give_credit(config.gamma, config.gae_lambda)
        self.num_timesteps += rollout.room.decisions
        self.choices += int(rollout.usable.sum())
        rollout.room.decisions = 0
        for habit, out_of in rollout.out_of.items():
            if out_of:
                self.logger.record(f"play/{habit}", rollout.times[habit] / out_of)

    def train(self) -> None:
        config, rollout = self.config, self.rollout
        usable = rollout.usable.ravel().nonzero()[0]
        self.updates += 1
        if len(usable) < 2:  # one row has no spread to scale by
            return
        returns, advantages = rollout.advantages + rollout.values, rollout.advantages
        if config.normalize_advantage:
            advantages = (advantages - advantages[rollout.usable].mean()) / (advantages[rollout.usable].std() + 1e-8)
        arrays: tuple[np.ndarray, ...] = (
            rollout.observations,
            rollout.masks,
            rollout.actions,
            rollout.chances,
            advantages,
            returns,
        )
        if self._imitation:
            arrays += (self._teachers_choices(),)
        columns = [torch.from_numpy(array).flatten(0, 1).to(self.device) for array in arrays]
        self.optimizer.param_groups[0]["lr"] = self.scheduled(config.learning_rate)
        losses = []
        for _ in range(config.epochs):
            shuffled = torch.from_numpy(self.rng.permutation(usable)).to(self.device)
            for rows in shuffled.tensor_split(max(len(usable) // config.minibatch, 1)):
                losses.append(self._descend(*(column.index_select(0, rows) for column in columns)))
        for name, loss in zip(LOSSES, torch.stack(losses).mean(0).tolist(), strict=True):
            self.logger.record(f"train/{name}", loss)
        if (config.league_share or not self._teacher) and self.updates % config.snapshot_every == 0:
            self.league.add(self.snapshot())

    def _teachers_choices(self) -> Floats:
        rollout, teacher, noise = self.rollout, self._teacher or self.league.snapshots[-1], self.config.teacher_noise
        chances = np.zeros(rollout.masks.shape, np.float32)
        for step, usable in enumerate(rollout.usable):
            masks = rollout.masks[step, usable]
            chances[step, usable] = (1 - noise) * teacher.probabilities(rollout.observations[step, usable], masks)
            if noise:
                chances[step, usable] += noise * masks / masks.sum(1, keepdims=True)
        return chances

    def _descend(self, *minibatch: Any) -> torch.Tensor:
        """One gradient step on PPO's clipped objective."""
        observations, masks, actions, old_chances, advantages, returns, *taught = minibatch
        config = self.config
        logits, values = self.net(observations).split([self.variant.actions, 1], 1)
        legal = masks.float()
        log_chances = (logits * legal + (1 - legal) * ILLEGAL_LOGIT).log_softmax(1)
        ratio = log_chances.gather(1, actions[:, None])[:, 0].exp() / old_chances
        clipped = ratio.clamp(1 - config.clip_range, 1 + config.clip_range)
        policy_loss = -torch.minimum(ratio * advantages, clipped * advantages).mean()
        value_loss = nn.functional.mse_loss(values[:, 0], returns)
        entropy = -(log_chances.exp() * log_chances).sum() / len(actions)
        loss = policy_loss + config.value_weight * value_loss - self.scheduled(config.entropy) * entropy
        if taught:
            loss = loss - self._imitation * (taught[0] * log_chances).sum() / len(actions)
        self.optimizer.zero_grad()
        loss.backward()
        nn.utils.clip_grad_norm_(self.net.parameters(), config.max_grad_norm, foreach=True)
        self.optimizer.step()
        return torch.stack([policy_loss, value_loss, entropy]).detach()
