"""Stock Stable-Baselines3: a VecEnv of one seat against bots, and a trained model as an agent."""

from typing import Any

import gymnasium
import numpy as np
import torch
from stable_baselines3.common.vec_env import VecEnv
from stable_baselines3.common.vec_env.base_vec_env import VecEnvIndices, VecEnvStepReturn

from pubzoo.adapters.gym import Illegal, Lobby
from pubzoo.agents.loader import AgentSpec
from pubzoo.agents.policy import Policy
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.records import Bools, Doubles, Floats, Mask


class SeatVecEnv(VecEnv):
    """A finished table is dealt again within the step, as SB3 expects."""

    render_mode = None

    def __init__(self, lobby: Lobby, seed: int | None) -> None:
        self._lobby, self._rng = lobby, np.random.default_rng(seed)
        self._returns, self._lengths = np.zeros((2, len(lobby.rows)))
        super().__init__(
            len(lobby.rows), lobby.variant.feature_space(), gymnasium.spaces.Discrete(lobby.variant.actions)
        )

    def reset(self) -> Floats:
        if self._seeds[0] is not None:
            self._rng = np.random.default_rng(self._seeds[0])
            self._reset_seeds()
        self._lobby.start(self._rng)
        self._returns[:] = self._lengths[:] = 0
        return self._lobby.observations()

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> VecEnvStepReturn:
        rewards, ended, _ = self._lobby.step(self._actions)
        self._returns += rewards
        self._lengths += 1
        infos: list[dict[str, Any]] = [{} for _ in range(self.num_envs)]
        for row in (finished := ended.nonzero()[0]):
            infos[row] = self._lobby.result(int(row)) | {
                "episode": {"r": self._returns[row], "l": int(self._lengths[row])},
                "terminal_observation": self._lobby.room.observations[row].copy(),
                "TimeLimit.truncated": False,  # a truncated game is paid in full, so SB3 must not bootstrap
            }
        self._returns[finished] = self._lengths[finished] = 0
        self._lobby.deal(finished)
        return self._lobby.observations(), rewards.astype(np.float32), ended, infos

    def action_masks(self) -> Bools:
        return self._lobby.masks()

    def env_method(self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any) -> list[Any]:
        return list(getattr(self, method_name)(*args, **kwargs)[list(self._get_indices(indices))])

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(self, attr_name) for _ in self._get_indices(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        setattr(self, attr_name, value)

    def env_is_wrapped(self, wrapper_class: type, indices: VecEnvIndices = None) -> list[bool]:
        return [False for _ in self._get_indices(indices)]

    def close(self) -> None:
        """There is nothing to release."""


def make_sb3(
    name: str,
    tables: int = 256,
    opponents: AgentSpec = "expert",
    seed: int | None = None,
    illegal: Illegal = "raise",
    **options: Any,
) -> SeatVecEnv:
    """An SB3 VecEnv for stock MaskablePPO. `options` are the game's."""
    return SeatVecEnv(Lobby(name, tables, opponents, illegal, options), seed)


class Sb3Policy(Policy):
    def __init__(self, policy: Any) -> None:
        self._policy = policy

    def probabilities(self, observations: Floats, masks: Mask) -> Doubles:
        expected = (self._policy.observation_space.shape[0], self._policy.action_space.n)
        if (observations.shape[1], masks.shape[1]) != expected:
            raise BadInput(f"the model takes {expected[0]} features and {expected[1]} actions: it is for another game")
        with torch.no_grad():
            features = self._policy.obs_to_tensor(observations)[0]
            chances = self._policy.get_distribution(features, masks != 0).distribution.probs.cpu().numpy()
        chances = chances.astype(np.float64) * masks
        return chances / chances.sum(1, keepdims=True)


def sb3_agent(model: Any) -> Policy:
    """A trained MaskablePPO model as an agent for `compare`, `tournament`, `load_agent` and `opponents=`."""
    return Sb3Policy(model.policy)
