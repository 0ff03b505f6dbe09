"""Stable-Baselines3's interface to the trainer: its arguments, `predict`, `save` and `load`."""

import io
import os
import secrets
import tempfile
import zipfile
from collections import deque
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.base_class import BaseAlgorithm
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import get_system_info
from stable_baselines3.common.vec_env import VecEnv

from pubzoo.adapters.sb3 import make_sb3
from pubzoo.agents.loader import Player, find_player
from pubzoo.agents.networks.arrays_file import unpacked
from pubzoo.agents.networks.mlp import masked_softmax, sample_actions
from pubzoo.agents.networks.modules import freeze_layers, load_weights, memory_size, weights_of, widened
from pubzoo.agents.networks.policy_file import BUILT_IN_NETWORKS, GRU
from pubzoo.agents.policy import checked_inputs
from pubzoo.agents.provenance import digest, tested_against
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.files import write_whole
from pubzoo.envs.core.rng import derive_seed, seeded
from pubzoo.envs.drivers.bounds import feature_space
from pubzoo.train.config import resolve, with_flags
from pubzoo.train.distributed.resources import find_device
from pubzoo.train.parts.schedules import Schedules
from pubzoo.train.runs import run_folder
from pubzoo.train.runs.checkpoint import load_checkpoint, save_model
from pubzoo.train.runs.plan import Plan, plan_to_resume, split_settings
from pubzoo.train.runs.provenance import Provenance
from pubzoo.train.runs.run_files import CHECKPOINT, CONFIG
from pubzoo.train.runs.stored_policy import StoredPolicy
from pubzoo.train.settings.initial_policy import find_initial_policy

POLICIES = {"MlpPolicy": None, "GruPolicy": GRU}  # None leaves the choice to the settings
LOG_ARGUMENTS = ("verbose", "tensorboard_log", "stats_window_size")
File = str | os.PathLike[str] | io.BufferedIOBase


def _setting(name: str) -> Any:
    """An attribute with SB3's name, which reads and changes the config. A constant schedule reads as its number."""

    def read(model: "Sb3Interface") -> Any:
        value = getattr(model.config, name)
        return value[0] if isinstance(value, tuple) and value[0] == value[1] else value

    return property(read, lambda model, value: model.change(**{name: value}))


