"""One learning seat against bots, as a Gymnasium environment and as a native vector environment."""

from typing import Any, Literal

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from pubzoo.agents.loader import AgentSpec, find_player
from pubzoo.arena.room import CALLER, one_against_the_rest, open_room
from pubzoo.envs.aec import RENDER_MODES, render
from pubzoo.envs.batch import MAX_TABLES, checked_actions
from pubzoo.envs.core.errors import BadInput, IllegalMove, check_range, unknown
from pubzoo.envs.core.records import Bools, Doubles, Floats, Longs
from pubzoo.envs.core.table import NOBODY
from pubzoo.envs.position import Position, observe_rows
from pubzoo.envs.variant import Variant

Illegal = Literal["raise", "random"]


class Lobby:
    """Tables with one seat each for the caller: seat 0 at table 0, seat 1 at table 1, and so on round."""

    def __init__(self, name: str, tables: int, opponents: AgentSpec, illegal: Illegal, options: dict[str, Any]) -> None:
        if illegal not in ("raise", "random"):
            raise unknown("illegal", illegal, ["raise", "random"])
        self.variant = Variant(name, options)
        self.rows = np.arange(check_range("tables", tables, 1, MAX_TABLES))
        self.seats = self.rows % self.variant.players
        self._opponents, self._illegal = find_player(opponents, self.variant), illegal
        self._owed = np.zeros(tables)  # earned before the seat's first move
        self.started = False

    def start(self, rng: np.random.Generator) -> None:
        owners = one_against_the_rest(len(self.rows), self.variant.players, CALLER, 0)
        self._rng, self.started = rng, True
        self._room = open_room(self.variant, [self._opponents], owners, int(rng.integers(2**63)))
        self.deal(self.rows)

    @property
    def room(self) -> Any:
        if not self.started:
            raise BadInput("there is no game yet: call reset() first")
        return self._room

    def deal(self, rows: Longs) -> None:
        self.room.deal_until_asked(rows, to_caller=True)
        self._owed[rows] = self.room.rewards[rows, self.seats[rows]]

    def step(self, actions: Any) -> tuple[Doubles, Bools, Bools]:
        """Play at every table that is not finished. Returns rewards, ended and truncated."""
        room = self.room
        live = room.seats != NOBODY
        if self._illegal == "random" and np.shape(actions) == live.shape:
            allowed = (room.masks * (np.arange(self.variant.actions) == np.asarray(actions)[:, None])).any(1)
            actions = np.where(allowed, actions, (self._rng.random(room.masks.shape) * room.masks).argmax(1))
        rows = live.nonzero()[0]
        room.play(rows, checked_actions(self.variant, room.states, self.masks().view(np.int8), actions)[rows])
        room.play_until_callers_turn(rows)
        rewards = (room.rewards[self.rows, self.seats] + self._owed) * live
        self._owed[:] = 0
        ended = live & (room.seats == NOBODY)
        observe_rows(room.engine, room.states, ended.nonzero()[0], self.seats, room.observations)
        return rewards, ended, ended & room.tables.truncated

    def observations(self) -> Floats:
        return self.room.observations.copy()

    def masks(self) -> Bools:
        """A finished table allows everything, since its next action is ignored."""
        return (self.room.masks != 0) | (self.room.seats == NOBODY)[:, None]

    def result(self, row: int) -> dict[str, float]:
        return {
            "win": float(self.room.wins[row, self.seats[row]]),
            "score": int(self.room.scores[row, self.seats[row]]),
        }


def _refuse_fixed_deal(options: dict[str, Any] | None) -> None:
    if options and options.keys() & {"first", "deck"}:
        raise BadInput("only an environment from pubzoo.make can fix `first` or `deck`")


class SeatEnv(gymnasium.Env):
    """A truncated game is also flagged as terminated: it is paid in full, so nothing may bootstrap from it."""

    metadata = {"render_modes": RENDER_MODES, "render_fps": 1}  # noqa: RUF012 (Gymnasium's convention)

    def __init__(
        self,
        name: str,
        opponents: AgentSpec = "expert",
        illegal: Illegal = "raise",
        render_mode: str | None = None,
        **options: Any,
    ) -> None:
        if render_mode is not None and render_mode not in RENDER_MODES:
            raise unknown("render_mode", render_mode, RENDER_MODES)
        self._lobby = Lobby(name, 1, opponents, illegal, options)
        self.render_mode = render_mode
        self.observation_space = self._lobby.variant.feature_space()
        self.action_space = gymnasium.spaces.Discrete(self._lobby.variant.actions)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Floats, dict[str, Any]]:
        _refuse_fixed_deal(options)
        super().reset(seed=seed)
        if seed is None and self._lobby.started:
            self._lobby.deal(self._lobby.rows)
        else:
            self._lobby.start(self.np_random)
        return self._shown({})

    def step(self, action: Any) -> tuple[Floats, float, bool, bool, dict[str, Any]]:
        if self._lobby.room.seats[0] == NOBODY:
            raise IllegalMove("the game is over: call reset()")
        try:
            rewards, ended, truncated = self._lobby.step([action])
        except IllegalMove as error:
            raise IllegalMove(f'{error}. For tools that ignore masks, pass illegal="random"') from None
        observation, info = self._shown(self._lobby.result(0) if ended[0] else {})
        return observation, float(rewards[0]), bool(ended[0]), bool(truncated[0]), info

    def _shown(self, info: dict[str, Any]) -> tuple[Floats, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        return self._lobby.observations()[0], info | {"action_mask": self._lobby.room.masks[0].copy()}

    def action_masks(self) -> Bools:
        return self._lobby.masks()[0]

    def _position(self) -> Position:
        return Position(self._lobby.variant, self._lobby.room.states[0])

    def legal_moves(self) -> dict[str, int]:
        return self._position().legal_moves()

    def render(self) -> Any:
        return render(self._position(), 0, self.render_mode)


class SeatVectorEnv(VectorEnv):
    """A finished table is dealt again on the next step, as Gymnasium's vector API expects."""

    metadata = {"autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012

    def __init__(
        self,
        name: str,
        num_envs: int = 1,
        opponents: AgentSpec = "expert",
        illegal: Illegal = "raise",
        **options: Any,
    ) -> None:
        if options.pop("render_mode", None):
            raise BadInput("the vector environment does not render; use gymnasium.make")
        self._lobby = Lobby(name, num_envs, opponents, illegal, options)
        self.num_envs = num_envs
        self.single_observation_space = self._lobby.variant.feature_space()
        self.single_action_space = gymnasium.spaces.Discrete(self._lobby.variant.actions)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)

    def reset(self, *, seed: int | None = None, options: dict[str, Any] | None = None) -> tuple[Floats, dict[str, Any]]:
        _refuse_fixed_deal(options)
        super().reset(seed=seed)
        self._lobby.start(self.np_random)
        return self._lobby.observations(), self._info()

    def step(self, actions: Any) -> tuple[Floats, Doubles, Bools, Bools, dict[str, Any]]:
        finished = (self._lobby.room.seats == NOBODY).nonzero()[0]
        rewards, ended, truncated = self._lobby.step(actions)
        self._lobby.deal(finished)
        return self._lobby.observations(), rewards, ended, truncated, self._info()

    def _info(self) -> dict[str, Any]:
        return {
            "action_mask": self.action_masks().view(np.int8),
            "_action_mask": np.ones(self.num_envs, bool),
        }

    def action_masks(self) -> Bools:
        return self._lobby.masks()
