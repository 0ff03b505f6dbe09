"""A game together with checked options: all that the drivers need to know."""

import hashlib
import json
import os
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache, cached_property
from typing import Any

import numpy as np

from pubzoo.envs.core import pointers
from pubzoo.envs.core.arrays import as_array
from pubzoo.envs.core.cache import compiling_ahead
from pubzoo.envs.core.cards import CARD_NAMES, RANK_NAMES
from pubzoo.envs.core.engine import MAX_FEATURES, MAX_STATE_WORDS, REWARD_MODES, WORD_BYTES, Engine
from pubzoo.envs.core.errors import BadInput, check_range, unknown
from pubzoo.envs.core.fields import named_fields
from pubzoo.envs.core.files import read_toml
from pubzoo.envs.core.flat_state import Plan, flatten, plan_for
from pubzoo.envs.core.game import Game
from pubzoo.envs.core.pointers import link
from pubzoo.envs.core.records import Bytes, Floats, Longs
from pubzoo.envs.core.rng import derive_seed
from pubzoo.envs.core.scene import seat_name
from pubzoo.envs.core.setups import Setup, require
from pubzoo.envs.core.table import MAX_SEATS, NOBODY, Table
from pubzoo.envs.registry import GameName, Listing, ensure_registered, find_game, listing_of

FEATURE_BYTES = np.float32().itemsize
LARGEST_FEATURE = 2.0**28  # above any score that the limits on options allow