class Sb3Interface(BaseAlgorithm):
    learning_rate, ent_coef, vf_coef = _setting("learning_rate"), _setting("entropy"), _setting("value_weight")
    gamma, gae_lambda, clip_range = _setting("gamma"), _setting("gae_lambda"), _setting("clip_range")
    n_envs, n_steps, n_epochs = _setting("tables"), _setting("rollout"), _setting("epochs")
    batch_size, max_grad_norm, seed = _setting("minibatch"), _setting("max_grad_norm"), _setting("seed")
    normalize_advantage = _setting("normalize_advantage")

    policy: Any
    critic: Any
    recurrent: bool
    stored: StoredPolicy
    provenance: Provenance
    ep_info_buffer: deque[dict[str, float]]

    def __init__(
        self,
        policy: Any = "MlpPolicy",
        env: str | Plan | None = None,
        *,
        verbose: int = 0,
        tensorboard_log: str | None = None,
        stats_window_size: int = 100,
        policy_kwargs: dict[str, Any] | None = None,
        **settings: Any,
    ) -> None:
        plan = env if isinstance(env, Plan) else _plan(policy, env, policy_kwargs or {}, settings)
        self.config, self.given, self.variant = config, given, variant = plan.config, plan.given, plan.config.variant()
        if (given.network is None) != (config.network in BUILT_IN_NETWORKS):
            raise BadInput(
                f"the settings are for the network {config.network}; choose from {', '.join(BUILT_IN_NETWORKS)}, "
                "or name your own with --network FILE.py:Class, or with network=Class in Python"
            )
        self.schedules, self.workers, self.log_interval = Schedules(), 1, 1
        self.num_timesteps = self.updates = self.choices = self.choices_learned_from = 0
        self.seconds = self.seconds_in_sums = 0.0
        device, logs = find_device(config.device), (stats_window_size, tensorboard_log, verbose)
        super().__init__(torch.nn.Module, None, self.learning_rate, None, *logs, device, seed=config.seed)  # type: ignore[arg-type]
        self.observation_space, self.action_space = feature_space(variant), spaces.Discrete(variant.actions)
        self._logger, self.ep_info_buffer = Logger(None, []), deque(maxlen=stats_window_size)
        self._predicting, self._last_memory = seeded(derive_seed(config.seed, "predict")), np.zeros((0, 0), np.float32)
        self._setup_model()
        if not plan.resumes:
            self.take_first_weights()

    def take_first_weights(self) -> None:
        """Start from `init`, with all that it has met, and freeze the first layers."""
        if self.config.init:
            start = find_initial_policy(self.given.init or self.config.init, self.variant)
            load_weights(self.policy, widened(start.arrays, self.policy), self.config.init)
            met = None if start.met is None else {*start.met, *tested_against(start.arrays, self.variant)}
            self.provenance = Provenance(self.policy, met)
        freeze_layers(self.policy, self.config.frozen_layers)

    def change(self, **settings: Any) -> None:
        before, after = self.config, with_flags(self.config, settings)
        deals_anew = [name for name in ("tables", "rollout", "seed") if getattr(before, name) != getattr(after, name)]
        if deals_anew and self.provenance.is_learning:
            raise BadInput(f"{deals_anew[0]} cannot change while the model learns")
        self.config = after
        self.schedules.refit(before, after, self.progress)

    @property
    def progress(self) -> float:
        """The share of the budget that is spent."""
        return self.config.spent(self.num_timesteps, self.seconds)

    def agent(self, name: str) -> Player:
        if name not in self.given.agents:
            self.given.agents[name] = find_player(name, self.variant)
        return self.given.agents[name]

    def dump_logs(self) -> None:
        for key, name in (("r", "ep_rew_mean"), ("l", "ep_len_mean")) if self.ep_info_buffer else ():
            self.logger.record(f"rollout/{name}", np.mean([episode[key] for episode in self.ep_info_buffer]))
        self.logger.record("time/decisions", self.num_timesteps)
        self.logger.record("time/choices", self.choices)
        self.logger.record("time/seconds", round(self.seconds, 3))
        self.logger.dump(self.num_timesteps)

    def get_env(self) -> VecEnv:
        """Tables of one seat against `watch`, for callbacks and `evaluate_policy`. Training has its own."""
        if self.env is None:
            watch = self.agent(self.config.watch)
            self.env = make_sb3(self.config.env, self.n_envs, watch, self.seed, **self.variant.option_values())  # type: ignore[arg-type]
        return self.env

    def set_random_seed(self, seed: int | None = None) -> None:
        if seed is not None:
            self.seed, self._predicting = seed, seeded(derive_seed(seed, "predict"))

    def set_env(self, env: Any, force_reset: bool = True) -> None:
        raise BadInput("self-play deals its own tables, so it takes no env")

    def _get_torch_save_params(self) -> tuple[list[str], list[str]]:
        """What SB3's `get_parameters` and `set_parameters` cover."""
        return ["policy", "optimizer", *["critic"] * bool(self.critic)], []

    def set_parameters(self, load_path_or_dict: Any, exact_match: bool = True, device: Any = "auto") -> None:
        if not isinstance(load_path_or_dict, dict):
            raise BadInput("set_parameters takes what get_parameters gives; for a file, use SelfPlayPPO.load")
        before = digest(weights_of(self.policy))
        super().set_parameters(load_path_or_dict, exact_match, device)
        if before != digest(weights_of(self.policy)):
            self.provenance.met, self.stored = None, StoredPolicy(self.variant)

    def predict(  # type: ignore[override]
        self,
        observation: Any,
        state: tuple[np.ndarray, ...] | None = None,
        episode_start: np.ndarray | None = None,
        deterministic: bool = False,
        action_masks: np.ndarray | None = None,
    ) -> tuple[np.ndarray, tuple[np.ndarray, ...] | None]:
        """An action for one observation, or for each row of [rows, features], and a recurrent network's next state.

        It asks the network that is learning. `as_policy` gives the stored one, after `averaging` and `temperature`.
        """
        if isinstance(observation, dict):  # as the AEC environment gives it
            masks = observation.get("action_mask") if action_masks is None else action_masks
            return self.predict(observation.get("observation"), state, episode_start, deterministic, masks)
        features, actions = self.variant.features, self.variant.actions
        if alone := np.ndim(observation) == 1:
            observation = [observation]
        if action_masks is None:
            action_masks = np.ones((*np.shape(observation)[:1], actions))
        observations, masks = checked_inputs(observation, np.atleast_2d(action_masks), features, actions)
        if not masks.any(1).all():
            raise BadInput(f"the mask of row {masks.any(1).argmin()} allows no action")
        memory = [self._memory_for(len(masks), state, episode_start)] if self.recurrent else []
        with torch.no_grad():
            inputs = (torch.tensor(array, device=self.device) for array in (observations, *memory))
            logits, _, *remembered = (output.cpu().numpy() for output in self.policy.eval()(*inputs))
        if self.recurrent:  # as in training, a forced move leaves no memory
            self._last_memory = np.where(masks.sum(1, keepdims=True) > 1, remembered[0], memory[0])
        best = masked_softmax(logits, masks).argmax(1)
        chosen = best if deterministic else sample_actions(logits, masks, self._predicting)[0]
        return chosen.squeeze(0) if alone else chosen, (self._last_memory,) if self.recurrent else None

    def _memory_for(self, rows: int, state: tuple[np.ndarray, ...] | None, starts: np.ndarray | None) -> np.ndarray:
        shape = (rows, memory_size(self.policy))
        if state is None:  # sb3-contrib's evaluate_policy passes `episode_start`, but drops the state
            goes_on = starts is not None and self._last_memory.shape == shape
            state = (self._last_memory if goes_on else np.zeros(shape),)
        if np.shape(state[0]) != shape:
            raise BadInput(f"state must be what predict last returned for these rows, of shape {shape}")
        fresh = np.zeros((rows, 1), bool) if starts is None else np.reshape(starts, (rows, 1))
        return np.where(fresh, 0, state[0]).astype(np.float32)

    def save(self, path: File, exclude: Any = None, include: Any = None) -> None:  # type: ignore[override]
        """Write a zip of the config, the checkpoint and the policy. As in SB3, a name without a suffix gets `.zip`."""
        if exclude or include:
            raise BadInput("save takes no exclude or include, since it pickles no attribute")
        with tempfile.TemporaryDirectory() as folder, io.BytesIO() as packed:
            run_folder.write_config(Path(folder), self.config)
            save_model(Path(folder), self, "SelfPlayPPO.learn")
            with zipfile.ZipFile(packed, "w") as archive:
                for file in sorted(Path(folder).iterdir()):
                    archive.write(file, file.name)
            if isinstance(path, str | os.PathLike):
                write_whole(path if Path(path).suffix else f"{path}.zip", packed.getvalue())
            else:
                path.write(packed.getvalue())

    @classmethod
    def load(  # type: ignore[override]
        cls,
        path: File,
        env: Any = None,
        device: Any = "cpu",
        custom_objects: dict[str, Any] | None = None,
        print_system_info: bool = False,
        force_reset: bool = True,
        **settings: Any,
    ) -> Self:
        """The model in a file from `save`, or in a run folder. Nothing is unpickled or imported.

        `settings` and `custom_objects` replace the stored settings. A network, bot or game of your own must be named
        again, as `network=`, `opponents=` or `env=`.
        """
        if not isinstance(env, str | None) or not force_reset:
            raise BadInput("self-play deals its own tables anew, so env can only name the game, and force_reset is on")
        if print_system_info:
            get_system_info()
        if isinstance(path, str | os.PathLike) and not (Path(path).is_file() or Path(path, CONFIG).is_file()):
            path = f"{path}.zip"
        settings = {"device": device} | (custom_objects or {}) | settings
        logs = {key: settings.pop(key) for key in LOG_ARGUMENTS if key in settings}
        with unpacked(path, CONFIG, CHECKPOINT) as folder:
            model = cls("MlpPolicy", plan_to_resume(folder, env, settings, path), **logs)
            load_checkpoint(folder / CHECKPOINT, model, run_folder.read_config(folder))
        return model


def _plan(policy: Any, env: Any, policy_kwargs: dict[str, Any], settings: dict[str, Any]) -> Plan:
    if not isinstance(env, str):
        raise BadInput(f"self-play takes a game's name as env, not {env!r:.80}; for a VecEnv, use MaskablePPO")
    network = POLICIES.get(policy, policy) if isinstance(policy, str) else policy
    if settings.get("algorithm") or (network and settings.get("network", network) != network):
        raise BadInput("the class is the algorithm, and `policy` the network; give neither again as a setting")
    if settings.get("seed", 0) is None:
        settings["seed"] = secrets.randbits(32)
    flags, given = split_settings(env, {"network": network} | policy_kwargs | settings)
    return Plan(resolve(flags), given)
