"""What an agent gets in place of the environment, and the agent that plays a policy."""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np

from pubzoo.agents.policy import Policy
from pubzoo.envs.aec import Observation, TableEnv
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.records import Doubles


class Seat:
    """One seat's window on a game. Nothing here depends on a card that the seat has not seen."""

    def __init__(self, env: TableEnv, name: str, rng: np.random.Generator) -> None:
        env.seat_number(name)
        self.name = name
        self.rng = rng
        self.__env = env

    def legal_moves(self) -> dict[str, int]:
        """Empty when another seat is to move, since its moves would show its hand."""
        env = self.__env
        return env.legal_moves() if env.position.mover == env.seat_number(self.name) else {}

    def view(self) -> dict[str, Any]:
        return self.__env.view(self.name)

    def history(self) -> list[str]:
        return self.__env.history(self.name)

    def text(self) -> str:
        return self.__env.text(self.name)

    def resample(self, seed: int | None = None) -> TableEnv:
        return self.__env.resample(self.name, int(self.rng.integers(2**63)) if seed is None else seed)


class Agent(Protocol):
    def act(self, observation: Observation) -> int: ...


AgentMaker = Callable[[Seat], Agent]


def start_game(agent: Agent) -> None:
    """A bot may have `reset`."""
    getattr(agent, "reset", lambda: None)()


class PolicyAgent:
    def __init__(self, policy: Policy, seat: Seat, sizes: tuple[int, int]) -> None:
        self.policy, self.seat, self._sizes = policy, seat, sizes

    def probabilities(self, observation: Observation) -> Doubles:
        """The chance of each action."""
        features = np.array(observation["observation"], np.float32)
        mask = np.array(observation["action_mask"], np.int8)
        if (features.shape, mask.shape) != ((self._sizes[0],), (self._sizes[1],)):
            raise BadInput(f"this agent takes {self._sizes[0]} features and a mask of {self._sizes[1]} actions")
        if not mask.any():
            raise BadInput(f"the mask is empty: {self.seat.name} is not to move")
        return self.policy.probabilities(features[None], mask[None])[0]

    def act(self, observation: Observation) -> int:
        running = self.probabilities(observation).cumsum()
        return int(running.searchsorted(self.seat.rng.random() * running[-1], "right"))
