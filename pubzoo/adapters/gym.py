"""One learning seat against bots, as a Gymnasium environment and as a native vector environment."""

from collections.abc import Sequence
from typing import Any

import gymnasium
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from pubzoo.adapters.one_seat import METADATA, Illegal, OneSeat
from pubzoo.arena.seating import Opponents
from pubzoo.envs.core.errors import BadInput, IllegalMove, check_range, unknown
from pubzoo.envs.core.records import Bools, Doubles, Floats, Longs
from pubzoo.envs.core.rng import MAX_SEED

Info = dict[str, Any]


def _is_list(seed: Any) -> bool:
    return isinstance(seed, list | tuple | range) or (isinstance(seed, np.ndarray) and seed.ndim > 0)


class SeatEnv(gymnasium.Env):
    """What `gymnasium.make("pubzoo/NAME-v0")` gives: one seat against `opponents`. `options` are the game's.

    `opponents` is one agent, or a list with one for each other seat. An observation is float32 [features].
    A truncated game is also flagged as terminated: it is paid in full, so nothing may bootstrap from it.
    """

    metadata = METADATA

    def __init__(
        self,
        name: str,
        opponents: Opponents = "expert",
        illegal: Illegal = "raise",
        render_mode: str | None = None,
        tight_bounds: bool = True,
        **options: Any,
    ) -> None:
        self._seat = OneSeat(name, 1, opponents, illegal, options, render_mode, tight_bounds)
        self.metadata = dict(METADATA)  # Gymnasium's vector environments write into it
        self.render_mode = render_mode
        self.observation_space, self.action_space = self._seat.observation_space, self._seat.action_space

    def reset(self, *, seed: int | None = None, options: Info | None = None) -> tuple[Floats, Info]:
        self._seat.check_reset_options(options)
        super().reset(seed=seed)
        if self._seat.started and self._seat.rng is self.np_random:
            self._seat.deal(self._seat.rows)
        else:
            self._seat.start(self.np_random)
        return self._shown({})

    def step(self, action: Any) -> tuple[Floats, float, bool, bool, Info]:
        if self._seat.finished()[0]:
            raise IllegalMove("the game is over: call reset()")
        rewards, ended, truncated = self._seat.step([action])
        results = self._seat.results(self._seat.rows) if ended[0] else {}
        observation, info = self._shown({key: values.item() for key, values in results.items()})
        return observation, float(rewards[0]), bool(ended[0]), bool(truncated[0]), info

    def _shown(self, info: Info) -> tuple[Floats, Info]:
        self._seat.show([0])
        return self._seat.observations()[0], info | {"action_mask": self.action_masks().view(np.int8)}

    def action_masks(self) -> Bools:
        """[actions], true where a move is legal. A finished game allows every action, which a vector env ignores."""
        return self._seat.masks(0)

    def legal_moves(self) -> dict[str, int]:
        """The legal moves by name, with their action numbers."""
        return self._seat.legal_moves(0)

    def render(self) -> Any:
        return self._seat.render(0)


