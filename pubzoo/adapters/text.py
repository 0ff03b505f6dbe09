"""The games behind TextArena's interface."""

import functools
from typing import Any

import numpy as np

from pubzoo.envs.core.errors import BadInput, check_range, missing_extra
from pubzoo.envs.core.events import SPECTATOR
from pubzoo.envs.core.rng import derive_seed
from pubzoo.envs.core.table import NOBODY
from pubzoo.envs.drivers.aec import TableEnv
from pubzoo.envs.episodes.chronicle import ending
from pubzoo.envs.registry import find_game, games
from pubzoo.envs.text.answers import read_reply, text_of
from pubzoo.envs.text.prompt import briefing, retold, situation
from pubzoo.envs.text.scenes import table_text
from pubzoo.envs.variant import Variant

try:
    import textarena
    from textarena import ObservationType
except ModuleNotFoundError:
    raise missing_extra("make_text", "textarena") from None

MOST_ERRORS = 100


class TextEnv(textarena.Env):
    """An unwrapped TextArena environment, whose observations are lists of messages. Forced moves play themselves."""

    def __init__(self, name: str, error_allowance: int = 1, **options: Any) -> None:
        self.table = TableEnv(Variant(name, options))
        self.env_id = f"pubzoo/{self.table.variant.game.id}"
        self.error_allowance = check_range("error_allowance", error_allowance, 0, MOST_ERRORS)
        self._state: Any = None
        self._rng = np.random.default_rng()

    @property
    def state(self) -> Any:
        if self._state is None:
            raise BadInput("there is no game yet: call reset() first")
        return self._state

    def reset(self, num_players: int | None = None, seed: int | None = None) -> None:
        if num_players not in (None, self.table.variant.players):
            self.table = TableEnv(self.table.variant.changed(players=num_players))
        self.table.reset(seed=seed)
        if seed is not None:
            self._rng = np.random.default_rng(derive_seed(seed, "invalid replies"))
        variant = self.table.variant
        self._told, self._earned = [0] * variant.players, np.zeros(variant.players)
        self._state = textarena.MinimalMultiPlayerState(variant.players, error_allowance=self.error_allowance)
        self.state.reset(
            game_state={},
            player_prompt_function=lambda player_id, game_state: briefing(variant, player_id),
            role_mapping=dict(enumerate(variant.seat_names)),
        )
        for info in self.state.game_info.values():
            info["invalid_replies"] = 0
        self._go_on()

    def step(self, action: str) -> tuple[bool, dict[str, Any]]:
        """Past its allowance of invalid replies, a seat's move is random, and `close` reports it."""
        state, moves = self.state, self.table.legal_moves()
        if state.done:
            return True, {}
        seat, reply = state.current_player_id, text_of(action)
        state.add_observation(reply, ObservationType.PLAYER_ACTION, seat, seat)  # its reasoning may show its hand
        move, fault = read_reply(reply, moves)
        if move is None and state.set_invalid_move(fault):
            state.game_info[seat]["invalid_replies"] += 1
            move = list(moves)[self._rng.integers(len(moves))]
        _, info = state.step()
        if move is not None:
            self._play(moves[move])
            self._go_on()
        return state.done, info

    def _play(self, action: int) -> None:
        self.table.step(action)
        self._earned += self.table.position.rewards

    def _go_on(self) -> None:
        position = self.table.position
        while len(moves := self.table.legal_moves()) == 1:
            self._play(*moves.values())
        if position.mover != NOBODY:
            self.state.manually_set_current_player_id(position.mover)
            self._tell(position.mover)
            return
        for seat in range(position.variant.players):
            self._tell(seat)
        self.state.set_game_outcome(dict(enumerate(self._earned.tolist())), ending(position))

    def _tell(self, seat: int) -> None:
        news = retold(self.table.variant, self.table.chronicle.history(seat, self._told[seat]))
        self._told[seat] += len(news)
        self.state.add_observation("\n".join(news), ObservationType.GAME_MESSAGE, to_id=seat)
        self.state.add_observation(situation(self.table.position, seat), ObservationType.GAME_BOARD, to_id=seat)

    def get_board_str(self) -> str:
        """The table as a spectator sees it, for TextArena's renderer."""
        return table_text(self.table.position, SPECTATOR)


class PromptWrapper(textarena.ObservationWrapper):
    """Gives a seat's `prompt` as its observation. Unlike TextArena's own wrappers, that does not grow with the game."""

    def observation(self, player_id: int, observation: list[tuple[int, str, Any]]) -> str:
        table = self.env.table
        refusals = [text for _, text, kind in observation if kind == ObservationType.GAME_ADMIN]
        return "\n\n".join([table.prompt(table.possible_agents[player_id]), *refusals[-1:]])


def make_text(name: str, raw: bool = False, **options: Any) -> Any:
    """A TextArena environment. `options` are the game's, and `error_allowance`.

    Its observations are strings, as from `textarena.make`. With `raw` they are lists of messages, for its wrappers.
    """
    env = TextEnv(name, **options)
    return env if raw else PromptWrapper(env)


def register_games() -> None:
    """List each game with `textarena.make`, as "pubzoo/bullshit-v0" and "pubzoo/bullshit-v0-raw"."""
    for game_id in (find_game(name).id for name in games()):
        for suffix, wrappers in (("", [PromptWrapper]), ("-raw", [])):
            if (env_id := f"pubzoo/{game_id}{suffix}") not in textarena.envs.registration.ENV_REGISTRY:
                textarena.register(env_id, functools.partial(TextEnv, game_id), wrappers)
