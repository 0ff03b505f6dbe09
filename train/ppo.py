"""Self-play PPO with action masks: one network plays every seat, and learns from all of them.

    python train/ppo.py --env four_pints        # the same as `pubzoo train`; see --help

`act` samples an action, and `tables.step` hands it to the game's `step` through arena/room.py. The choice waits in the
buffer, gets its advantage in `train`, and its gradient from `losses`.

The settings are in config.py, and each game's recipe in configs/. A copy of this file runs too.
"""

if __name__ == "__main__":  # before the imports, so that a mistyped flag need not wait for torch
    try:
        from pubzoo.script import run_trainer
    except ModuleNotFoundError as missing:
        raise SystemExit(f"{missing}: run `pip install -e .` in the checkout first") from None
    run_trainer(__file__)

from functools import cached_property
from typing import Any

import numpy as np
import torch
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.utils import explained_variance
from torch import Tensor, nn

from pubzoo.agents.loader import Player
from pubzoo.agents.mlp import sample_actions
from pubzoo.agents.optimizers import flat_gradient, new_optimizer
from pubzoo.agents.policy import Policy
from pubzoo.agents.torch_networks import Critic, Mlp, memory_size, new_network, torch_threads
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.rng import derive_seed, seeded
from pubzoo.envs.core.table import NOBODY
from pubzoo.train.base.sb3 import Sb3Interface
from pubzoo.train.buffer import Minibatch, RolloutBuffer
from pubzoo.train.distributed.group import Team
from pubzoo.train.distributed.resources import check_memory, find_device, stopwatch, torch_seeded
from pubzoo.train.parts.distribution import MaskedCategorical
from pubzoo.train.parts.league import League
from pubzoo.train.parts.mlp_passes import MlpPasses
from pubzoo.train.parts.network_check import refresh_statistics, try_network
from pubzoo.train.parts.tables import Rows, TrainingTables
from pubzoo.train.runs.stored_policy import StoredPolicy

DIVERGED = "training diverged; lower the learning_rate, and go on from the last checkpoint"
RUNAWAY, PROBED_ROWS = 1000, 64  # no sound value is so many times the largest reward