class SeatVectorEnv(VectorEnv):
    """What `gymnasium.make_vec("pubzoo/NAME-v0")` gives: `num_envs` tables, stepped in one compiled call.

    It takes `SeatEnv`'s arguments, and any of Gymnasium's three `autoreset_mode`s.
    Observations are float32 [num_envs, features].
    """

    metadata = METADATA | {"autoreset_mode": AutoresetMode.NEXT_STEP}

    def __init__(
        self,
        name: str,
        num_envs: int = 1,
        opponents: Opponents = "expert",
        illegal: Illegal = "raise",
        render_mode: str | None = None,
        tight_bounds: bool = True,
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        **options: Any,
    ) -> None:
        if options.pop("max_episode_steps", None) is not None:
            raise BadInput('max_episode_steps needs vectorization_mode="sync"; or use the option max_steps')
        try:
            self.autoreset_mode = AutoresetMode(autoreset_mode)
        except ValueError:
            raise unknown("autoreset_mode", autoreset_mode, (mode.value for mode in AutoresetMode)) from None
        self._seat = OneSeat(name, num_envs, opponents, illegal, options, render_mode, tight_bounds)
        self.metadata = METADATA | {"autoreset_mode": self.autoreset_mode}
        self.num_envs, self.render_mode = len(self._seat.rows), render_mode
        self.single_observation_space = self._seat.observation_space
        self.single_action_space = self._seat.action_space
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)

    def reset(
        self, *, seed: int | Sequence[int | None] | None = None, options: Info | None = None
    ) -> tuple[Floats, Info]:
        """One `seed` gives unrelated tables. With a list, table i plays as `SeatEnv` does with `seed[i]`.

        `options={"reset_mask": mask}`, with a bool [num_envs], deals only those tables.
        """
        seat, rows = self._seat, self._rows_to_reset(options)
        whole = len(rows) == self.num_envs and not (seat.started and "reset_mask" in (options or ()))
        if whole and not _is_list(seed):
            super().reset(seed=None if seed is None else check_range("seed", seed, 0, MAX_SEED))
            seat.start(self.np_random)
        else:
            seeds = self._seeds_by_table(seed, rows)
            if whole and (len(seeds) == self.num_envs or not seat.started):
                super().reset(seed=next(iter(seeds.values()), None))
                seat.start(self.np_random, seeds)
            else:
                seat.deal(rows, seeds)
        seat.show(rows)
        return seat.observations(), self._infos(rows, action_mask=self.action_masks()[rows].view(np.int8))

    def _rows_to_reset(self, options: Info | None) -> Longs:
        if not isinstance(options, dict) or "reset_mask" not in options:
            self._seat.check_reset_options(options)
            return self._seat.rows
        self._seat.check_reset_options({key: value for key, value in options.items() if key != "reset_mask"})
        mask = options["reset_mask"]
        if not isinstance(mask, np.ndarray) or mask.dtype != bool or mask.shape != (self.num_envs,):
            raise BadInput(f"reset_mask must be a bool array of shape ({self.num_envs},)")
        return mask.nonzero()[0]

    def _seeds_by_table(self, seed: Any, rows: Longs) -> dict[int, int]:
        if seed is None:
            return {}
        if not _is_list(seed):
            seed = range(first := check_range("seed", seed, 0, MAX_SEED), first + self.num_envs)
        if len(seed) != self.num_envs:
            raise BadInput(f"a list of seeds must have one a table: {self.num_envs}, not {len(seed)}")
        return {row: check_range("seed", seed[row], 0, MAX_SEED) for row in rows.tolist() if seed[row] is not None}

    def step(self, actions: Any) -> tuple[Floats, Doubles, Bools, Bools, Info]:
        """`actions` is int [num_envs]. Where a game ends, the infos hold its `win` and `score`."""
        seat, waiting = self._seat, self._seat.finished().nonzero()[0]
        if len(waiting) and self.autoreset_mode == AutoresetMode.DISABLED:
            raise IllegalMove(f'table {waiting[0]} is finished: call reset(options={{"reset_mask": ...}})')
        rewards, ended, truncated = seat.step(actions)
        rows = ended.nonzero()[0]
        infos = self._infos(rows, **seat.results(rows))
        if self.autoreset_mode == AutoresetMode.SAME_STEP and len(rows):
            infos, waiting = self._final_infos(ended, infos), rows
        if len(waiting):
            seat.deal(waiting)
        seat.show(seat.rows)
        infos |= {"action_mask": self.action_masks().view(np.int8), "_action_mask": np.ones(self.num_envs, bool)}
        return seat.observations(), rewards, ended, truncated, infos

    def _infos(self, rows: Longs, **values: np.ndarray) -> Info:
        """As Gymnasium lays them out: an array for each key, and under `_key` the tables that have it."""
        infos: Info = {}
        for key, value in values.items() if len(rows) else ():
            infos[key] = np.zeros((self.num_envs, *value.shape[1:]), value.dtype)
            infos[f"_{key}"] = np.zeros(self.num_envs, bool)
            infos[key][rows], infos[f"_{key}"][rows] = value, True
        return infos

    def _final_infos(self, ended: Bools, results: Info) -> Info:
        room, rows = self._seat.room, ended.nonzero()[0]
        observations = np.full(self.num_envs, None, object)
        for row in rows:
            observations[row] = room.observations[row].copy()
        info = results | self._infos(rows, action_mask=self._seat.masks(rows).view(np.int8))
        return {"final_obs": observations, "_final_obs": ended.copy(), "final_info": info, "_final_info": ended.copy()}

    def action_masks(self) -> Bools:
        """[num_envs, actions], true where a move is legal. A finished table allows every action."""
        return self._seat.masks()

    def render(self) -> tuple[Any, ...]:
        """A frame for each table, as its learning seat sees it."""
        return self.call("render")

    def call(self, name: str, *args: Any, **kwargs: Any) -> tuple[Any, ...]:
        """Each table's attribute, called if it is a method."""
        found = (self._seat.get_attr(row, name) for row in range(self.num_envs))
        return tuple(value(*args, **kwargs) if callable(value) else value for value in found)

    def get_attr(self, name: str) -> tuple[Any, ...]:
        return self.call(name)

    def set_attr(self, name: str, values: Any) -> None:
        values = values if isinstance(values, list | tuple) else [values] * self.num_envs
        if len(values) != self.num_envs:
            raise BadInput(f"set_attr takes one value, or one a table: {self.num_envs}, not {len(values)}")
        for row, value in enumerate(values):
            self._seat.set_attr(row, name, value)
