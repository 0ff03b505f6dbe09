"""The learner behind Stable-Baselines3's interface: `learn`, `predict`, `save` and `load`."""

import io
import os
import secrets
import tempfile
import warnings
import zipfile
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from gymnasium import spaces
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.utils import configure_logger
from stable_baselines3.common.vec_env import VecEnv

from pubzoo.adapters.sb3 import make_sb3
from pubzoo.agents.loader import Player
from pubzoo.agents.mlp import masked_softmax, sample_actions
from pubzoo.agents.policy import checked_inputs
from pubzoo.agents.policy_file import GRU
from pubzoo.agents.stored import MAX_BYTES
from pubzoo.agents.torch_networks import memory_size
from pubzoo.envs.bounds import feature_space
from pubzoo.envs.core.errors import BadInput, check_range
from pubzoo.envs.core.files import write_whole
from pubzoo.envs.core.rng import derive_seed, seeded
from pubzoo.envs.registry import find_game
from pubzoo.train import run_folder, team
from pubzoo.train.base import CHANGEABLE, Learner
from pubzoo.train.checkpoint import load_checkpoint, save_learner
from pubzoo.train.config import TrainConfig, follows_another, resolve, resumed, with_flags
from pubzoo.train.keywords import Keywords, read_keywords
from pubzoo.train.run_files import CHECKPOINT, CONFIG

POLICIES = {"MlpPolicy": None, "GruPolicy": GRU}  # None leaves the choice to the settings
File = str | os.PathLike[str] | io.BufferedIOBase


