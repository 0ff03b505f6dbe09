"""What a run holds and how it starts: its networks, tables, workers and callbacks."""

from abc import abstractmethod
from functools import cached_property
from typing import Any, Self

import numpy as np
import torch
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import configure_logger
from torch import Tensor, nn

from pubzoo.agents.loader import Player, agent_names
from pubzoo.agents.networks.modules import Critic, Mlp, memory_size, new_network, torch_threads
from pubzoo.agents.networks.optimizers import flat_gradient, new_optimizer
from pubzoo.agents.policy import Policy
from pubzoo.envs.core.errors import BadInput, check_range
from pubzoo.envs.core.rng import derive_seed, seeded
from pubzoo.train.base.hooks import Hooks, ProgressBar
from pubzoo.train.base.sb3 import Sb3Interface
from pubzoo.train.buffer import Minibatch, RolloutBuffer
from pubzoo.train.config import is_secondary_rank
from pubzoo.train.distributed.group import WorkerGroup, start_group, work_for_main
from pubzoo.train.distributed.resources import check_memory, find_device, stopwatch, torch_seeded, worker_count
from pubzoo.train.parts.league import League
from pubzoo.train.parts.mlp_passes import MlpPasses
from pubzoo.train.parts.network_check import check_network, refresh_statistics
from pubzoo.train.parts.schedules import Schedules
from pubzoo.train.parts.tables import Rows, TrainingTables
from pubzoo.train.runs.provenance import Provenance
from pubzoo.train.runs.stored_policy import Form, StoredPolicy

DIVERGED = "training diverged; lower the learning_rate, and go on from the last checkpoint"
RUNAWAY, PROBED_ROWS = 1000, 64  # no sound value is so many times the largest reward


