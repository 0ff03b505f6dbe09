"""The games as OpenSpiel's. Chance moves first, and fixes all the luck of a game; then the seats play."""

import copy
import functools
import json
from collections import defaultdict
from collections.abc import Callable
from typing import Any, ClassVar
from urllib.parse import quote, unquote

import numpy as np

from pubzoo.envs.core.errors import BadInput, IllegalMove, check_range, missing_extra
from pubzoo.envs.core.events import SPECTATOR
from pubzoo.envs.core.rng import seeded
from pubzoo.envs.core.scene import seat_name
from pubzoo.envs.core.table import NOBODY
from pubzoo.envs.episodes.chronicle import Chronicle, Deal
from pubzoo.envs.episodes.position import Position
from pubzoo.envs.registry import GameName, games
from pubzoo.envs.text.scenes import table_text
from pubzoo.envs.variant import LARGEST_FEATURE, Variant

try:
    import pyspiel
except ModuleNotFoundError:
    raise missing_extra("OpenSpiel", "openspiel") from None

MOST_LISTED_DEALS = 400_000
SEED_BYTES = 4
GRAIN = 2.0**-44  # of returns. Its multiples add up exactly, and OpenSpiel wants a zero sum to be exactly 0
_DEFAULT, _AS_JSON = "default", "json-"  # for an option that is no number or word, such as a card list

Outcomes = list[tuple[int, float]]


class _SeededLuck:
    """After the first seat, chance draws the bytes of the seed that shuffles the cards."""

    draws, kinds = SEED_BYTES, 256

    def outcomes(self, drawn: tuple[int, ...]) -> Outcomes:
        return [(byte, 1 / self.kinds) for byte in range(self.kinds)] * (len(drawn) < SEED_BYTES)

    def name(self, outcome: int) -> str:
        return f"seed byte {outcome}"

    def deal(self, first: int, drawn: tuple[int, ...]) -> Deal:
        return Deal(seeded(int.from_bytes(drawn)), first, np.zeros(0, np.int8))


class _ListedLuck:
    """After the first seat, chance deals the cards one by one, from the game's list of its deals."""

    def __init__(self, variant: Variant) -> None:
        self._variant, self.kinds = variant, len(variant.vocabulary["card"])

    @functools.cached_property
    def _chances(self) -> dict[tuple[int, ...], dict[int, float]]:
        """For the cards dealt so far, the chance of those and each next card."""
        assert self._variant.game.deals
        chances: dict[tuple[int, ...], dict[int, float]] = defaultdict(lambda: defaultdict(float))
        for cards, chance in self._variant.game.deals(self._variant.options)[1]:
            for place, card in enumerate(cards):
                chances[tuple(cards[:place])][int(card)] += chance
        return chances

    @property
    def draws(self) -> int:
        return 1 + max(map(len, self._chances))

    def outcomes(self, drawn: tuple[int, ...]) -> Outcomes:
        chances = self._chances.get(drawn, {})
        total = sum(chances.values())
        return [(card, chance / total) for card, chance in sorted(chances.items())]

    def name(self, outcome: int) -> str:
        return f"deal {self._variant.vocabulary['card'][outcome]}"

    def deal(self, first: int, drawn: tuple[int, ...]) -> Deal:
        return Deal(seeded(0), first, np.array(drawn, np.int8))


def _lists_its_deals(variant: Variant) -> bool:
    try:
        return variant.game.deals is not None and variant.game.deals(variant.options)[0] <= MOST_LISTED_DEALS
    except BadInput:  # not with these options
        return False


class _Play:
    """A game after its deal. `before` holds, for each seat, what it knew when the chronicle began."""

    def __init__(self, chronicle: Chronicle, before: list[str]) -> None:
        self.chronicle, self.before = chronicle, before
        self.position = chronicle.opening()
        self.rewards = self.returns = np.zeros(chronicle.variant.players)

    def __deepcopy__(self, memo: dict[int, Any]) -> "_Play":
        """OpenSpiel copies a state for every move that it tries."""
        twin, variant = copy.copy(self), self.chronicle.variant
        twin.position = Position(variant, self.position.state)
        twin.chronicle = Chronicle(variant, self.chronicle.start)
        twin.chronicle.actions += self.chronicle.actions
        return twin

    def play(self, action: int) -> None:
        self.position.play(action)
        self.chronicle.actions.append(action)
        self.rewards = self.position.rewards.copy()
        self.returns = np.round((self.returns + self.rewards) / GRAIN) * GRAIN
        if self.chronicle.variant.options.reward != "score":
            self.returns[np.abs(self.returns).argmin()] -= self.returns.sum()


