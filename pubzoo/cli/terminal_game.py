"""A person at one seat, in the terminal."""

import contextlib
import functools
import itertools
import math
from collections.abc import Iterator
from typing import Any

from pubzoo.agents.checked import BotFailure, blame
from pubzoo.agents.loader import Player, agent_names, find_player
from pubzoo.agents.networks.shipped import PRETRAINED, playing_name
from pubzoo.agents.policy import Policy
from pubzoo.agents.seat import start_game
from pubzoo.cli.screen import page, read_line, show, stand_in_note
from pubzoo.envs.core.errors import BadInput, IllegalMove
from pubzoo.envs.core.table import NOBODY
from pubzoo.envs.drivers.aec import TableEnv
from pubzoo.envs.text.prompt import alike, explained_moves, notes, retold, rules_text
from pubzoo.envs.text.scenes import table_lines
from pubzoo.envs.text.typed import could_be_numbered, read_moves
from pubzoo.envs.variant import Variant

WORTH_A_MENTION = 0.005
QUIT = ("quit", "exit")  # q is a Queen
REMINDER = "Type a move, or `help`, `rules`, `notes`, `hint` or `quit`."
NEWCOMER = "New to this game? Type `rules` first, or `help`. Otherwise, type a move:"
HELP = [
    "Type a move's name. Its first word may be left out, so 7 means the move that ends in 7, and 10 means T. "
    "A move that is your only choice is played for you. You may also type:",
    "  rules   the rules of this game",
    "  notes   counts, odds, and what your seat remembers",
    "  table   the table and your moves again",
    "  hint    what a built-in agent would play",
    "  quit    stop, and save the game so far",
]


def default_opponent(variant: Variant) -> Player:
    """The shipped policy, or else `expert`, or `random` in a game that has no expert."""
    with contextlib.suppress(BadInput):
        return find_player(playing_name(PRETRAINED, variant.game), variant)
    return find_player("expert" if "expert" in agent_names(variant.game) else "random", variant)


def is_pretrained(player: Player) -> bool:
    return player.name.partition("@")[0] == PRETRAINED


