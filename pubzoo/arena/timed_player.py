"""A user's agent under the clock at tables that score no match, such as those where a response to it is trained."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np

from pubzoo.agents.checked import BotFailure, CheckedPolicy, blame
from pubzoo.agents.loader import Player
from pubzoo.agents.seat import start_game
from pubzoo.arena.clock import Clock
from pubzoo.envs.core.errors import IllegalMove
from pubzoo.envs.drivers.aec import Observation, TableEnv
from pubzoo.envs.variant import Variant


@dataclass(frozen=True, kw_only=True)
class TimedPlayer(Player):
    """After a bot fails, random moves finish its game. `on_failure` is told, and may raise. A Policy's is raised."""

    clock: Clock = field(compare=False)
    on_failure: Callable[[BotFailure], None] = field(compare=False)

    def checked(self, variant: Variant, tables: int = 1, rng: np.random.Generator | None = None) -> CheckedPolicy:
        checked: Any = self.clock.ask(self.name, super().checked, variant, tables, rng, loading=True)
        checked.answer = partial(self.clock.ask, self.name, checked.answer)
        return checked

    def take_seat(self, env: TableEnv, seat_name: str, seed: int | np.random.Generator) -> "_TimedBot":
        bot = self.clock.ask(self.name, super().take_seat, env, seat_name, seed, loading=True)
        return _TimedBot(self, bot, env, np.random.default_rng(seed))


class _TimedBot:
    def __init__(self, player: TimedPlayer, bot: Any, env: TableEnv, rng: np.random.Generator) -> None:
        self._player, self._bot, self._env, self._rng, self._failed = player, bot, env, rng, False

    def _ask(self, method: Callable[..., Any], *arguments: Any, check: Any = None) -> Any:
        try:
            answer = None if self._failed else self._player.clock.ask(self._player.name, method, *arguments)
            return check(answer) if check and not self._failed else None
        except (BotFailure, IllegalMove) as error:
            self._failed = True
            return self._player.on_failure(blame(self._player.name, error, self._env.record()))

    def reset(self) -> None:
        self._failed = False
        self._ask(start_game, self._bot)

    def act(self, observation: Observation) -> int:
        action = self._ask(self._bot.act, observation, check=self._env.action_number)
        return self._rng.choice(self._env.position.mask.nonzero()[0]) if self._failed else action

    def finish(self) -> None:
        self._ask(getattr(self._bot, "finish", lambda: None))