class State(pyspiel.State):
    """OpenSpiel copies and serialises a state by its attributes."""

    def __init__(self, game: "Game") -> None:
        super().__init__(game)
        self.luck: tuple[int, ...] = ()
        self.play: _Play | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return _revive_state, (self.get_game(), self.serialize())

    def __str__(self) -> str:
        table = f"\n{table_text(self.play.position, SPECTATOR)}" if self.play else ""
        return f"Actions: {self.history_str()}{table}"

    def current_player(self) -> int:
        if not self.play:
            return pyspiel.PlayerId.CHANCE
        return pyspiel.PlayerId.TERMINAL if self.is_terminal() else self.play.position.mover

    def is_terminal(self) -> bool:
        return self.play is not None and self.play.position.mover == NOBODY

    def chance_outcomes(self) -> Outcomes:
        """The first seats are numbered after the other outcomes, so that a number has one name all through a game."""
        luck, players = self.get_game().luck, self.num_players()
        if not self.luck:
            return [(luck.kinds + seat, 1 / players) for seat in range(players)]
        return [] if self.play else luck.outcomes(self.luck[1:])

    def _legal_actions(self, player: int) -> list[int]:
        return self.play.position.mask.nonzero()[0].tolist() if self.play else []

    def _apply_action(self, action: int) -> None:
        if action not in self.legal_actions():  # the compiled rules check nothing
            raise IllegalMove(f"action {action} is not legal here; the legal ones: {self.legal_actions()}")
        if self.play:
            self.play.play(action)
            return
        self.luck += (action,)
        if not self.chance_outcomes():
            game = self.get_game()
            deal = game.luck.deal(self.luck[0] - game.luck.kinds, self.luck[1:])
            self.play = _Play(Chronicle(game.variant, deal), game.variant.seat_names)

    def _action_to_string(self, player: int, action: int) -> str:
        game = self.get_game()
        if player == pyspiel.PlayerId.CHANCE:
            first = action - game.luck.kinds
            return game.luck.name(action) if first < 0 else f"{seat_name(first)} is first"
        return game.variant.move_names(self.play.position.record, player)[action] if self.play else str(action)

    def _pays_at_the_end(self) -> bool:
        return self.get_game().get_type().reward_model == pyspiel.GameType.RewardModel.TERMINAL

    def rewards(self) -> list[float]:
        return self.play.rewards.tolist() if self.play and not self._pays_at_the_end() else self.returns()

    def returns(self) -> list[float]:
        if self.play and (self.is_terminal() or not self._pays_at_the_end()):
            return self.play.returns.tolist()
        return [0.0] * self.num_players()

    def known_to(self, seat: int) -> str:
        """The information state: the seat's name, and all that it has seen."""
        return "\n".join([self.play.before[seat], *self.play.chronicle.history(seat)]) if self.play else seat_name(seat)

    def resample_from_infostate(self, player: int, sampler: Callable[[], float]) -> "State":
        """A state that `player` cannot tell from this one. Its list of actions starts afresh."""
        if not self.play:
            raise BadInput("there is nothing to resample before the deal")
        seat = check_range("player", player, 0, self.num_players() - 1)
        position = self.play.position.resampled(seat, seeded(int(sampler() * 2**53)))
        twin = self.get_game().state_at(position, seat, self.known_to(seat))
        twin.play.returns = self.play.returns
        return twin


def _revive_state(game: "Game", text: str) -> State:
    return game.deserialize_state(text)


class _Observer:
    """OpenSpiel's interface for a seat's observation or, with `recalls`, its information state."""

    def __init__(self, game: "Game", recalls: bool) -> None:
        self._recalls, variant = recalls, game.variant
        self.tensor: Any = None
        self.dict: dict[str, np.ndarray] = {}
        if not recalls or game.get_type().provides_information_state_tensor:
            self.tensor = np.zeros(variant.features + variant.players * recalls, np.float32)
            observation, seat = np.split(self.tensor, [variant.features])
            self.dict = {"observation": observation} | ({"seat": seat} if recalls else {})

    def set_from(self, state: State, player: int) -> None:
        if self.tensor is None:
            raise BadInput("no tensor holds a whole history of this game; use observation_tensor")
        seat = check_range("player", player, 0, state.num_players() - 1)
        self.dict["observation"][:] = state.play.position.observe(seat) if state.play else 0
        if self._recalls:
            self.dict["seat"][:] = np.arange(state.num_players()) == seat

    def string_from(self, state: State, player: int) -> str:
        seat = check_range("player", player, 0, state.num_players() - 1)
        return table_text(state.play.position, seat) if state.play and not self._recalls else state.known_to(seat)