class Trainer(Sb3Interface):
    """All of `SelfPlayPPO` but the algorithm. `learn` starts the workers, and each of them calls `run`."""

    _scale: float

    @abstractmethod
    def run(self, callback: Hooks) -> None: ...

    def learn(  # type: ignore[override]
        self,
        total_timesteps: float | None = None,
        callback: Any = None,
        log_interval: int = 1,
        tb_log_name: str = "SelfPlayPPO",
        reset_num_timesteps: bool = True,
        use_masking: bool = True,
        progress_bar: bool = False,
    ) -> Self:
        """Train for so many decisions, or for the settings' own budget. A callback's step is one choice at every table.

        With `reset_num_timesteps=False` the count goes on, as in a resumed run with a larger budget.
        """
        if not use_masking:
            raise BadInput("use_masking=False would play illegal moves")
        if is_secondary_rank():
            vars(self).update(vars(work_for_main()))
            return self
        if reset_num_timesteps:
            self.num_timesteps = self.choices = self.choices_learned_from = 0
            self.seconds, self.seconds_in_sums, self.schedules = 0.0, 0.0, Schedules()
            self.ep_info_buffer.clear()
        if total_timesteps is not None:
            whole = isinstance(total_timesteps, float) and total_timesteps.is_integer()
            steps = check_range("total_timesteps", int(total_timesteps) if whole else total_timesteps, 1, 10**15)
            self.change(steps=self.num_timesteps + steps)
        self.log_interval = log_interval or 10**15
        with start_group(worker_count(self.config), self._work, asked_for=bool(self.config.workers)) as group:
            if not self._custom_logger and (self.verbose or self.tensorboard_log):
                self._logger = configure_logger(self.verbose, self.tensorboard_log, tb_log_name, reset_num_timesteps)
            return self._work(group, self._init_callback(callback), *([ProgressBar()] if progress_bar else []))

    def _work(self, group: WorkerGroup, *callbacks: BaseCallback) -> Self:
        """One worker's part of `learn`. Only the main worker has the user's `callbacks`."""
        self.workers, hooks = group.size, Hooks(callbacks)
        hooks.init_callback(self)
        try:
            self.join(group)
            hooks.on_training_start({"self": self, "total_timesteps": self.config.steps or 0}, {})
            self.league.start(self.policy)
            with torch_threads(self.config.threads), torch_seeded(self.worker_seed), stopwatch(self.seconds) as clock:
                hooks.clock = clock
                self.run(hooks)
                self.seconds = max(self.seconds, clock())
        finally:
            self.seconds_in_sums += group.seconds
            self.schedules.progress = self.progress
            self.provenance.stop_learning(self.policy.eval())
        hooks.on_training_end()
        self.join(WorkerGroup())
        return self

    # What a run holds.

    def _setup_model(self) -> None:
        config, variant, network = self.config, self.variant, self.given.network
        with torch_threads(1), torch_seeded(derive_seed(config.seed, "weights")):  # threads would round them apart
            self.policy = new_network(network or config.network, variant.features, variant.actions, config.hidden)
            seats = config.training_variant().players
            self.critic = Critic(variant.features, seats, config.hidden) if config.critic == "state" else None
        self.properties = check_network(network, config.network, variant)
        self.recurrent = bool(memory_size(self.policy))
        self.provenance = Provenance(self.policy, None if self.properties.brings_weights else set())
        self.league, self.stored = League(config, self.policy), StoredPolicy(variant)
        self._trained: set[nn.Parameter] = set()
        check_memory(config, self.trained_parameters().values(), memory_size(self.policy))
        self.join(WorkerGroup())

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

    def join(self, group: WorkerGroup) -> None:
        """Take this worker's device and share of the tables. They are dealt anew, so a resumed run gets new games."""
        self.group, self.device = group, find_device(self.config.device, group.rank)
        self.networks().to(self.device)
        self.optimizer.load_state_dict(self.optimizer.state_dict())  # which moves it to its parameters' device
        self.deals_seed = derive_seed(self.config.seed, "training", self.updates) % 2**63
        self.worker_seed = derive_seed(self.deals_seed, "worker", group.rank)
        self.rng, self.sampler = np.random.default_rng(self.worker_seed), seeded(self.worker_seed)
        self._scale = 0.0  # of the first values, and of the rewards since
        for dealt in ("tables", "buffer", "network"):
            vars(self).pop(dealt, None)

    @cached_property
    def tables(self) -> TrainingTables:
        league = Player("league", self.league.policy)
        return TrainingTables(self.config, self.opponents, league, self.deals_seed, self.group.rank, self.group.size)

    @cached_property
    def buffer(self) -> RolloutBuffer:
        return RolloutBuffer(self.tables, self.config.rollout, memory_size(self.policy), self.device)

    @cached_property
    def network(self) -> Any:
        """What to call for the policy's logits and values."""
        if type(self.policy) is not Mlp:
            return self.policy
        return MlpPasses(self.policy, compiled=self.device.type == "cpu" and self.config.threads == 1)

    @property
    def opponents(self) -> list[Player]:
        return [self.agent(name) for name in self.config.opponents if self.config.opponent_share]

    def __getstate__(self) -> dict[str, Any]:
        """The variant comes first, so that a user's game is registered before anything needs it."""
        kept = {name: value for name, value in vars(self).items() if name not in ("tables", "buffer", "network")}
        return {"variant": self.variant, **kept, "env": None, "_logger": Logger(None, []), "group": WorkerGroup()}

    # Asking the networks, with or without memory.

    def observe(self, step: int, rows: Rows) -> tuple[Tensor, Tensor]:
        """Logits and values for the movers at these tables. The buffer keeps what they saw and remembered."""
        observations, others_views = self.buffer.add_observations(step, self.tables, rows)
        if self.given.network:  # which may change its input in place
            observations = observations.clone()
        if self.recurrent:
            logits, values, memory = self.policy(observations, self.buffer.recall(step, rows))
            self.buffer.remember(step, rows, memory)
        else:
            logits, values = self.network(observations)
        return logits, self.critic(observations, others_views) if self.critic else values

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

    # Around the gradient steps.

    def count_choices(self, usable: int, kept: int) -> int:
        """Add a rollout's to the run's. Returns those that all workers together have kept to learn from."""
        usable, kept = map(int, self.group.sum_numbers(usable, kept))
        self.choices += usable
        self.choices_learned_from += kept * (kept > 1)
        return kept

    def prepare_to_train(self) -> Tensor:
        """Set the policy's mode and the learning rate. Returns one tensor that holds every parameter's gradient."""
        self.policy.train(not self.properties.differs_in_train_mode)  # dropout or batch norm would skew the ratio
        gradient = flat_gradient(list(self.trained_parameters().values()))
        for settings in self.optimizer.param_groups:
            settings.update(lr=self.scheduled("learning_rate"), weight_decay=self.config.weight_decay)
        return gradient

    def update_running_statistics(self, batch: Minibatch) -> None:
        if self.properties.differs_in_train_mode and self.scheduled("learning_rate"):
            refresh_statistics(self.policy, batch.observations[: batch.rows_a_step[0]], batch.memory)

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

    # The policy to store.

    def notice_other_weights(self) -> None:
        """Weights that were put in from outside have an unknown past, and the average is not theirs."""
        if not self.provenance.vouches_for(self.policy):
            self.provenance, self.stored = Provenance(self.policy, None), StoredPolicy(self.variant)

    def stored_form(self) -> Form:
        """Once learning has stopped, the first to ask for the policy waits for its forms to race."""
        self.notice_other_weights()
        if not self.provenance.is_learning and not self.stored.is_final:
            at_hand = {*self.given.agents, *agent_names(self.variant.game)}  # a loaded model may lack a user's own
            opponents = [self.agent(n) for n in self.config.opponents if n in at_hand and self.config.opponent_share]
            self.stored.choose(self.policy, self.config, opponents, self.num_timesteps, final=True)
        return self.stored.form(self.config)

    def as_policy(self) -> Policy:
        """The policy to store, as an agent for any evaluation."""
        form = self.stored_form()
        return self.stored.policy(self.policy, form)


def clip_gradient(gradient: Tensor, max_norm: float) -> None:
    norm = gradient.norm().item()
    if not np.isfinite(norm):
        raise BadInput(DIVERGED)
    gradient.mul_(min(max_norm / (norm + 1e-6), 1))
