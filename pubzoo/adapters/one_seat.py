"""What the Gymnasium and SB3 environments share: tables at which the caller has one seat each."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from functools import partial
from typing import Any, Literal

import gymnasium
import numpy as np

from pubzoo.arena.room import CALLER, Room, first_generators
from pubzoo.arena.seating import Opponents, find_opponents, find_seating, in_every_order
from pubzoo.envs.core.errors import BadInput, IllegalMove, check_range, unknown
from pubzoo.envs.core.records import Bools, Doubles, Floats, Longs
from pubzoo.envs.core.table import NOBODY
from pubzoo.envs.drivers.aec import RENDER_MODES, RESET_OPTIONS, render
from pubzoo.envs.drivers.batch import MAX_TABLES, checked_actions
from pubzoo.envs.drivers.bounds import feature_space
from pubzoo.envs.episodes.position import Position, observe_rows
from pubzoo.envs.variant import Variant

Illegal = Literal["raise", "random"]

METADATA: dict[str, Any] = {"render_modes": RENDER_MODES, "render_fps": 1}
_OWN_SETTINGS = ("opponents", "illegal", "render_mode", "tight_bounds")


class NotStarted(BadInput, gymnasium.error.ResetNeeded):
    pass


class NotOffered(BadInput, AttributeError):
    pass


def _room_seed(rng: np.random.Generator) -> int:
    return int(rng.integers(2**63))


class OneSeat:
    """A Room in which the caller has one seat at each table, with the checks on what callers give."""

    def __init__(
        self,
        name: str,
        tables: int,
        opponents: Opponents,
        illegal: Illegal,
        options: dict[str, Any],
        render_mode: str | None = None,
        tight_bounds: bool = True,
    ) -> None:
        if illegal not in ("raise", "random"):
            raise unknown("illegal", illegal, ["raise", "random"])
        if render_mode is not None and render_mode not in RENDER_MODES:
            raise unknown("render_mode", render_mode, RENDER_MODES)
        self.variant, self.render_mode, self._illegal = Variant(name, options), render_mode, illegal
        self.rows = np.arange(check_range("tables", tables, 1, MAX_TABLES))
        self.observation_space = feature_space(self.variant, tight_bounds)
        self.action_space: gymnasium.Space = gymnasium.spaces.Discrete(self.variant.actions)
        self._players, self._others = find_seating(find_opponents(opponents, self.variant), self.variant)
        self._room: Room | None = None
        self._notes: dict[tuple[int, str], Any] = {}  # what `set_attr` was given, by table and name
        self.rng: np.random.Generator | None = None

    @property
    def started(self) -> bool:
        return self._room is not None

    @property
    def room(self) -> Room:
        if self._room is None:
            raise NotStarted("there is no game yet: call reset() first")
        return self._room

    def start(self, rng: np.random.Generator, seeds: Mapping[int, int] | None = None) -> None:
        """Seat everyone anew, and deal.

        Over the tables, the caller takes each seat and the opponents each order. A lone table, and tables with
        `seeds` of their own, seat the caller first and the opponents as they were listed.
        """
        if seeds is not None or len(self.rows) == 1:
            owners = np.tile([CALLER, *self._others], (len(self.rows), 1))
        else:
            owners = in_every_order(self.rows, CALLER, self._others)
        self.rng, self.seats = rng, (owners == CALLER).argmax(1)
        self._room = Room(self.variant, self._players, owners, _room_seed(rng))
        self.deal(self.rows, seeds)

    def deal(self, rows: Longs, seeds: Mapping[int, int] | None = None) -> None:
        with self._closing_on_failure():
            if seeds:
                as_if_alone = [first_generators(_room_seed(np.random.default_rng(seed)), 1) for seed in seeds.values()]
                self.room.deal_until_asked(np.array(list(seeds)), *np.concatenate(as_if_alone, 1), to_caller=True)
                rows = np.setdiff1d(rows, list(seeds))
            self.room.deal_until_asked(rows, to_caller=True)

    @contextlib.contextmanager
    def _closing_on_failure(self) -> Iterator[None]:
        """A table left waiting for an opponent would show the caller that seat's cards."""
        try:
            yield
        except BaseException:
            self._room = None
            raise

    def finished(self) -> Bools:
        return self.room.seats == NOBODY

    def step(self, actions: Any) -> tuple[Doubles, Bools, Bools]:
        """Play at every table that is not finished. Returns rewards, ended and truncated."""
        room, live = self.room, ~self.finished()
        rows = live.nonzero()[0]
        actions = self._checked(actions)[rows]
        with self._closing_on_failure():
            room.play(rows, actions)
            room.play_until_callers_turn(rows)
        rewards = room.pay(rows)[self.rows, self.seats]
        ended = live & self.finished()
        if not ended.any():
            return rewards, ended, ended.copy()
        observe_rows(room.engine, room.states, ended.nonzero()[0], self.seats, room.observations)
        return rewards, ended, ended & room.tables.truncated

    def _checked(self, actions: Any) -> Longs:
        if self._illegal == "random":
            with contextlib.suppress(TypeError, ValueError):  # what is no array at all is refused below
                actions = self._made_legal(actions)
        try:
            return checked_actions(self.variant, self.room.states, self.masks().view(np.int8), actions)
        except IllegalMove as error:
            raise IllegalMove(f'{error}. For tools that ignore masks, pass illegal="random"') from None

    def _made_legal(self, given: Any) -> Any:
        actions, masks = np.asarray(given), self.room.masks
        if actions.shape != self.rows.shape or actions.dtype.kind not in "iu":
            return given
        assert self.rng
        allowed = (masks * (np.arange(self.variant.actions) == actions[:, None])).any(1)
        return np.where(allowed, actions.astype(np.int64), (self.rng.random(masks.shape) * masks).argmax(1))

    def observations(self) -> Floats:
        return self.room.observations.copy()

    def masks(self, rows: Any = slice(None)) -> Bools:
        """A finished table allows everything, since its next action is ignored."""
        return (self.room.masks[rows] != 0) | (self.room.seats[rows, None] == NOBODY)

    def results(self, rows: Longs) -> dict[str, np.ndarray]:
        own = rows, self.seats[rows]
        return {"win": self.room.wins[own], "score": self.room.scores[own].astype(np.int64)}

    def show(self, rows: Sequence[int] | Longs) -> None:
        for row in rows if self.render_mode == "human" else ():
            self.render(row)

    def render(self, row: int) -> Any:
        return render(Position(self.variant, self.room.states[row]), int(self.seats[row]), self.render_mode)

    def legal_moves(self, row: int) -> dict[str, int]:
        return Position(self.variant, self.room.states[row]).legal_moves()

    def _offered(self, row: int) -> dict[str, Any]:
        """What a table has for `get_attr`, `call` and `env_method`, in place of an environment of its own."""
        methods = {"action_masks": self.masks, "legal_moves": self.legal_moves, "render": self.render}
        offered = {name: getattr(self, name) for name in ("render_mode", "observation_space", "action_space")}
        offered |= {name: partial(method, row) for name, method in methods.items()}
        return offered | {"metadata": METADATA, "spec": None}

    def get_attr(self, row: int, name: str) -> Any:
        offered = self._offered(row := int(self.rows[row]))
        if name not in offered and (row, name) not in self._notes:
            raise NotOffered(f"a table has no {name!r:.80}; it has: {', '.join(offered)}")
        return self._notes.get((row, name), offered.get(name))

    def set_attr(self, row: int, name: str, value: Any) -> None:
        """A table keeps a caller's own attributes. Anything else would be ignored, and so is refused."""
        if self.is_setting(name) or name in self._offered(row) or hasattr(gymnasium.Env, name):
            raise NotOffered(f"set_attr cannot change {name!r}; make a new environment")
        self._notes[int(self.rows[row]), name] = value

    def is_setting(self, name: str) -> bool:
        return name in _OWN_SETTINGS or name in type(self.variant.options).model_fields

    def check_reset_options(self, options: Mapping[str, Any] | None) -> None:
        """None would have an effect."""
        if options is not None and not isinstance(options, Mapping):
            raise BadInput(f"options must be a dict, not {options!r:.80}")
        for name in options or ():
            if self.is_setting(name):
                raise BadInput(f"a reset cannot change {name!r}; give it when you make the environment")
            elsewhere = "; an environment from pubzoo.make takes it" * (name in RESET_OPTIONS)
            raise BadInput(f"this environment's reset has no option {name!r:.80}{elsewhere}")