class SelfPlayPPO(Sb3Interface):
    """PPO for a table of several seats, as a Stable-Baselines3 algorithm.

    `SelfPlayPPO("MlpPolicy", "bullshit", seed=0).learn(1_000_000)` trains by the game's recipe. `policy` may also be
    "GruPolicy" or a network's class, and any setting may be given by name. `num_timesteps` counts every decision at
    the tables, and `choices` the learner's own.
    """

    _scale: float

    def run(self, team: Team, callback: BaseCallback) -> None:
        """Play, then learn from what was played, until the budget is spent. Every worker runs this."""
        self.join(team)
        callback.on_training_start({"self": self, "total_timesteps": self.config.steps or 0}, {})
        self.follow_the_lead()
        self.league.start(self.policy)
        with torch_threads(self.config.threads), torch_seeded(self.worker_seed), stopwatch(self.seconds) as clock:
            while self.progress < 1:
                self.schedules.advance(self.progress)
                self.league.rotate(self.config, self.rng)
                callback.on_rollout_start()
                before = self.num_timesteps
                goes_on = self.collect_rollouts(callback)
                own = (not goes_on, self.num_timesteps - before, clock() * team.leads)
                stops, made, self.seconds = team.sum_numbers(*own)  # so that all workers agree
                self.num_timesteps = before + int(made)
                if stops:
                    break
                callback.on_rollout_end()
                self.follow_the_lead()
                self.train()
                self.end_update()
            self.seconds = max(self.seconds, clock())

    def collect_rollouts(self, callback: BaseCallback) -> bool:  # type: ignore[override]
        """Play `n_steps` choices at every table, and the rule-based and forced moves between.

        Returns False if a callback says stop.
        """
        tables, buffer = self.tables, self.buffer
        self.policy.eval()
        buffer.start_rollout()
        for step in buffer.steps:
            rows = tables.learners_rows()  # at the other tables, an opponent is to move
            actions = None if rows is None else self.act(step, rows)
            rewards, dones = tables.step(rows, actions, self.scheduled("margin_bonus"))
            buffer.add_outcomes(step, rewards, dones, tables.series_ended(dones))
            if entropy_reward := self.scheduled("entropy_reward"):
                buffer.pay_movers(step, -entropy_reward * buffer.logprobs[step])
            self.num_timesteps += tables.take_decisions()
            actions = np.where(buffer.seats[step] == NOBODY, NOBODY, buffer.actions[step])
            callback.update_locals({"actions": actions, "rewards": rewards, "dones": dones, "infos": [{}] * len(dones)})
            if not callback.on_step():
                return False
        return True

    @torch.no_grad()
    def act(self, step: int, rows: Rows) -> np.ndarray:
        """Sample an action at each of these tables, and keep what learning will need."""
        buffer = self.buffer
        observations, others_views = buffer.add_observations(step, self.tables, rows)
        if self.given.network:  # which may change its input in place
            observations = observations.clone()
        if self.recurrent:
            logits, values, memory = self.policy(observations, buffer.recall(step, rows))
            buffer.remember(step, rows, memory)
        else:
            logits, values = self.network(observations)
        if self.config.critic == "state":
            values = self.critic(observations, others_views)
        actions, logprobs = sample_actions(logits.cpu().numpy(), self.tables.masks[rows], self.sampler)
        buffer.add_choices(step, rows, actions, logprobs, values.cpu().numpy())
        return actions

    def train(self) -> None:
        """Take gradient steps on the latest rollout."""
        buffer, config = self.buffer, self.config
        self.policy.train(not self.quirks.differs_in_train_mode)  # dropout or batch norm would skew the ratio

        # A choice's advantage looks ahead to the same seat's next value, which need not be in the next row.
        advantages, usable = buffer.compute_gae(config.gamma, config.gae_lambda)
        returns = advantages + buffer.values
        if config.value_lambda is not None:  # values are better for a longer view, and advantages for less luck
            returns = buffer.compute_gae(config.gamma, config.value_lambda)[0] + buffer.values

        # A recurrent network learns from runs of one seat's choices.
        sequences = buffer.sequences(usable, config.sequence_length if self.recurrent else 1)
        # Choices whose advantage is near zero teach little, so a few of them can stand for the rest.
        sequences = sequences.sampled(np.abs(advantages), config.keep_share, self.rng)

        choices, kept, total, squares = self.team.sum_numbers(
            usable.sum(), sequences.choices, advantages.sum(), np.square(advantages).sum()
        )
        self.choices += int(choices)
        if kept < 2:
            return
        self.choices_learned_from += int(kept)
        if config.normalize_advantage:
            mean = total / choices
            advantages = (advantages - mean) / (max(squares / choices - mean**2, 0) ** 0.5 + 1e-8)

        gradient = flat_gradient(list(self.trained_parameters().values()))
        for group in self.optimizer.param_groups:
            group.update(lr=self.scheduled("learning_rate"), weight_decay=config.weight_decay)
        minibatches, statistics = max(round(kept / config.minibatch), 1), []
        for _ in range(config.epochs):
            for part in sequences.minibatches(minibatches, self.rng):
                gradient.zero_()
                if part.choices:  # a worker without any still joins in the sum
                    batch = buffer.minibatch(part, advantages, returns)
                    losses, figures = self.losses(batch)
                    losses = losses + self.auxiliary_losses(batch)
                    # The mean over the whole team's minibatch. The weights make up for the choices left out.
                    ((losses * batch.weights).sum() * (minibatches / kept)).backward()
                    statistics.append(figures)
                self.team.sum(gradient)
                norm = gradient.norm().item()
                if not np.isfinite(norm):
                    raise BadInput(DIVERGED)
                gradient.mul_(min(config.max_grad_norm / (norm + 1e-6), 1))
                self.optimizer.step()

        if statistics:
            if self.quirks.differs_in_train_mode and self.scheduled("learning_rate"):
                refresh_statistics(self.policy, batch.observations[: batch.rows_a_step[0]], batch.memory)
            for name in statistics[0]:
                self.logger.record(f"train/{name}", torch.stack([own[name] for own in statistics]).mean().item())
            explained = explained_variance(buffer.values[usable], returns[usable])
            self.logger.record("train/explained_variance", explained)

    def losses(self, batch: Minibatch) -> tuple[Tensor, dict[str, Tensor]]:
        """Each choice's loss, [rows], and the figures to log."""
        config, (logits, values) = self.config, self.forward(batch)
        distribution = MaskedCategorical(logits, batch.legal)
        log_ratio = distribution.log_prob(batch.actions) - batch.logprobs
        ratio = log_ratio.exp()

        clipped = ratio.clamp(1 - config.clip_range, 1 + config.clip_range)
        policy_loss = -torch.minimum(ratio * batch.advantages, clipped * batch.advantages)
        value_loss = (values - batch.returns).square()
        entropy = distribution.entropy()
        losses = policy_loss + config.value_weight * value_loss - self.scheduled("entropy") * entropy

        if config.kl_penalty:  # mirror descent's KL(new ‖ old), estimated from the actions that were played
            losses = losses + config.kl_penalty * (ratio * log_ratio - ratio + 1)
        if log_barrier := self.scheduled("log_barrier"):  # unlike entropy's, its pull on a rare action lasts
            losses = losses + log_barrier * distribution.cross_entropy()
        if imitation := self.scheduled("imitation"):
            teachers = self.league.teachers_probs(batch.observations, batch.masks, config)
            losses = losses + imitation * distribution.cross_entropy(teachers)

        figures = {
            "policy_loss": policy_loss,
            "value_loss": value_loss,
            "entropy": entropy,
            "approx_kl": ratio - 1 - log_ratio,
            "clip_fraction": (ratio != clipped).float(),
        }
        return losses, {name: figure.detach() @ batch.weights / len(losses) for name, figure in figures.items()}

    def auxiliary_losses(self, batch: Minibatch) -> Tensor | float:
        """[rows], for what only training has: a critic, and a penalty that keeps most of the default network idle."""
        config = self.config
        losses: Tensor | float = 0
        if config.critic == "state":  # its values made the advantages; the policy's own go on as an extra task
            losses = config.value_weight * (self.critic(batch.observations, batch.others_views) - batch.returns) ** 2
        if config.activity_penalty:
            losses = losses + config.activity_penalty * self.network.activity(batch.observations)
        return losses

    def forward(self, batch: Minibatch) -> tuple[Tensor, Tensor]:
        """Logits and values. A recurrent network is unrolled from the memory that it had when it played."""
        if not self.recurrent:
            return self.network(batch.observations)
        outputs, memory = [], batch.memory
        for observations in batch.observations.split(batch.rows_a_step):
            logits, values, memory = self.policy(observations.clone(), memory[: len(observations)])
            outputs.append((logits, values))
        all_logits, all_values = zip(*outputs, strict=True)
        return torch.cat(all_logits), torch.cat(all_values)

    def scheduled(self, name: str) -> float:
        """The value that a setting such as `entropy = [0.02, 0]` has reached."""
        return self.schedules.value(name, self.config)

    def end_update(self) -> None:
        self.updates += 1
        if self.quirks.differs_in_train_mode:
            self.follow_the_lead()  # each worker has refreshed its own statistics
        self.check_not_diverged()
        self.stored.update(self.policy, self.config, self.updates)
        if self.team.leads and self.stored.is_due(self.updates):
            self.stored.choose(self.policy, self.config, self.opponents, self.num_timesteps, final=False)
        self.league.update(self.policy, self.config, self.updates)
        self.log_update(self.tables.take_habits(), self.tables.take_episodes())

    @torch.no_grad()
    def check_not_diverged(self) -> None:
        """Weights are ruined well before they stop being finite, and the values show it."""
        observations = torch.tensor(self.tables.room.observations[:PROBED_ROWS], device=self.device)
        memory = [observations.new_zeros(len(observations), memory_size(self.policy))] * self.recurrent
        logits, values, *_ = self.policy.eval()(observations, *memory)
        largest = values.abs().max().item()
        self._scale = max(self._scale or max(1, largest), np.abs(self.buffer.rewards).max())
        if logits.isnan().any() or not largest < RUNAWAY * self._scale:
            raise BadInput(DIVERGED)

    def as_policy(self) -> Policy:
        """The policy to store, as an agent for any evaluation."""
        form = self.stored_form()
        return self.stored.policy(self.policy, form)

    # What a run holds.

    def _setup_model(self) -> None:
        config, variant, network = self.config, self.variant, self.given.network
        with torch_threads(1), torch_seeded(derive_seed(config.seed, "weights")):  # threads would round them apart
            self.policy = new_network(network or config.network, variant.features, variant.actions, config.hidden)
            seats = config.training_variant().players
            self.critic = Critic(variant.features, seats, config.hidden) if config.critic == "state" else None
        self.quirks, self.recurrent = try_network(network, config.network, variant), bool(memory_size(self.policy))
        self.met = None if self.quirks.brings_weights else set()
        self.league, self.stored = League(config, self.policy), StoredPolicy(variant)
        self._trained: set[nn.Parameter] = set()
        check_memory(config, self.trained_parameters().values(), memory_size(self.policy))
        self.join(Team())

    def networks(self) -> nn.ModuleDict:
        return nn.ModuleDict({"policy": self.policy} | ({"critic": self.critic} if self.critic else {}))

    def trained_parameters(self) -> dict[str, nn.Parameter]:
        """Those that are not frozen. The optimizer is fitted to them, and keeps what it knew of each."""
        every = self.networks().named_parameters()
        named = {name.removeprefix("policy."): parameter for name, parameter in every if parameter.requires_grad}
        if not named:
            raise BadInput(f"the network {self.config.network} has no parameters to train")
        if self._trained != (parameters := set(named.values())):
            earlier, self._trained = getattr(self, "optimizer", None), parameters
            self.optimizer = new_optimizer(self.config.optimizer, list(named.values()), earlier=earlier)
        return named

    def join(self, team: Team) -> None:
        """Take this worker's device and share of the tables. They are dealt anew, so a resumed run gets new games."""
        self.team, self.device = team, find_device(self.config.device, team.rank)
        self.networks().to(self.device)
        self.optimizer.load_state_dict(self.optimizer.state_dict())  # which moves it to its parameters' device
        self.deals_seed = derive_seed(self.config.seed, "training", self.updates) % 2**63
        self.worker_seed = derive_seed(self.deals_seed, "worker", team.rank)
        self.rng, self.sampler = np.random.default_rng(self.worker_seed), seeded(self.worker_seed)
        self._scale = 0.0  # of the first values, and of the rewards since
        for dealt in ("tables", "buffer", "network"):
            vars(self).pop(dealt, None)

    @cached_property
    def tables(self) -> TrainingTables:
        league = Player("league", self.league.policy)
        return TrainingTables(self.config, self.opponents, league, self.deals_seed, self.team.rank, self.team.size)

    @cached_property
    def buffer(self) -> RolloutBuffer:
        return RolloutBuffer(self.tables, self.config.rollout, memory_size(self.policy), self.device)

    @cached_property
    def network(self) -> Any:
        """What to call for the policy's logits and values."""
        if type(self.policy) is not Mlp:
            return self.policy
        return MlpPasses(self.policy, compiled=self.device.type == "cpu" and self.config.threads == 1)

    def follow_the_lead(self) -> None:
        """Callbacks run in the lead alone, so the other workers take its settings and weights before each update."""
        self.config, self.schedules = self.team.copy_from_lead((self.config, self.schedules), self.networks())
