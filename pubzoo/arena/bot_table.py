"""One table of a room whose players need a Seat: an AEC environment, and an agent for each of them."""

import math
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np

from pubzoo.agents.checked import BotFailure, CheckedPolicy, blame
from pubzoo.agents.loader import Player, seat_rng
from pubzoo.agents.policy import Crowd, Policy
from pubzoo.agents.seat import start_game
from pubzoo.agents.text import Choice, TextPlayer
from pubzoo.envs.aec import TableEnv
from pubzoo.envs.chronicle import Deal
from pubzoo.envs.core.records import Longs
from pubzoo.envs.core.table import NOBODY
from pubzoo.envs.variant import Variant

_ONLY_TABLE = np.zeros(1, np.int64)


class BotTable:
    """`players` is by seat, and leaves out the caller's. `ask` calls their code, as `Clock.ask` does.

    A game ends where a player fails, with its seat and the error in `failure`.
    """

    def __init__(
        self,
        variant: Variant,
        players: Mapping[int, Player],
        seed: int,
        alike: bool,
        skips_forced: bool,
        series: int | None,
        ask: Callable[..., Any],
    ) -> None:
        self.env, self._players, self._alike, self._skips_forced = TableEnv(variant), players, alike, skips_forced
        self._rngs = {seat: seat_rng(seed, variant.seat_names[seat]) for seat in players}
        self._agents: dict[int, Any] = {}
        self._series, self._ask = series, ask

    def deal(self, generator: Longs, rng: Longs | None, number: int) -> None:
        """`number` is the game's in its series."""
        if self._series and not number:
            self._agents.clear()
        self.env.start(Deal(generator, NOBODY, np.zeros(0, np.int8)))
        self.moves: list[tuple[int, float, bool]] = []  # as in MOVE
        self.replies: list[tuple[int, bool]] = []  # each choice of a text agent: its seat, and whether it was invalid
        self.failure: tuple[int, BotFailure] | None = None
        for seat, player in self._players.items():
            try:
                self._start(seat, player, generator, rng, number)
            except (Exception, SystemExit) as error:
                return self._fail(seat, error)

    def _fail(self, seat: int, error: BaseException) -> None:
        failure = blame(self._players[seat].name, error, self.env.record())
        failure.__cause__ = error.__cause__ if isinstance(error, BotFailure) else error
        self.failure = seat, failure

    def _start(self, seat: int, player: Player, generator: Longs, rng: Longs | None, number: int) -> None:
        env, agents, own_rng = self.env, self._agents, self._rngs[seat]
        if self._alike and not number and isinstance(player.source, Crowd):
            agents[seat] = player.checked(env.variant, rng=np.random.default_rng(generator))
        elif seat not in agents and isinstance(player.source, Policy):
            agents[seat] = self._ask(player.name, player.checked, env.variant, 1, own_rng, loading=True)
        elif seat not in agents:
            agents[seat] = self._ask(
                player.name, player.take_seat, env, env.possible_agents[seat], own_rng, loading=True
            )
        if rng is not None:  # in place, since a bot may hold on to its generator
            own_rng.bit_generator.state = np.random.PCG64([*rng, seat]).state
        if isinstance(agents[seat], CheckedPolicy):
            agents[seat].new_games(_ONLY_TABLE, number)
        else:
            self._ask(player.name, start_game, agents[seat])

    def go_on(self) -> TextPlayer | None:
        """Play until the game ends, or waits for the caller, or waits for the text agent that is returned."""
        position = self.env.position
        while (seat := position.mover) != NOBODY and not self.failure:
            agent = self._agents.get(seat)
            if agent is None or isinstance(agent, TextPlayer):
                legal = position.mask.nonzero()[0]
                if len(legal) > 1 or not (agent or self._skips_forced):
                    return agent
                self.step(legal[0], 1)
                continue
            try:
                self._move(seat, agent)
            except (Exception, SystemExit) as error:
                self._fail(seat, error)
        self._finish()
        return None

    def _finish(self) -> None:
        """A bot may have `finish`. A text agent is told of earlier games only in a series."""
        for seat, agent in self._agents.items():
            finish = getattr(agent, "finish", None)
            if callable(finish) and not self.failure and (self._series or not isinstance(agent, TextPlayer)):
                try:
                    self._ask(self._players[seat].name, finish)
                except (Exception, SystemExit) as error:
                    self._fail(seat, error)

    def _move(self, seat: int, agent: Any) -> None:
        env, position, name = self.env, self.env.position, self._players[seat].name
        if not isinstance(agent, CheckedPolicy):
            return self.step(self._ask(name, agent.act, env.observe(env.agent_selection)))
        shown = position.observation[None], position.mask[None], _ONLY_TABLE + seat
        (probs,) = self._ask(name, agent.answer, *shown, _ONLY_TABLE)
        running = probs.cumsum()
        action = running.searchsorted(self._rngs[seat].random() * running[-1], "right")
        self.step(action, probs[action])

    def reply(self, choice: Choice) -> None:
        self.replies.append((self.env.position.mover, choice.invalid))
        self.step(choice.action, stand_in=choice.invalid)

    def step(self, action: Any, probability: float = math.nan, stand_in: bool = False) -> None:
        self.env.step(action)
        self.moves.append((self.env.chronicle.actions[-1], probability, stand_in))
