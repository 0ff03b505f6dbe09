"""All that a PPO run holds between updates: networks, optimizer, tables, workers, counters and schedules."""

import contextlib
import pickle
import time
from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import Logger
from torch import nn

from pubzoo.agents.loader import Player, baseline, find_player
from pubzoo.agents.mlp import Network
from pubzoo.agents.policy import Policy
from pubzoo.agents.policy_file import ANY_OPTIONS, BUILT_IN_NETWORKS, MLP
from pubzoo.agents.shipped import lasting_name
from pubzoo.agents.torch_networks import Critic, as_policy, frozen, memory_size, new_network, weights_of
from pubzoo.agents.user_bot import is_bot_name
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.rng import derive_seed, seeded
from pubzoo.train import team as teams
from pubzoo.train.buffer import Minibatch, RolloutBuffer
from pubzoo.train.config import SB3_SPELLINGS, TrainConfig, launcher_size
from pubzoo.train.league import League
from pubzoo.train.machine import check_memory, checked_device, torch_seeded, torch_threads
from pubzoo.train.optimizers import flat_gradient, new_optimizer
from pubzoo.train.tables import TrainingTables
from pubzoo.workers.parcels import dumps

SNAPSHOT = "snapshot"
# The settings that a callback may change during a run, by their attributes, which have SB3's names.
CHANGEABLE = {
    name: SB3_SPELLINGS.get(name, name)
    for name in (
        *("learning_rate", "ent_coef", "vf_coef", "clip_range", "gamma", "gae_lambda"),
        *("batch_size", "n_epochs", "max_grad_norm", "normalize_advantage"),
    )
}
AVERAGE_WARM_UP = 10  # the average spans about one in so many of the updates so far, at most
RUN_DOWN = 0.05  # of its first value, below which a learning rate is worth a word to one who trains on
_OF_ONE_PROCESS = ("tables", "buffer", "team", "gradient", "env", "_logger")