class Variant:
    """A game with its options: `players`, and the sizes `features`, `actions` and `state_size`."""

    def __init__(self, name: GameName, options: Mapping[str, Any]) -> None:
        self.game = find_game(name)
        self.options = self.game.options.check(dict(options), self.game.name)
        self.players = self.options.players
        self.seat_names = [seat_name(seat) for seat in range(self.players)]
        self.named_moves = cache(self._name_moves)  # (mover, context) -> the name of each action
        self.actions = len(self.named_moves(0, 0))
        self.state_words = self.game.state.dtype.itemsize // WORD_BYTES
        self.view_size = self.game.view.dtype.itemsize // FEATURE_BYTES
        self.features = self.view_size - self.game.unused_features(self.options)
        _check_records(self.game)
        check_range(f"the seats in {self.game.id}", self.players, 2, MAX_SEATS)

    def __reduce__(self) -> tuple[Any, ...]:
        # The engine holds addresses, which mean nothing in another process.
        return _revive, (listing_of(self.game.id), self.option_values())

    def __deepcopy__(self, memo: dict[int, Any]) -> "Variant":
        return self

    def option_values(self) -> dict[str, Any]:
        """Every option as self-contained JSON data."""
        return self.options.model_dump(mode="json")

    def changed(self, **options: Any) -> "Variant":
        return Variant(self.game.id, self.option_values() | options)

    @property
    def members(self) -> list["Variant"]:
        """Those that share the tables. Only a Mix has more than itself."""
        return [self]

    @cached_property
    def varied(self) -> list[str]:
        """The options in which the members differ."""
        return []

    @cached_property
    def order(self) -> tuple[list[int], list[int]]:
        """The numbers of the features and of the actions, as they would stand if the options were in order."""
        features, actions = self.game.levels.order(self.options) if self.game.levels else ([], [])
        return [*features, *range(len(features), self.features)], [*actions, *range(len(actions), self.actions)]

    @cached_property
    def in_order(self) -> bool:
        return all(numbers == sorted(numbers) for numbers in self.order)

    def _name_moves(self, mover: int, context: int) -> list[str]:
        # As many places as the largest table has, so that the actions do not depend on `players`.
        empty = ["(empty)"] * (self.game.options.player_counts()[-1] - self.players)
        return self.game.moves(self.options, self.seat_names[mover:] + self.seat_names[:mover] + empty, context)

    def move_names(self, state: Any, mover: int) -> list[str]:
        """The name of each action, for the mover in a state record."""
        return self.named_moves(mover, int(self.game.move_context(state)))

    def legal_moves(self, state: Any, mover: int, mask: Bytes) -> dict[str, int]:
        names = self.move_names(state, mover)
        return {names[action]: action for action in mask.nonzero()[0].tolist()}

    @cached_property
    def vocabulary(self) -> dict[str, list[str]]:
        shared = {"card": CARD_NAMES, "rank": RANK_NAMES, "seat": self.seat_names}
        return {**shared, **self.game.vocabulary(self.options)}

    @cached_property
    def units(self) -> Floats:
        return np.array([unit for _, unit in self.game.view.numbers()], np.float32)

    @cached_property
    def layout(self) -> str:
        """A hash of what each feature and action means. A policy fits only the layout it was trained on."""
        features = list(self.game.view.numbers())[: self.features]
        return hashlib.sha256(repr((features, self.actions)).encode()).hexdigest()[:16]

    @cached_property
    def snapshot_key(self) -> Longs:
        """Ties a snapshot's checksum to this game, its options and the layout of its state."""
        seed = derive_seed(0, self.game.id, self._identity(), self.game.state.dtype)
        return np.random.default_rng(seed).integers(-(2**63), 2**63, self.state_words)

    def _identity(self) -> str:
        return json.dumps(self.option_values())

    def _link_readers(self, engine: Engine) -> None:
        game = self.game
        engine.observe = link(game.observe, game.state, pointers.NUMBER, game.view)
        engine.legal = link(game.rules.legal, game.state, pointers.MASK)
        engine.standing = link(game.standing, game.state, pointers.STANDINGS) if game.standing else 0

    @cached_property
    def _engine(self) -> np.ndarray:
        game = self.game
        holder, engine = Engine.blank()
        with compiling_ahead(lambda: self._link_readers(engine)):
            engine.reset = link(game.rules.reset, game.state, pointers.CARDS)
            engine.step = link(game.rules.step, game.state, pointers.NUMBER)
        self._link_readers(engine)
        engine.reward = REWARD_MODES.index(self.options.reward)
        engine.features = self.features
        engine.scale[: self.view_size] = 1 / self.units
        return holder

    @cached_property
    def undealt(self) -> Longs:
        """[members, state_words]: the state from which each is dealt, which holds its options."""
        blank, state = self.game.state.blank()
        blank["table"]["max_steps"] = self.options.max_steps
        self.game.configure(state, self.options)
        return blank.view(np.int64).reshape(1, -1)

    def new_engine(self) -> np.ndarray:
        return self._engine.copy()

    def link_resample(self) -> int:
        return link(self.game.rules.resample, self.game.state, pointers.NUMBER)

    def share_tables(self, tables: int) -> Longs:
        """For each of so many tables, the number of its member."""
        return np.arange(tables) % len(self.members)

    def new_states(self, generators: Longs, members: Longs | None = None) -> Longs:
        """A row of words for each generator, ready to be dealt."""
        states = np.zeros((len(generators), self.state_words), np.int64)
        tables = self.named(states).table
        sizes = self.players if members is None else np.array([member.players for member in self.members])[members]
        tables.rng, tables.players = generators, sizes
        return states

    def named(self, states: Longs) -> Any:
        """Rows of words as the game's state records, sharing their memory."""
        return states.view(self.game.state.dtype).reshape(-1).view(np.recarray)

    @cached_property
    def _plan(self) -> Plan:
        return plan_for(self.game.state)  # type: ignore[arg-type]

    @property
    def state_size(self) -> int:
        """The length of `env.state()`."""
        return self._plan.columns

    def flatten_states(self, states: Longs, out: Floats | None = None) -> Floats:
        """Rows of words, [rows, state_words], as `env.state()` gives them: float32 [rows, state_size]."""
        states = np.require(as_array("states", states), requirements=["C", "A", "W", "E"])
        if states.dtype != np.int64 or states.shape[1:] != (self.state_words,):
            raise BadInput(f"states must be int64 [rows, {self.state_words}], not {states.dtype} {list(states.shape)}")
        shape = (len(states), self.state_size)
        if out is None:
            out = np.empty(shape, np.float32)
        elif not isinstance(out, np.ndarray) or (out.dtype, out.shape) != (np.float32, shape) or not out.flags.carray:
            raise BadInput(f"out must be a writable, contiguous float32 array of shape {shape}")
        flatten(self._plan, states, out)
        return out

    def views(self, observations: Floats) -> Any:
        """Rows of observations as the game's view records, in its own units."""
        whole = np.empty((len(observations), self.view_size), np.float32)
        whole[:, self.features :] = 0
        np.multiply(observations, self.units[: self.features], out=whole[:, : self.features])
        return whole.view(self.game.view.dtype).reshape(-1).view(np.recarray)

    def fields(self, observations: Any) -> dict[str, Floats]:
        """Observations, [..., features], as an array for each field, in the game's own units.

        A field of a nested record is named as `players.cards`, and has the shape [..., players].
        """
        observations = as_array("observations", observations, np.float32)
        if observations.shape[-1:] != (self.features,):
            raise BadInput(f"observations must have shape (..., {self.features}), not {observations.shape}")
        views = self.views(observations.reshape(-1, self.features))
        return dict(_leaves(np.asarray(views).reshape(observations.shape[:-1])))

    def decode(self, vector: Any) -> dict[str, Any]:
        given = vector.get("observation") if isinstance(vector, Mapping) else vector
        vector = as_array("an observation", given, np.float32)
        if vector.shape != (self.features,):
            raise BadInput(f"an observation of {self.game.id} has shape ({self.features},), not {vector.shape}")
        if not np.abs(vector).max() <= LARGEST_FEATURE:
            raise BadInput(f"the observation holds a number that is not finite, or is beyond {LARGEST_FEATURE:,.0f}")
        return self.named_view(vector)

    def named_view(self, observation: Floats) -> dict[str, Any]:
        """As `decode`, for the engine's own observations, which need no check."""
        return named_fields(self.game.view, observation * self.units[: self.features])

    def stacked_cards(self, names: Sequence[str]) -> Bytes:
        """Turn the `deck` option of `reset` into card numbers."""
        words, deck = self.vocabulary["card"], Counter(self.game.deck(self.options))
        names = names.tolist() if isinstance(names, np.ndarray) else names
        if isinstance(names, str) or not isinstance(names, Sequence) or len(names) > deck.total():
            raise BadInput(f"deck must be a list of at most {deck.total()} card names")
        numbers = {words[card].casefold(): card for card in deck}
        cards = []
        for name in names:
            if str(name).casefold() not in numbers:
                raise unknown("card", name, (words[card] for card in deck))
            cards.append(numbers[str(name).casefold()])
        for card in Counter(cards) - deck:
            raise BadInput(f"deck lists {words[card]} {cards.count(card)} times, but it has {deck[card]}")
        return np.array(cards, np.int8)

    def stated_position(self, given: Any, first: int = NOBODY) -> Setup:
        """Read the `position` option of `reset`, whose mover is the `first` seat if that is given too."""
        if self.game.position is None:
            raise BadInput(f"{self.game.name} has no words for a position; replay a record up to a move instead")
        where = "the position"
        if isinstance(given, str | os.PathLike):
            where, given = os.fspath(given), read_toml(given)
            require(given, f"{where} is empty")
        setup = self.game.position.check(given, where)
        if first not in (NOBODY, setup.mover) and "mover" in setup.model_fields_set:
            raise BadInput(f"first is {first}, but the position's mover is {setup.mover}")
        return setup if first == NOBODY else setup.model_copy(update={"mover": first})


@cache
def _check_records(game: Game) -> None:
    """Compiled code trusts all this, and a user's game may have it wrong."""
    first_field = next(iter(game.state.declared.items()), None)
    if not first_field or (first_field[0], first_field[1][0]) != ("table", Table):
        raise BadInput(f"the first field of {game.id}'s state must be `table: Table`")
    check_range(f"the bytes in {game.id}'s state", game.state.dtype.itemsize, 1, MAX_STATE_WORDS * WORD_BYTES)
    check_range(f"the features in {game.id}'s view", game.view.dtype.itemsize // FEATURE_BYTES, 1, MAX_FEATURES)
    if any(field.dtype != np.float32 for _, field in _leaves(np.zeros(0, game.view.dtype))):
        raise BadInput(f"every field of {game.id}'s view must be `float` or `Floats`")


def _leaves(records: np.ndarray, prefix: str = "") -> Iterator[tuple[str, np.ndarray]]:
    for name in records.dtype.names or ():
        field = records[name]
        yield from _leaves(field, f"{prefix}{name}.") if field.dtype.names else [(prefix + name, field)]


def _revive(listing: Listing, options: dict[str, Any]) -> Variant:
    return Variant(ensure_registered(listing), options)
