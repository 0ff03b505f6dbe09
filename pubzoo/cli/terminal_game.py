"""A person at one seat, in the terminal."""

import contextlib
import functools
from collections.abc import Iterator
from typing import Any

from pubzoo.agents.loader import Player, find_player
from pubzoo.agents.policy import Policy
from pubzoo.agents.seat import start_game
from pubzoo.envs.aec import TableEnv
from pubzoo.envs.core.errors import BadInput, plain
from pubzoo.envs.core.table import NOBODY

WORTH_A_MENTION = 0.005
HELP = "Type a move's name or number, `hint` for advice, or `quit`."


class TerminalGame:
    def __init__(self, env: TableEnv, you: str, opponent: Player, seed: int) -> None:
        self._env, self._you, self._opponent = env, you, opponent
        self._bots = {}
        with self._blaming_bot():
            for name in set(env.possible_agents) - {you}:
                self._bots[name] = opponent.take_seat(env, name, seed)
                start_game(self._bots[name])
        self._told = 0

    def play(self) -> None:
        env = self._env
        print(f"You are {self._you}, against {plain(self._opponent.name)}. {HELP}")
        while env.position.mover != NOBODY:
            if env.agent_selection != self._you:
                with self._blaming_bot():
                    env.step(self._bots[env.agent_selection].act(env.observe(env.agent_selection)))
                continue
            self._show()
            action = self._ask()
            if action is None:
                return
            env.step(action)
        self._show()

    @contextlib.contextmanager
    def _blaming_bot(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            raise BadInput(f"{self._opponent.name} failed: {type(error).__name__}: {error}") from error

    def _show(self) -> None:
        history = self._env.history(self._you)
        table = [line for line in self._env.text(self._you).splitlines() if not line.startswith("Moves:")]
        print("", *(f"  {line}" for line in history[self._told :]), "", *table, sep="\n")
        self._told = len(history)

    def _ask(self) -> int | None:
        moves = self._env.legal_moves()
        menu = "   ".join(f"{number}) {name}" for number, name in enumerate(moves, 1))
        typed_as = {name.casefold(): action for name, action in moves.items()}
        typed_as |= {str(number): action for number, action in enumerate(moves.values(), 1)}
        print(menu)
        while True:
            try:
                typed = " ".join(input("> ").casefold().split())
            except (EOFError, KeyboardInterrupt):
                return None
            if typed in typed_as:
                return typed_as[typed]
            if typed in ("quit", "q", "exit"):
                return None
            print(self._hint(moves) if typed == "hint" else f"{typed!r} is not a move here. {HELP}\n{menu}")

    @functools.cached_property
    def _adviser(self) -> Player:
        """The shipped policy if it fits these options; else the opponent, if it gives probabilities; else expert."""
        with contextlib.suppress(BadInput):
            return find_player("pretrained", self._env.variant)
        return self._opponent if isinstance(self._opponent.source, Policy) else find_player("expert", self._env.variant)

    def _hint(self, moves: dict[str, int]) -> str:
        agent: Any = self._adviser.take_seat(self._env, self._you, 0)
        chances = agent.probabilities(self._env.observe(self._you))
        ranked = sorted(
            (name for name in moves if chances[moves[name]] >= WORTH_A_MENTION), key=lambda name: -chances[moves[name]]
        )
        return f"{plain(self._adviser.name)} would play: " + ", ".join(
            f"{name} {chances[moves[name]]:.0%}" for name in ranked
        )