class Learner(MaskablePPO):
    """`agents` holds those of the config's names that cannot be loaded by name, and `network` a user's class."""

    policy: Any
    batch_size: int
    _progress_before: float
    log_interval = 1

    def __init__(self, config: TrainConfig, agents: Mapping[str, Player] | None = None, network: Any = None) -> None:
        super().__init__("MlpPolicy", None, device=checked_device(config.device), _init_setup_model=False)  # type: ignore[arg-type]
        self.config, self.variant, self._given_agents = config, config.variant(), dict(agents or {})
        variant = self.variant
        if network is None and config.network not in BUILT_IN_NETWORKS and not is_bot_name(config.network):
            raise BadInput(
                f"the network {config.network!r} is not built in; choose from {', '.join(BUILT_IN_NETWORKS)}, "
                "or name your own with --network FILE.py:Class, or with network=Class in Python"
            )
        if network is not None and config.network in BUILT_IN_NETWORKS:
            raise BadInput(f"the settings are for the network {config.network}, and another was given")
        self.network_source = network or (config.network if is_bot_name(config.network) else None)
        self.critic: Critic | None = None
        with torch_seeded(derive_seed(config.seed, "weights")):
            net = new_network(network or config.network, variant.features, variant.actions, config.hidden)
            if config.critic == "state":
                seats = max(config.player_counts or [variant.players])
                self.critic = Critic(variant.features, seats, config.hidden).to(self.device)
        self.policy, self.recurrent = net.to(self.device), bool(memory_size(net))
        if not list(self.trained_parameters()):
            raise BadInput(f"the network {config.network} has no parameters to train")
        check_memory(config, self.trained_parameters().values(), memory_size(net))
        if config.teacher == SNAPSHOT and self.recurrent:
            raise BadInput(f"a recurrent network cannot have teacher = {SNAPSHOT!r}")
        has_baseline_teacher = config.teacher != SNAPSHOT and any(config.imitation)
        self._teacher = baseline(config.teacher, variant) if has_baseline_teacher else None
        self.optimizer = new_optimizer(config.optimizer, list(self.trained_parameters().values()), config.weight_decay)
        self.league = League(config.league_size, net, variant)
        self.updates = self.choices = self.choices_learned_from = self.workers = 0
        self.seconds = self.seconds_in_sums = 0.0
        self.schedule_position = 0.0  # from 0 to 1; it never goes back, whatever becomes of the budget
        self.met: set[str] | None = set()  # None where an old checkpoint does not say
        self.average: dict[str, np.ndarray] = {}
        self.set_logger(Logger(None, []))

        self.n_envs, self.n_steps, self.seed = config.tables, config.rollout, config.seed
        for attribute, setting in CHANGEABLE.items():
            setattr(self, attribute, getattr(config, setting))

    def __getstate__(self) -> dict[str, Any]:
        """The variant comes first, so that a user's game is registered before anything needs it."""
        kept = {name: value for name, value in vars(self).items() if name not in _OF_ONE_PROCESS}
        return {"variant": self.variant, **kept, "env": None, "_logger": Logger(None, [])}

    def trained_parameters(self) -> dict[str, nn.Parameter]:
        named = dict(self.policy.named_parameters()) | dict(
            self.critic.named_parameters("critic") if self.critic else ()
        )
        return {name: parameter for name, parameter in named.items() if parameter.requires_grad}

    def agent(self, name: str) -> Player:
        if name not in self._given_agents:
            self._given_agents[name] = find_player(name, self.variant)
        return self._given_agents[name]

    @cached_property
    def opponents(self) -> list[Player]:
        named = [self.agent(name) for name in self.config.opponents]
        return named if self.config.opponent_share else []

    def played_weights(self) -> dict[str, np.ndarray]:
        """Those to store and to evaluate. An average is free of the noise of the latest steps."""
        return self.average or weights_of(self.policy)

    def _update_average(self) -> None:
        decay = min(self.config.averaging, self.updates / (self.updates + AVERAGE_WARM_UP))
        before, self.average = self.played_weights(), weights_of(self.policy)
        for name, weights in self.average.items():
            if weights.dtype.kind == "f":
                weights += decay * (before[name] - weights)

    def as_policy(self) -> Policy:
        """The network as it is now, as an agent for any evaluation."""
        if self.config.network == MLP:
            return Network(self.played_weights(), self.config.temperature)
        return as_policy(frozen(self.policy, self.average), self.variant, self.config.temperature)

    @property
    def progress(self) -> float:
        """The share of the budget that is spent."""
        return self.config.spent(self.num_timesteps, self.seconds)

    def scheduled(self, schedule: Any, span: float = 1) -> float:
        """A number as it is, or the point between a pair's ends that the run has reached."""
        if not isinstance(schedule, tuple | list):
            return schedule
        return schedule[0] + (schedule[1] - schedule[0]) * min(self.schedule_position / span, 1)

    @property
    def has_run_down(self) -> bool:
        return self.scheduled(self.learning_rate) < RUN_DOWN * np.max(self.learning_rate)  # type: ignore[arg-type]

    def advance_schedules(self) -> None:
        """What is left of the schedules is spread over what is left of the budget."""
        left = (1 - self.progress) / (1 - self._progress_before)
        self._current_progress_remaining = (1 - self.schedule_position) * left
        self.schedule_position, self._progress_before = 1 - self._current_progress_remaining, self.progress
        if self.config.league_share:
            self.league.rotate(self.rng)

    def teachers_probs(self, batch: Minibatch) -> torch.Tensor:
        teacher, noise = self._teacher or self._latest_snapshot, self.config.teacher_noise
        probs = teacher.probabilities(batch.observations.cpu().numpy(), batch.masks.cpu().numpy())
        uniform = batch.masks / batch.masks.sum(1, keepdim=True)
        return torch.from_numpy(probs).to(uniform).lerp(uniform, noise)

    @cached_property
    def _latest_snapshot(self) -> Policy:
        return as_policy(frozen(self.policy, self.league.snapshots[-1]), self.variant)

    @contextlib.contextmanager
    def seated(self) -> Iterator[None]:
        """Start the workers and deal the tables."""
        config = self.config
        if not self.league.snapshots:
            self.league.add(self.policy)
        taught = max(self.scheduled(config.imitation, config.imitation_span), config.imitation[1])
        names = [player.name for player in self.opponents] + [config.teacher] * bool(self._teacher and taught)
        if self.met is not None and self.progress < 1:
            self.met |= {lasting_name(name.removesuffix(f"@{ANY_OPTIONS}"), self.variant.game) for name in names}
        self.workers = config.worker_count()
        work = self._packed_work() if self.workers > 1 else b""
        with torch_threads(config.threads), teams.lead(self.workers, work) as team, self._seated_in(team):
            yield

    def _packed_work(self) -> bytes:
        """Unless workers were asked for, a run that holds something like a lock or an open file does without them."""
        try:
            return dumps(self._follow)
        except Exception as error:
            if self.config.workers or launcher_size():
                raise BadInput(f"this run cannot be sent to other workers ({error}); set workers=1") from error
            self.workers = 1
            return b""

    @contextlib.contextmanager
    def _seated_in(self, team: teams.Team) -> Iterator[None]:
        config, self.team = self.config, team
        seed = derive_seed(config.seed, "training", self.updates) % 2**63  # a resumed run gets new deals
        own_seed = derive_seed(seed, "worker", team.rank)
        self.rng, self.sampler = np.random.default_rng(own_seed), seeded(own_seed)
        league = Player("league", self.league.policy)
        self.tables = TrainingTables(config, self.opponents, league, seed, team.rank, team.size)
        self.buffer = RolloutBuffer(self.tables, self.n_steps, memory_size(self.policy), self.device)
        self.gradient = flat_gradient(list(self.trained_parameters().values()))
        team.sum_numbers(0)  # the clock starts when all are ready
        self._started, self._progress_before = time.perf_counter() - self.seconds, self.progress
        self._counted, team.seconds = self.num_timesteps, self.seconds_in_sums
        try:
            with torch_seeded(own_seed):
                yield
        finally:
            self.policy.eval()
            self.seconds, self.seconds_in_sums = time.perf_counter() - self._started, team.seconds
            del self.buffer, self.tables

    def _follow(self, team: teams.Team) -> "Learner":
        with torch_threads(self.config.threads), self._seated_in(team):
            self.run(self._init_callback(None))
        return self

    def run(self, callback: BaseCallback) -> None:
        raise NotImplementedError

    def run_with(self, callback: Any, progress_bar: bool = False) -> None:
        """The lead's part of a seated run. Callbacks are its alone."""
        callback = self._init_callback(callback, progress_bar)
        callback.on_training_start({"self": self, "total_timesteps": self.config.steps or 0}, {})
        self.run(callback)
        callback.on_training_end()

    def all_go_on(self, goes_on: bool) -> bool:
        """Agree with the other workers on the decisions made, the time, and whether to stop."""
        seconds = (time.perf_counter() - self._started) * (self.team.rank == 0)
        stops, decisions, self.seconds = self.team.sum_numbers(not goes_on, self.num_timesteps - self._counted, seconds)
        self.num_timesteps = self._counted = self._counted + int(decisions)
        return not stops

    @torch.no_grad()
    def follow_the_lead(self) -> None:
        """Callbacks run in the lead alone, so the other workers take its settings and weights before each update."""
        if self.team.size == 1:
            return
        leads = self.team.rank == 0
        settings = pickle.dumps({name: getattr(self, name) for name in CHANGEABLE}) if leads else b""
        vars(self).update(pickle.loads(self.team.share(settings)))
        parameters = list(self.trained_parameters().values())
        weights = self.team.sum(nn.utils.parameters_to_vector(parameters) * leads)
        for parameter, own in zip(parameters, weights.split([p.numel() for p in parameters]), strict=True):
            parameter.copy_(own.view_as(parameter))

    def end_update(self) -> None:
        self.updates += 1
        if self.config.averaging:
            self._update_average()
        keeps_snapshots = self.config.league_share or self.config.teacher == SNAPSHOT
        if keeps_snapshots and self.updates % self.config.snapshot_every == 0:
            self.league.add(self.policy)
            vars(self).pop("_latest_snapshot", None)
        for habit, rate in self.tables.take_habits().items():
            self.logger.record(f"play/{habit}", rate)
        self.logger.record("train/learning_rate", self.scheduled(self.learning_rate))
        if self.updates % self.log_interval == 0:
            self.dump_logs()

    def dump_logs(self, iteration: int = 0) -> None:
        self.logger.record("time/decisions", self.num_timesteps)
        self.logger.record("time/choices", self.choices)
        self.logger.record("time/seconds", round(self.seconds, 3))
        self.logger.dump(self.num_timesteps)
