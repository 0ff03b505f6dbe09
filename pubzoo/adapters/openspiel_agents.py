"""OpenSpiel's policies and bots at pubzoo's tables.

An OpenSpiel state holds every card, so they are never shown the real one. They get the seat's true information
state, in a position where all that the seat cannot know has been dealt again.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from pubzoo.adapters.openspiel import Game, State, game_for, pyspiel
from pubzoo.agents.checked import checked_probabilities
from pubzoo.agents.seat import Agent, AgentMaker, Seat
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.records import Doubles
from pubzoo.envs.drivers.aec import Observation
from pubzoo.envs.variant import Variant

# isort: split
from open_spiel.python.algorithms.ismcts import ISMCTSBot  # after the adapter, which names the extra if it is missing

_SEEDS = 2**31  # OpenSpiel's are C ints


def _is_policy(given: object) -> bool:
    return hasattr(given, "action_probabilities") and not isinstance(given, type)


def _is_bot(given: object) -> bool:
    return isinstance(given, pyspiel.Bot)


class _Seated:
    def __init__(self, seat: Seat, game: Game) -> None:
        self.seat, self.game, self.player = seat, game, game.variant.seat_names.index(seat.name)

    def state(self) -> State:
        known = "\n".join([self.seat.name, *self.seat.history()])
        return self.game.state_at(self.seat.resample().position, self.player, known)


class _SeatedPolicy(_Seated):
    def __init__(self, seat: Seat, game: Game, policy: Any) -> None:
        super().__init__(seat, game)
        self.policy = policy
        if own := getattr(policy, "game", None):
            _check_fits(own, game.variant)

    def probabilities(self, observation: Observation) -> Doubles:
        mask = observation["action_mask"]
        weights = np.zeros(len(mask))
        for action, chance in self.policy.action_probabilities(self.state()).items():
            weights[action] = chance
        return checked_probabilities(type(self.policy).__name__, [weights], mask[None])[0]

    def act(self, observation: Observation) -> int:
        probs = self.probabilities(observation)
        return int(self.seat.rng.choice(len(probs), p=probs))


class _SeatedBot(_Seated):
    """`source` is a bot, or makes one for each game."""

    def __init__(self, seat: Seat, game: Game, source: Any) -> None:
        super().__init__(seat, game)
        self.source = source
        self.reset()

    def reset(self) -> None:
        made = not _is_bot(self.source)
        self.bot = self.source(self.game, self.player, int(self.seat.rng.integers(_SEEDS))) if made else self.source
        if not _is_bot(self.bot):
            raise BadInput(f"the function must return a pyspiel.Bot, not {self.bot!r:.80}")
        if isinstance(self.bot, pyspiel.MCTSBot | pyspiel.ISMCTSBot):
            raise BadInput(
                "OpenSpiel's C++ searches crash on any Python game; use those of open_spiel.python.algorithms"
            )
        if hasattr(self.bot, "player_id") and self.bot.player_id() != self.player:
            raise BadInput(f"the bot of player {self.bot.player_id()} cannot sit as {self.seat.name}")
        if self._has_own("inform_action") and not self._has_own("restart_at"):
            raise BadInput("a bot that follows inform_action needs restart_at too, since others' moves may be hidden")
        if made and isinstance(self.bot, ISMCTSBot) and not self.bot._resampler_cb:  # its own takes no seed
            self.bot.set_resampler(lambda state, player: state.resample_from_infostate(player, self.seat.rng.random))

    def _has_own(self, method: str) -> bool:
        return getattr(type(self.bot), method) is not getattr(pyspiel.Bot, method)

    def act(self, observation: Observation) -> int:
        state = self.state()
        if self._has_own("restart_at") or type(self.bot) is pyspiel.Bot:  # a C++ bot's class does not tell
            self.bot.restart_at(state)
        return int(self.bot.step(state))


def _check_fits(game: Any, variant: Variant) -> None:
    if not isinstance(game, Game) or game.variant.game.id != variant.game.id:
        raise BadInput(f"the policy is for {game.get_type().short_name}, not {variant.game.id}")
    options = variant.option_values()
    for option, own in game.variant.option_values().items():
        if own != options[option]:
            raise BadInput(f"the policy is for {option}={own!r:.80}, not {options[option]!r:.80}")


class _OpenSpielAgent:
    def __init__(self, source: Any, name: str) -> None:
        self._source, self.__name__ = source, name

    def __call__(self, seat: Seat) -> Agent:
        variant, source = seat.resample(0).variant, self._source
        if isinstance(source, Sequence):
            if len(source) != variant.players:
                raise BadInput(f"the list has {len(source)} players, and the table has {variant.players}")
            source = source[variant.seat_names.index(seat.name)]
        return (_SeatedPolicy if _is_policy(source) else _SeatedBot)(seat, game_for(variant), source)


def openspiel_agent(source: Any, name: str | None = None) -> AgentMaker:
    """An OpenSpiel policy or bot as an agent for `compare`, `gauntlet`, `tournament`, `exploit` and `load_agent`.

    `source` is a policy, with `action_probabilities(state)`; or a `pyspiel.Bot`; or a list with one for each player.
    It may also be a function `(game, player, seed)`, which makes a bot for each game and so plays repeatably.
    """
    each = source if isinstance(source, list | tuple) else [source]
    if not each or not all(_is_policy(one) or _is_bot(one) or callable(one) for one in each):
        raise BadInput(f"openspiel_agent takes a policy, a bot, a list of them or a function, not {source!r:.80}")
    if type(source) is pyspiel.Bot or (_is_bot(source) and hasattr(source, "player_id")):
        raise BadInput(
            "this bot plays one seat; give a list with one for each player, or a function (game, player, seed)"
        )
    return _OpenSpielAgent(source, name or getattr(each[0], "__name__", type(each[0]).__name__))
