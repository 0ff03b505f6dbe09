"""A room for agents that need a Seat."""

import contextlib
from collections.abc import Iterator
from typing import Any

import numpy as np

from pubzoo.agents.checked import blame
from pubzoo.agents.loader import seat_rng
from pubzoo.agents.seat import Agent, start_game
from pubzoo.agents.text import Choice, TextPlayer
from pubzoo.arena.replies import Replies
from pubzoo.arena.room import CALLER, Room
from pubzoo.envs.aec import TableEnv
from pubzoo.envs.chronicle import Deal
from pubzoo.envs.core.engine import NO_ACTION
from pubzoo.envs.core.records import Longs
from pubzoo.envs.core.rng import WORDS, derive_seed
from pubzoo.envs.core.table import NOBODY


class BotRoom(Room):
    """An AEC environment a table, for agents that need a Seat. Every seated player moves inside `play`."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        variants = {size: self.variant.changed(players=size) for size in set(self.tables.players.tolist())}
        self._envs = [TableEnv(variants[size]) for size in self.tables.players.tolist()]
        self._agents: list[dict[int, Agent]] = [{} for _ in self._envs]
        self._seat_rngs: list[dict[int, np.random.Generator]] = [{} for _ in self._envs]

    def deal(self, rows: Longs, generators: Longs | None = None, rngs: Longs | None = None) -> None:
        self._reseeds = rngs is not None
        super().deal(rows, generators, rngs)

    def play(self, rows: Longs, actions: Longs) -> None:
        with Replies() as replies:
            for row, action in zip(rows.tolist(), actions.tolist(), strict=True):
                self.rewards[row] = 0
                if action == NO_ACTION:
                    self._start(row)
                else:
                    self._step(row, action)
                self._go_on(row, replies)
            for row, reply in replies:
                with self._blaming(row, self._envs[row].position.mover):
                    self._step_text(row, reply())
                self._go_on(row, replies)

    def _go_on(self, row: int, replies: Replies) -> None:
        """Play until the game ends, or waits for the caller or for a reply."""
        position = self._envs[row].position
        while position.mover != NOBODY and self._move(row, position.mover, replies):
            pass
        self.states[row], self.seats[row] = position.state, position.mover
        self.observations[row], self.masks[row] = position.observation, position.mask
        if position.mover == NOBODY:
            self.wins[row, : position.variant.players] = position.wins()

    def _start(self, row: int) -> None:
        env, agents = self._envs[row], self._agents[row]
        env.start(Deal(self.states[row, :WORDS].copy(), NOBODY, np.zeros(0, np.int8)))
        for seat, name in enumerate(env.possible_agents):
            if self.owners[row, seat] == CALLER:
                continue
            with self._blaming(row, seat):
                if seat not in agents:
                    player = self.players[self.owners[row, seat]]
                    self._seat_rngs[row][seat] = rng = seat_rng(derive_seed(self.seed, row), name)
                    agents[seat] = player.take_seat(env, name, rng)
                if self._reseeds:  # in place, since a bot may hold on to its generator
                    self._seat_rngs[row][seat].bit_generator.state = np.random.PCG64([*self.rngs[row], seat]).state
                start_game(agents[seat])

    def _move(self, row: int, seat: int, replies: Replies) -> bool:
        """Play the mover's turn, unless it has to be waited for."""
        env, agent = self._envs[row], self._agents[row].get(seat)
        if agent is None:
            legal = env.position.mask.nonzero()[0]
            if forced := self.skips_forced_moves and len(legal) == 1:
                self._step(row, legal[0])
            return forced
        with self._blaming(row, seat):
            if isinstance(agent, TextPlayer) and env.position.mask.sum() > 1:
                replies.ask(row, agent.agent, agent.question())
                return False
            self._step(row, agent.act(env.observe(env.agent_selection)))
        return True

    def _step_text(self, row: int, choice: Choice) -> None:
        self.invalid_replies[self.owners[row, self._envs[row].position.mover]] += choice.invalid
        self._step(row, choice.action)

    def _step(self, row: int, action: int) -> None:
        env = self._envs[row]
        env.step(action)
        self.rewards[row, : env.variant.players] += env.position.rewards
        self.decisions += 1

    @contextlib.contextmanager
    def _blaming(self, row: int, seat: int) -> Iterator[None]:
        try:
            yield
        except (Exception, SystemExit) as error:
            raise blame(self.players[self.owners[row, seat]].name, error, self._envs[row].record()) from error