class TerminalGame:
    def __init__(self, env: TableEnv, you: str, opponent: Player, seed: int) -> None:
        self._env, self._you, self._opponent = env, you, opponent
        self._seat, self._guide = env.seat_number(you), env.variant.game.guide
        self._bots = {}
        with self._blaming_bot():
            for name in set(env.possible_agents) - {you}:
                self._bots[name] = opponent.take_seat(env, name, seed)
                start_game(self._bots[name])
        self.stand_ins: list[int] = []  # the moves that were random, since a language model named no legal one
        self._told = 0
        self._waits = 0.0  # how many more times to decline the game's standing offer without asking
        self._greeting: list[str] = []

    def play(self, remark: str = "") -> None:
        """`remark` is shown with the first table, where it will not have scrolled away."""
        env = self._env
        self._greeting = [f"You are {self._you}, against {self._opponent.name}. {remark}".strip(), NEWCOMER]
        show(*rules_text(env.variant).splitlines())
        while env.position.mover != NOBODY:
            if env.agent_selection != self._you:
                self._play_for_bot(env.agent_selection)
                continue
            actions = self._played_for_you() or self._ask()
            if not actions:
                return
            for action in actions:
                env.step(action)
        self._show_table()
        with self._blaming_bot():
            for bot in self._bots.values():
                getattr(bot, "finish", lambda: None)()

    def _play_for_bot(self, seat: str) -> None:
        env, bot = self._env, self._bots[seat]
        invalid = getattr(bot, "invalid_replies", 0)
        with self._blaming_bot():
            env.step(bot.act(env.observe(seat)))
        if getattr(bot, "invalid_replies", 0) > invalid:
            self.stand_ins.append(len(env.chronicle.actions) - 1)
            show(stand_in_note(seat))

    @contextlib.contextmanager
    def _blaming_bot(self) -> Iterator[None]:
        try:
            yield
        except IllegalMove:  # its message lists the bot's legal moves, and so its hand
            raise BotFailure(self._opponent.name, "it played an illegal move") from None
        except (Exception, SystemExit) as error:
            raise blame(self._opponent.name, error) from error

    def _played_for_you(self) -> list[int]:
        moves = self._env.legal_moves()
        if self._waits and self._guide.puts_off in moves:
            self._waits -= 1
            return [moves[self._guide.puts_off]]
        return list(moves.values()) if len(moves) == 1 else []

    def _show_table(self) -> None:
        news = self._env.chronicle.history(self._seat, self._told)
        self._told += len(news)
        runs = ((line, len(list(run))) for line, run in itertools.groupby(retold(self._env.variant, news)))
        lines = [f"  {line}" + f" ({times} times)" * (times > 1) for line, times in runs]
        *table, turn = table_lines(self._env.position, self._seat)
        ending = [turn] * (self._env.position.mover == NOBODY)
        show("", *lines, *[""] * bool(lines), *table, "", *self._greeting, *ending)
        self._greeting = []

    def _menu(self) -> list[str]:
        moves = explained_moves(self._env.position)
        if could_be_numbered(moves):
            entries = [(f"{number}) {move}", text) for number, (move, text) in enumerate(moves.items(), 1)]
        else:
            entries = [(", ".join(group), text) for text, group in alike(moves).items()]
        lines = [f"{names}: {text}" if text else names for names, text in entries]
        if self._guide.ends_play and (cards := [move.partition(" ")[2] for move in moves if " " in move]):
            examples = [" ".join(cards[:2])] * (len(cards) > 1) + [f"{cards[0]} {self._guide.ends_play}"]
            lines.append(f"Or type a whole play on one line, such as `{'` or `'.join(examples)}`.")
        if self._guide.puts_off in moves:
            lines.append(f"Or `wait 5` to {self._guide.puts_off} the next 5 times, or `wait` to stop being asked.")
        return lines

    def _ask(self) -> list[int]:
        """The actions that the person chooses; none to quit."""
        self._show_table()
        show(*self._menu())
        while (typed := read_line("> ")) is not None and typed.casefold() not in QUIT:
            try:
                if actions := self._obey(typed):
                    return actions
            except IllegalMove as error:
                show(f"{error}. {REMINDER}", *self._menu())
        return []

    def _obey(self, typed: str) -> list[int]:
        """Carry out a command, or find the move that was typed."""
        position, moves = self._env.position, self._env.legal_moves()
        numbered = {str(n): action for n, action in enumerate(moves.values(), 1)} if could_be_numbered(moves) else {}
        match typed.casefold().split():
            case _ if typed in moves:  # a game's own move comes before a command of the same name
                return [moves[typed]]
            case ["help" | "?"]:
                show(*HELP, *["  wait    stop being asked (wait 5: five times; wait 0: ask again)"] * self._can_wait)
            case ["rules"]:
                page(*rules_text(position.variant).splitlines())
            case ["notes"]:
                page(*notes(position, self._seat))
            case ["table"] | []:
                self._show_table()
                show(*self._menu())
            case ["hint"]:
                show(self._hint(moves))
            case ["wait"] if self._can_wait:
                show("To be asked again, type `wait 0` at any of your moves.")
                return self._wait(math.inf)
            case ["wait", times] if self._can_wait and times.isdecimal():
                return self._wait(float(times))
            case [number] if number in numbered:
                return [numbered[number]]
            case _:
                return read_moves(position, typed)
        return []

    @property
    def _can_wait(self) -> bool:
        return self._guide.puts_off is not None

    def _wait(self, times: float) -> list[int]:
        self._waits = times
        if not times:
            show("You will be asked again.")
        return self._played_for_you()

    @functools.cached_property
    def _adviser(self) -> Player:
        """The shipped policy if it fits these options; else the opponent, if it gives probabilities; else expert."""
        default = default_opponent(self._env.variant)
        return self._opponent if not is_pretrained(default) and isinstance(self._opponent.source, Policy) else default

    def _hint(self, moves: dict[str, int]) -> str:
        agent: Any = self._adviser.take_seat(self._env, self._you, 0)
        probs = agent.probabilities(self._env.observe(self._you))
        ranked = sorted(moves, key=lambda name: -probs[moves[name]])
        advice = [f"{name} {probs[moves[name]]:.0%}" for name in ranked if probs[moves[name]] >= WORTH_A_MENTION]
        return f"{self._adviser.name} would play: {', '.join(advice)}"