class SelfPlayAlgorithm(Learner):
    def __init__(
        self,
        policy: Any = "MlpPolicy",
        env: str | TrainConfig | None = None,
        *,
        verbose: int = 0,
        tensorboard_log: str | None = None,
        policy_kwargs: dict[str, Any] | None = None,
        **settings: Any,
    ) -> None:
        network = POLICIES.get(policy, policy) if isinstance(policy, str) else policy
        if isinstance(env, TrainConfig):
            agents = settings.pop("agents", {})
            config, given = with_flags(env, settings) if settings else env, Keywords({}, agents, network)
        elif isinstance(env, str):
            if settings.get("seed", 0) is None:
                settings["seed"] = secrets.randbits(32)
            given = read_keywords(env, {"network": network} | (policy_kwargs or {}) | settings)
            config = resolve(given.flags)
        else:
            raise BadInput(f"self-play takes a game's name as env, not {env!r:.80}; for a VecEnv, use MaskablePPO")
        super().__init__(config, given.agents, given.network)
        self.observation_space, self.action_space = feature_space(self.variant), spaces.Discrete(self.variant.actions)
        self.verbose, self.tensorboard_log, self._custom_logger = verbose, tensorboard_log, False
        self._predicting, self._last_memory = seeded(derive_seed(config.seed, "predict")), np.zeros((0, 0), np.float32)

    @classmethod
    def from_config(cls, config: TrainConfig, agents: dict[str, Player] | None = None, network: Any = None) -> Self:
        return cls(network, config, agents=agents or {})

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
        """Train for so many decisions, or for the settings' own budget. A callback's step is one move at every table.

        With `reset_num_timesteps=False` the count and the schedules go on from where they are.
        """
        if not use_masking:
            raise BadInput("use_masking=False would play illegal moves")
        if follows_another():
            vars(self).update(vars(team.follow()))
            return self
        if reset_num_timesteps:
            self.num_timesteps = self.choices = self.choices_learned_from = 0
            self.seconds = self.seconds_in_sums = self.schedule_position = 0.0
        if total_timesteps is not None:
            whole = isinstance(total_timesteps, float) and total_timesteps.is_integer()
            steps = check_range("total_timesteps", int(total_timesteps) if whole else total_timesteps, 1, 10**15)
            self.config = with_flags(self.config, {"steps": self.num_timesteps + steps})
        if self.has_run_down and self.progress < 1:
            advice = "give a constant learning_rate=, or set model.schedule_position = 0"
            warnings.warn(f"the learning rate has run down, so the policy will barely change; {advice}", stacklevel=2)
        self.log_interval = log_interval or 10**15
        with self.seated():
            if not self._custom_logger and (self.verbose or self.tensorboard_log):
                self._logger: Logger = configure_logger(
                    self.verbose, self.tensorboard_log, tb_log_name, reset_num_timesteps
                )
            self.run_with(callback, progress_bar)
        return self

    def get_env(self) -> VecEnv:
        """Tables of one seat against `watch`, for callbacks and `evaluate_policy`. Training has its own."""
        if self.env is None:
            watch = self.agent(self.config.watch)
            self.env = make_sb3(self.config.env, self.n_envs, watch, self.seed, **self.config.options)  # type: ignore[arg-type]
        return self.env

    def set_random_seed(self, seed: int | None = None) -> None:
        if seed is not None:
            self.seed, self.config = seed, with_flags(self.config, {"seed": seed})
            self._predicting = seeded(derive_seed(seed, "predict"))

    def set_env(self, env: Any, force_reset: bool = True) -> None:
        raise BadInput("self-play deals its own tables, so it takes no env")

    def _get_torch_save_params(self) -> tuple[list[str], list[str]]:
        """What SB3's `get_parameters` and `set_parameters` cover."""
        return ["policy", "optimizer", *["critic"] * bool(self.critic)], []

    def set_parameters(self, load_path_or_dict: Any, exact_match: bool = True, device: Any = "auto") -> None:
        if not isinstance(load_path_or_dict, dict):
            raise BadInput("set_parameters takes what get_parameters gives; for a file, use SelfPlayPPO.load")
        super().set_parameters(load_path_or_dict, exact_match, device)
        self.average = {}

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
            inputs = (torch.from_numpy(array).to(self.device) for array in (observations, *memory))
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
            changed = {setting: getattr(self, name) for name, setting in CHANGEABLE.items()}
            run_folder.write_config(Path(folder), with_flags(self.config, changed))
            save_learner(Path(folder), self, "SelfPlayPPO.learn")
            with zipfile.ZipFile(packed, "w") as archive:
                for file in sorted(Path(folder).iterdir()):
                    archive.write(file, file.name)
            if isinstance(path, str | os.PathLike):
                write_whole(path if Path(path).suffix else f"{path}.zip", packed.getvalue())
            else:
                path.write(packed.getvalue())

    @classmethod
    def load(cls, path: File, env: Any = None, **settings: Any) -> Self:  # type: ignore[override]
        """The model in a file from `save`, or in a run folder. Nothing is unpickled or imported.

        A network, bot or game of your own must be named again, as `network=`, `opponents=` or `env=`.
        """
        if not isinstance(env, str | None):
            raise BadInput("self-play deals its own tables, so env can only name the model's game")
        with tempfile.TemporaryDirectory() as scratch:
            is_folder = isinstance(path, str | os.PathLike) and Path(path, CONFIG).is_file()
            folder = Path(path) if is_folder else _unpack(path, Path(scratch))  # type: ignore[arg-type]
            if env:
                find_game(env)  # a user's own game, before the file names it
            stored = run_folder.read_config(folder)
            given = read_keywords(env, settings, stored.variant())
            config = resumed(stored, {"device": "cpu"} | given.flags, path)
            model = cls.from_config(config, given.agents, given.network)
            load_checkpoint(folder / CHECKPOINT, model, stored)
        return model


def _unpack(path: Any, folder: Path) -> Path:
    if isinstance(path, str | os.PathLike) and not Path(path).is_file():
        path = f"{path}.zip"
    try:
        with zipfile.ZipFile(path) as archive:
            for name in (CONFIG, CHECKPOINT):
                if archive.getinfo(name).file_size > MAX_BYTES:
                    raise BadInput(f"{name} in {path} is larger than the limit of {MAX_BYTES:,} bytes")
                archive.extract(name, folder)
    except OSError as error:
        raise BadInput(f"cannot read {path}: {error.strerror}") from None
    except (zipfile.BadZipFile, KeyError, EOFError, RuntimeError) as error:
        raise BadInput(f"{path} is damaged, or not from SelfPlayPPO.save: {error}") from None
    return folder
