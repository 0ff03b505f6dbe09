"""What an agent gets in place of the environment, and the agents that play a policy at one seat."""

from collections.abc import Callable, Iterator
from typing import Any, Protocol

import numpy as np

from pubzoo.agents.checked import CheckedPolicy
from pubzoo.agents.policy import checked_inputs
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.records import Doubles, Floats, Mask
from pubzoo.envs.drivers.aec import Observation, TableEnv
from pubzoo.envs.episodes.chronicle import Chronicle
from pubzoo.envs.episodes.position import Position

_ONLY_TABLE = np.zeros(1, np.int64)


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

    def _turn(self) -> tuple[bytes, bytes, int]:
        """For another process: the observation, the mask, and the public number on which the moves' names depend."""
        position = self.__env.position
        return (
            position.observation.tobytes(),
            position.mask.tobytes(),
            int(position.variant.game.move_context(position.record)),
        )

    def view(self) -> dict[str, Any]:
        """The observation as named fields, in the game's own units."""
        return self.__env.view(self.name)

    def history(self) -> list[str]:
        """All that this seat has seen, in order."""
        return self.__env.history(self.name)

    def scores(self) -> dict[str, int]:
        """Each seat's score, which all can see. The highest wins."""
        return self.__env.scores()

    def winners(self) -> list[str]:
        """Who won, or who leads."""
        return self.__env.winners()

    def text(self) -> str:
        """The table as this seat sees it now."""
        return self.__env.text(self.name)

    def rules_text(self) -> str:
        """The rules and the goal, for these options."""
        return self.__env.rules_text()

    def prompt(self) -> str:
        """The rules, what this seat has seen, the table and its moves, for a language model."""
        return self.__env.prompt(self.name)

    def resample(self, seed: int | None = None) -> TableEnv:
        """A playable copy of the game, with all that this seat cannot know dealt again."""
        return self.__env.resample(self.name, int(self.rng.integers(2**63)) if seed is None else seed)


class Agent(Protocol):
    def act(self, observation: Observation) -> int: ...


AgentMaker = Callable[[Seat], Agent]


def start_game(agent: Agent) -> None:
    """A bot may have `reset`."""
    getattr(agent, "reset", lambda: None)()


class PolicyAgent:
    def __init__(self, checked: CheckedPolicy, seat: Seat) -> None:
        self.policy, self.seat, self._checked = checked.policy, seat, checked

    def probabilities(self, observation: Observation) -> Doubles:
        """The probability of each action."""
        try:
            row = [observation["observation"]], [observation["action_mask"]]
        except (KeyError, IndexError, TypeError):
            raise BadInput('an agent takes a dict of "observation" and "action_mask", as env.observe gives') from None
        features, masks = checked_inputs(*row, self._checked.variant.features, self._checked.variant.actions)
        if not masks.any():
            raise BadInput(f"the mask is empty: {self.seat.name} is not to move")
        return self._answer(features, masks)

    def _answer(self, observations: Floats, masks: Mask) -> Doubles:
        return self._checked.answer(observations, masks, _ONLY_TABLE, _ONLY_TABLE)[0]

    def act(self, observation: Observation) -> int:
        running = self.probabilities(observation).cumsum()
        return int(running.searchsorted(self.seat.rng.random() * running[-1], "right"))


class MemoryAgent(PolicyAgent):
    """Shows a policy each of its seat's choices once and in order, however often or seldom the agent is asked."""

    def __init__(self, checked: CheckedPolicy, seat: Seat, env: TableEnv) -> None:
        super().__init__(checked, seat)
        self._env, self._seats = env, np.array([env.seat_number(seat.name)])
        self._game: Chronicle | None = None

    def _start(self, game: Chronicle) -> None:
        self._game, self._replayed = game, 0
        self._answers: dict[int, Doubles] = {}  # by the number of moves before
        self._checked.new_games(_ONLY_TABLE)
        self._shadow = game.opening()

    def _missed(self, game: Chronicle) -> Iterator[Position]:
        for action in game.actions[self._replayed :]:
            if self._shadow.mover == self._seats[0] and self._replayed not in self._answers:
                yield self._shadow
            self._shadow.play(action)
            self._replayed += 1

    def _answer(self, observations: Floats, masks: Mask) -> Doubles:
        game = self._env.chronicle
        if not self.seat.legal_moves():
            raise BadInput(f"{self.seat.name} is not to move, and a policy with memory answers only for its own game")
        if game is not self._game:
            self._start(game)
        for missed in self._missed(game):
            self._checked.answer(missed.observation[None], missed.mask[None], self._seats, _ONLY_TABLE)
        if self._replayed not in self._answers:
            self._answers = {self._replayed: self._checked.answer(observations, masks, self._seats, _ONLY_TABLE)[0]}
        return self._answers[self._replayed].copy()