class Game(pyspiel.Game):
    """Each game has a subclass, which `pyspiel.load_game` calls with its parameters."""

    default: ClassVar[Variant]

    def __init__(self, given: Variant | dict[str, Any]) -> None:
        variant = given if isinstance(given, Variant) else Variant(self.default.game.id, _as_options(given))
        luck = _ListedLuck(variant) if _lists_its_deals(variant) else _SeededLuck()
        most = 1.0 if variant.options.reward == "win" else 2 * LARGEST_FEATURE
        info = pyspiel.GameInfo(
            num_distinct_actions=variant.actions,
            max_chance_outcomes=luck.kinds + variant.players,
            num_players=variant.players,
            min_utility=-most,
            max_utility=most,
            utility_sum=None if variant.options.reward == "score" else 0.0,
            max_game_length=variant.options.max_steps,
        )
        super().__init__(_game_type(variant, self.default), info, _as_parameters(variant, self.default))
        self.variant, self.luck = variant, luck

    def __reduce__(self) -> tuple[Any, ...]:
        return game_for, (self.variant,)

    def new_initial_state(self) -> State:
        return State(self)

    def max_chance_nodes_in_history(self) -> int:
        return 1 + self.luck.draws

    def make_py_observer(self, kind: Any = None, parameters: dict[str, Any] | None = None) -> _Observer | None:
        """An observer shows all that one seat knows. For any other kind, OpenSpiel expects None."""
        if parameters:
            raise BadInput("an observer takes no parameters")
        if kind and not (kind.public_info and kind.private_info == pyspiel.PrivateInfoType.SINGLE_PLAYER):
            return None
        return _Observer(self, bool(kind and kind.perfect_recall))

    def state_at(self, position: Position, seat: int, known: str) -> Any:
        """A state for a position that was resampled for `seat`. Each other seat knows only what it sees there."""
        seats = range(self.variant.players)
        before = [known if other == seat else table_text(position, other) for other in seats]
        state = State(self)
        state.luck = (self.luck.kinds + int(position.table.first),)
        state.play = _Play(Chronicle(self.variant, position.state), before)
        return state


def _as_parameters(variant: Variant, default: Variant) -> dict[str, Any]:
    """A parameter is a number or a word, of one type, and has no bracket or comma."""
    defaults = default.option_values()

    def as_parameter(key: str, value: Any) -> Any:
        if isinstance(defaults[key], int | float):
            return value
        if isinstance(defaults[key], str):
            return quote(value, safe="")
        return _DEFAULT if value == defaults[key] else _AS_JSON + quote(json.dumps(value), safe="")

    return {key: as_parameter(key, value) for key, value in variant.option_values().items()}


def _as_options(parameters: dict[str, Any]) -> dict[str, Any]:
    def as_option(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        return json.loads(unquote(value.removeprefix(_AS_JSON))) if value.startswith(_AS_JSON) else unquote(value)

    return {key: as_option(value) for key, value in parameters.items() if value != _DEFAULT}


def _game_type(variant: Variant, default: Variant) -> pyspiel.GameType:
    kinds, reward, counts = pyspiel.GameType, variant.options.reward, variant.options.player_counts()
    listed = _lists_its_deals(variant)  # such a game is short, and its observations forget nothing
    return pyspiel.GameType(
        short_name=f"pubzoo_{variant.game.name}",
        long_name=variant.game.title,
        dynamics=kinds.Dynamics.SEQUENTIAL,
        chance_mode=kinds.ChanceMode.EXPLICIT_STOCHASTIC,
        information=kinds.Information.IMPERFECT_INFORMATION,
        utility=kinds.Utility.GENERAL_SUM if reward == "score" else kinds.Utility.ZERO_SUM,
        reward_model=kinds.RewardModel.TERMINAL if reward == "win" or listed else kinds.RewardModel.REWARDS,
        max_num_players=counts[-1],
        min_num_players=counts[0],
        provides_information_state_string=True,
        provides_information_state_tensor=listed,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification=_as_parameters(default, default),
    )


@functools.cache
def _registered(name: str) -> type[Game]:
    default = Variant(name, {})
    kind = type("Game", (Game,), {"default": default})
    pyspiel.register_game(_game_type(default, default), kind)
    return kind


def game_for(variant: Variant) -> Game:
    return _registered(variant.game.id)(variant)


def make_openspiel(name: GameName, **options: Any) -> Game:
    """The game as a `pyspiel.Game`. `options` are the game's, such as `players`.

    Actions have pubzoo's numbers. An information state's string is the seat's history, and the observation tensor is
    its observation. `pyspiel.load_game("pubzoo_bullshit(players=3)")` works too, once this has been called.
    """
    return game_for(Variant(name, options))


for _name in games():
    _registered(Variant(_name, {}).game.id)
