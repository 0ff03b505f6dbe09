"""Stock Stable-Baselines3: a VecEnv of one seat against bots, and a trained model as an agent."""

import copy
import inspect
import time
from collections.abc import Callable
from typing import Any

import gymnasium
import numpy as np
import torch
from gymnasium.wrappers import FlattenObservation, NormalizeObservation, RescaleObservation
from stable_baselines3.common.policies import BasePolicy
from stable_baselines3.common.vec_env import VecEnv, VecFrameStack, unwrap_vec_wrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from pubzoo.adapters.one_seat import METADATA, Illegal, OneSeat
from pubzoo.agents.policy import Policy
from pubzoo.arena.seating import Opponents
from pubzoo.envs.core.errors import BadInput, check_range
from pubzoo.envs.core.records import Bools, Doubles, Floats, Longs, Mask
from pubzoo.envs.core.rng import MAX_SEED

Preprocess = Callable[[Floats], np.ndarray]


class SeatVecEnv(VecEnv):
    """What `make_sb3` returns. A finished table is dealt again within the step, and its info has an `episode`."""

    def __init__(self, seat: OneSeat, seed: int | None) -> None:
        self._seat, self._began = seat, time.time()
        self._rng = np.random.default_rng(None if seed is None else check_range("seed", seed, 0, MAX_SEED))
        self._returns, self._lengths = np.zeros(len(seat.rows)), np.zeros(len(seat.rows), np.int64)
        super().__init__(len(seat.rows), seat.observation_space, seat.action_space)
        self.metadata = dict(METADATA)

    def set_options(self, options: list[dict] | dict | None = None) -> None:
        for one in options if isinstance(options, list) else [options]:
            self._seat.check_reset_options(one)

    def reset(self) -> Floats:
        if self._seeds[0] is not None:
            self._rng = np.random.default_rng(self._seeds[0])
            self._reset_seeds()
        self._seat.start(self._rng)
        self._returns[:] = self._lengths[:] = 0
        return self._shown(self._seat.rows)

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        rewards, ended, _ = self._seat.step(self._actions)
        self._returns += rewards
        self._lengths += 1
        # A truncated game is paid in full, so SB3 must not bootstrap from it.
        infos = [{"action_mask": mask, "TimeLimit.truncated": False} for mask in self.action_masks().view(np.int8)]
        if len(rows := ended.nonzero()[0]):
            self._add_endings(infos, rows)
            self._returns[rows] = self._lengths[rows] = 0
            self._seat.deal(rows)
        return self._shown(rows), rewards.astype(np.float32), ended, infos

    def _add_endings(self, infos: list[dict[str, Any]], rows: Longs) -> None:
        seconds = round(time.time() - self._began, 6)
        results = {key: values.tolist() for key, values in self._seat.results(rows).items()}
        results["terminal_observation"] = self._seat.room.observations[rows]
        episodes = zip(self._returns[rows].tolist(), self._lengths[rows].tolist(), strict=True)
        results["episode"] = [{"r": earned, "l": length, "t": seconds} for earned, length in episodes]
        for key, values in results.items():
            for row, value in zip(rows.tolist(), values, strict=True):
                infos[row][key] = value

    def _shown(self, dealt: Longs) -> Floats:
        for row, mask in zip(dealt.tolist(), self._seat.room.masks[dealt], strict=True):
            self.reset_infos[row] = {"action_mask": mask}
        self._seat.show(self._seat.rows)
        return self._seat.observations()

    def action_masks(self) -> Bools:
        """[tables, actions], true where a move is legal."""
        return self._seat.masks()

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> list[Any]:
        if method_name == "action_masks":  # asked at every step
            return list(self.action_masks()[list(self._get_indices(indices))])
        return [method(*args, **kwargs) for method in self.get_attr(method_name, indices)]

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [self._seat.get_attr(row, attr_name) for row in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        for row in self._get_indices(indices):
            self._seat.set_attr(row, attr_name, value)

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def get_images(self) -> list[Any]:
        if self.render_mode != "rgb_array":
            raise BadInput('get_images needs make_sb3(..., render_mode="rgb_array")')
        return self.env_method("render")

    def close(self) -> None:
        """There is nothing to release."""


def make_sb3(
    name: str,
    tables: int = 256,
    opponents: Opponents = "expert",
    seed: int | None = None,
    illegal: Illegal = "raise",
    render_mode: str | None = None,
    tight_bounds: bool = True,
    **options: Any,
) -> SeatVecEnv:
    """An SB3 VecEnv for stock MaskablePPO, with float32 observations [tables, features]. `options` are the game's.

    `opponents` is one agent, or a list with one for each other seat. With `illegal="random"` an illegal action
    plays a random legal move, for algorithms that know no masks. `tight_bounds` is as in `make`.
    """
    return SeatVecEnv(OneSeat(name, tables, opponents, illegal, options, render_mode, tight_bounds), seed)


class Sb3Policy(Policy):
    """What `sb3_agent` returns. Where a policy without masks picks an illegal move, it plays a random legal one."""

    def __init__(self, policy: Any, preprocess: Preprocess | None = None) -> None:
        self._policy, self._preprocess = policy, preprocess

    def __getstate__(self) -> dict[str, Any]:
        """Without the last distribution, whose tensors belong to a graph and cannot be copied."""
        policy = copy.copy(self._policy)
        policy.optimizer = None
        if hasattr(policy, "action_dist"):
            policy.action_dist = copy.copy(policy.action_dist)
            policy.action_dist.distribution = None
        return vars(self) | {"_policy": policy}

    def probabilities(self, observations: Floats, masks: Mask) -> Doubles:
        features = self._preprocess(observations) if self._preprocess else observations
        self._check_fit(features.shape[1:], masks.shape[1])
        legal, training = masks != 0, self._policy.training
        self._policy.set_training_mode(False)
        try:
            with torch.no_grad():
                probs = self._preferences(features, legal).astype(np.float64)
        finally:
            self._policy.set_training_mode(training)
        probs = legal * (probs + (probs * ~legal).sum(1, keepdims=True) / legal.sum(1, keepdims=True))
        return probs / probs.sum(1, keepdims=True)

    def _preferences(self, features: np.ndarray, legal: Bools) -> np.ndarray:
        policy = self._policy
        if not hasattr(policy, "get_distribution"):  # DQN and its kin
            return np.eye(legal.shape[1])[policy.predict(features, deterministic=True)[0]]
        masks = [legal] if "action_masks" in inspect.signature(policy.get_distribution).parameters else []
        return policy.get_distribution(policy.obs_to_tensor(features)[0], *masks).distribution.probs.cpu().numpy()

    def _check_fit(self, shape: tuple[int, ...], actions: int) -> None:
        taken, played = self._policy.observation_space.shape, self._policy.action_space.n
        if (shape, actions) == (taken, played):
            return
        frames, left_over = divmod(int(np.prod(taken)), int(np.prod(shape)))
        if actions == played and frames > 1 and not left_over:
            raise BadInput(f"the model takes a stack of {frames} frames, and an agent is given one observation")
        raise BadInput(
            f"the model takes {' × '.join(map(str, taken))} features and {played} actions, not "
            f"{' × '.join(map(str, shape))} and {actions}: it is for another game or other options"
        )


def _as_in_training(model: Any) -> Preprocess | None:
    """What the model's environment did to observations, or a refusal where that cannot be repeated."""
    env, normalizer = model.get_env(), model.get_vec_normalize_env()
    if normalizer is None and model._last_original_obs is not None:
        raise BadInput(
            "the model was trained under VecNormalize, whose statistics are not in its file: load it with "
            "env=VecNormalize.load(path, env), or pass preprocess=that.normalize_obs"
        )

    def under(wrapper: type) -> bool:
        return env is not None and not getattr(env.unwrapped, "closed", False) and any(env.env_is_wrapped(wrapper))

    harmless = under(FlattenObservation) and not (under(NormalizeObservation) or under(RescaleObservation))
    if under(gymnasium.ObservationWrapper) and not harmless:
        raise BadInput(
            f"the model was trained under a wrapper that changes observations, {env.env_method('__str__')[0]}: "
            "pass preprocess=, a function that does the same to an array [rows, features]"
        )
    return normalizer.normalize_obs if normalizer else None


def sb3_agent(model: Any, preprocess: Preprocess | None = None) -> Policy:
    """A trained SB3 model as an agent for `compare`, `tournament`, `load_agent` and `opponents=`.

    It takes MaskablePPO, PPO, A2C, DQN and `SelfPlayPPO`, and repeats the model's VecNormalize. For any other change
    that training made to observations, give `preprocess`, a function of a float32 array [rows, features].
    """
    if hasattr(model, "as_policy"):
        if preprocess:
            raise BadInput("SelfPlayPPO trains on the observations as they are, so it takes no preprocess")
        return model.as_policy()
    policy = getattr(model, "policy", None)
    if not isinstance(policy, BasePolicy):
        raise BadInput(f"sb3_agent takes a Stable-Baselines3 model, not {type(model).__name__}")
    if hasattr(policy, "lstm_actor"):
        raise BadInput("sb3_agent cannot carry the memory of a recurrent model such as RecurrentPPO")
    if not isinstance(policy.action_space, gymnasium.spaces.Discrete) or policy.observation_space.shape is None:
        spaces = f"{type(policy.observation_space).__name__} and {type(policy.action_space).__name__}"
        raise BadInput(f"sb3_agent takes a model with Box observations and Discrete actions, not {spaces}")
    if model.get_env() and unwrap_vec_wrapper(model.get_env(), VecFrameStack):
        raise BadInput("the model takes a stack of frames (VecFrameStack), and an agent is given one observation")
    return Sb3Policy(policy, preprocess or _as_in_training(model))
