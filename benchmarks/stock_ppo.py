"""Our trainer beside stock MaskablePPO, on one thread each. It needs the `peers` extra.

python benchmarks/stock_ppo.py
"""

import time
from collections.abc import Callable
from typing import Any

import gymnasium
import pettingzoo
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.vec_env import DummyVecEnv

import pubzoo
from pubzoo.agents.policy import Policy
from pubzoo.train.machine import torch_threads
from pubzoo.train.ppo import SelfPlayPPO

TARGET, CHECK_GAMES, CHECK_SECONDS, GIVE_UP_SECONDS = 0.45, 2000, 2, 200
LEDUC_STEPS = 100_000


class Leduc(gymnasium.Env):
    """Self-play with one network in both seats, the usual way to put an AEC game under SB3."""

    def __init__(self) -> None:
        self.game = pettingzoo.make("aec", "classic/leduc_holdem-v4")
        self.game.reset(seed=0)
        self.observation_space = self.game.observation_space("player_0")["observation"]  # type: ignore[index]
        self.action_space = self.game.action_space("player_0")

    def _look(self) -> Any:
        self._seen: Any = self.game.observe(self.game.agent_selection)
        return self._seen["observation"]

    def reset(self, **_: Any) -> tuple[Any, dict[str, Any]]:
        self.game.reset()
        return self._look(), {}

    def step(self, action: Any) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        mover = self.game.agent_selection
        self.game.step(action)
        return self._look(), self.game.rewards[mover], self.game.terminations[mover], False, {}

    def action_masks(self) -> Any:
        return self._seen["action_mask"]


class UntilStrong(BaseCallback):
    """Stops at the target win rate against `rulebook`. The checks are left off the clock."""

    def __init__(self, policy: Callable[[], Policy]) -> None:
        super().__init__()
        self._policy, self.seconds, self.win_rate = policy, 0.0, 0.0

    def _on_training_start(self) -> None:
        self._since = time.perf_counter()

    def _on_rollout_start(self) -> None:
        if (elapsed := time.perf_counter() - self._since) >= CHECK_SECONDS:
            self.seconds += elapsed
            self.win_rate = pubzoo.compare("four_pints", self._policy(), "rulebook", CHECK_GAMES).win_rate
            self._since = time.perf_counter()

    def _on_step(self) -> bool:
        return self.win_rate < TARGET and self.seconds < GIVE_UP_SECONDS

    def __str__(self) -> str:
        return f"{self.win_rate:.1%} against rulebook after {self.seconds:.0f} s"


def ours(**settings: Any) -> SelfPlayPPO:
    return SelfPlayPPO("MlpPolicy", "four_pints", workers=1, **settings)


def main() -> None:
    ours().learn(1)  # compiles
    model = ours(seconds=15).learn()
    print(f"ours: {model.choices / model.seconds:,.0f} learner's choices/s")
    stock = MaskablePPO("MlpPolicy", DummyVecEnv([Leduc] * 64), n_steps=128, batch_size=2048, n_epochs=4, device="cpu")
    start = time.perf_counter()
    stock.learn(LEDUC_STEPS)
    print(f"stock on Leduc: {stock.num_timesteps / (time.perf_counter() - start):,.0f} decisions/s")

    model = ours(opponents="rulebook")
    model.learn(callback=(race := UntilStrong(model.as_policy)))
    print(f"ours, against rulebook as stock is: {race}", flush=True)
    # Our batch sizes, network, discount and step size, which suit this game far better than SB3's defaults.
    stock = MaskablePPO(
        "MlpPolicy",
        pubzoo.make_sb3("four_pints", tables=1024, opponents="rulebook"),
        n_steps=64,
        batch_size=2048,
        n_epochs=1,
        learning_rate=0.002,
        gamma=1,
        gae_lambda=0.9,
        ent_coef=0.01,
        policy_kwargs={"net_arch": [128, 128], "activation_fn": torch.nn.ReLU},
        seed=0,
        device="cpu",
    )
    stock.learn(10**10, race := UntilStrong(lambda: pubzoo.sb3_agent(stock)))
    print(f"stock on make_sb3: {race}")


if __name__ == "__main__":
    with torch_threads(1):
        main()
