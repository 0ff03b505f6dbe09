"""The agents that need a Seat at one table of a room. The room plays the game, and their environment follows it."""

import math
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import numpy as np

from pubzoo.agents.checked import BotFailure, CheckedPolicy, blame
from pubzoo.agents.loader import Player, seat_rng
from pubzoo.agents.policy import Policy
from pubzoo.agents.seat import start_game
from pubzoo.agents.text.agent import TextPlayer
from pubzoo.arena.entrant import SeatedEntrant
from pubzoo.envs.core.records import Longs
from pubzoo.envs.core.table import NOBODY
from pubzoo.envs.drivers.aec import TableEnv
from pubzoo.envs.episodes.chronicle import Deal
from pubzoo.envs.variant import Variant

_ONLY_TABLE = np.zeros(1, np.int64)


class BotTable:
    """`players` is by seat. `ask` calls their code, as `Clock.ask` does.

    A game ends where a player fails, with its seat and the error in `failure`.
    """

    def __init__(
        self, variant: Variant, players: Mapping[int, Player], seed: int, series: int | None, ask: Callable[..., Any]
    ) -> None:
        self.env, self.players, self._series, self._ask = TableEnv(variant), players, series, ask
        self._rngs = {seat: seat_rng(seed, variant.seat_names[seat]) for seat in players}
        self.agents: dict[int, Any] = {}
        self.replies: list[tuple[int, int, bool]] = []  # each text choice: its step, its seat, and if invalid
        self.failure: tuple[int, BotFailure] | None = None

    def deal(self, generator: Longs, rng: Longs | None, number: int) -> None:
        """`number` is the game's in its series."""
        if self._series and not number:
            self.agents.clear()
        self.env.start(Deal(generator, NOBODY, np.zeros(0, np.int8)))
        self.replies, self.failure = [], None
        for seat, player in self.players.items():
            if not self.failure:
                with self._blaming(seat):
                    self._start(seat, player, rng, number)

    @contextmanager
    def _blaming(self, seat: int) -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit) as error:
            self._fail(seat, error)

    def _fail(self, seat: int, error: BaseException) -> None:
        failure = blame(self.players[seat].name, error, self.env.record())
        failure.__cause__ = error.__cause__ if isinstance(error, BotFailure) else error
        self.failure = seat, failure

    def _start(self, seat: int, player: Player, rng: Longs | None, number: int) -> None:
        env, agents, own_rng = self.env, self.agents, self._rngs[seat]
        if seat not in agents and isinstance(player.source, Policy):
            agents[seat] = self._ask(player.name, player.checked, env.variant, 1, own_rng, loading=True)
        elif seat not in agents:
            name = env.possible_agents[seat]
            agents[seat] = self._ask(player.name, player.take_seat, env, name, own_rng, loading=True)
        if rng is not None:  # in place, since a bot may hold on to its generator
            own_rng.bit_generator.state = np.random.PCG64([*rng, seat]).state
        if isinstance(agents[seat], CheckedPolicy):
            agents[seat].new_games(_ONLY_TABLE, number)
        else:
            self._ask(player.name, start_game, agents[seat])

    @property
    def mover(self) -> Any:
        return self.agents[self.env.mover]

    def move(self) -> tuple[int, float] | None:
        """A legal action and its probability, or None if the agent fails."""
        seat = self.env.mover
        env, agent, name = self.env, self.agents[seat], self.players[seat].name
        try:
            if type(agent) is SeatedEntrant:
                return env.action_number(self._ask(name, agent.answer)), math.nan
            if type(agent) is not CheckedPolicy:
                return env.action_number(self._ask(name, agent.act, env.observe(env.agent_selection))), math.nan
            shown = env.position.observation[None], env.position.mask[None], _ONLY_TABLE + seat
            (probs,) = self._ask(name, agent.answer, *shown, _ONLY_TABLE)
        except (Exception, SystemExit) as error:
            self._fail(seat, error)
            return None
        running = probs.cumsum()
        action = int(running.searchsorted(self._rngs[seat].random() * running[-1], "right"))
        return action, probs[action]

    def finish(self) -> None:
        """A bot may have `finish`. A text agent is told of earlier games only in a series."""
        for seat, agent in self.agents.items():
            finish = getattr(agent, "finish", None)
            if callable(finish) and not self.failure and (self._series or not isinstance(agent, TextPlayer)):
                with self._blaming(seat):
                    self._ask(self.players[seat].name, finish)
