"""Text agents: any function from a prompt to a reply, such as a call to a language model."""

import hashlib
import inspect
import os
from collections.abc import Callable
from typing import NamedTuple

from pubzoo.agents.seat import Seat
from pubzoo.agents.transcript import Transcript
from pubzoo.envs.aec import Observation
from pubzoo.envs.core.errors import BadInput, check_range
from pubzoo.envs.typed import read_reply

AT_ONCE = 16
MOST_AT_ONCE = 256
MOST_RETRIES = 100

Ask = Callable[[str], str]


class Question(NamedTuple):
    """One decision, with all that it takes to settle it away from the table."""

    game: str  # the same for all of one seat's decisions in one game
    seat: str
    prompt: str
    moves: dict[str, int]
    # From the seat's generator. It picks any random move, and tells decisions with the same prompt apart.
    luck: int


class Choice(NamedTuple):
    action: int
    invalid: bool  # no reply named a legal move, so this one is random


class TextAgent:
    """What `text_agent` returns. Like a bot's class, it is called with a Seat."""

    def __init__(self, ask: Ask, retries: int, at_once: int, transcript: Transcript | None, name: str) -> None:
        self.ask, self.retries, self.transcript, self.__name__ = ask, retries, transcript, name
        self.at_once = self.tables_at_once = at_once

    def __call__(self, seat: Seat) -> "TextPlayer":
        return TextPlayer(self, seat)

    def choose(self, question: Question) -> Choice:
        """Ask until a reply names a legal move. This touches no table, so any thread may run it."""
        prompt, moves = question.prompt, question.moves
        for attempt in range(self.retries + 1):
            move, fault = read_reply(self._reply(question, attempt, prompt), moves)
            if move:
                return Choice(moves[move], invalid=False)
            prompt = f"{question.prompt}\n\nYour last reply was not valid. {fault}"
        return Choice(list(moves.values())[question.luck % len(moves)], invalid=True)

    def _reply(self, question: Question, attempt: int, prompt: str) -> str:
        key = hashlib.sha256(ascii((self.__name__, question.luck, attempt, prompt)).encode()).hexdigest()[:32]
        if self.transcript and key in self.transcript.replies:
            return self.transcript.replies[key]
        reply = self.ask(prompt)
        reply = reply if isinstance(reply, str) else ""
        if self.transcript:
            about = {"agent": self.__name__, "game": question.game, "seat": question.seat, "attempt": attempt}
            self.transcript.add(key, reply, **about, move=read_reply(reply, question.moves)[0], prompt=prompt)
        return reply


class TextPlayer:
    """A text agent at one seat. `invalid_replies` counts its moves that were replaced by random ones."""

    def __init__(self, agent: TextAgent, seat: Seat) -> None:
        self.agent, self.seat, self.invalid_replies = agent, seat, 0
        self.reset()

    def reset(self) -> None:
        self._game = self.seat.rng.bytes(8).hex()

    def question(self) -> Question:
        seat = self.seat
        return Question(self._game, seat.name, seat.prompt(), seat.legal_moves(), int(seat.rng.integers(2**63)))

    def act(self, observation: Observation) -> int:
        moves = list(self.seat.legal_moves().values())
        if not moves:
            raise BadInput(f"the mask is empty: {self.seat.name} is not to move")
        if len(moves) == 1:
            return moves[0]
        choice = self.agent.choose(self.question())
        self.invalid_replies += choice.invalid
        return choice.action


def text_agent(
    ask: Ask,
    retries: int = 1,
    *,
    at_once: int = AT_ONCE,
    transcript: str | os.PathLike[str] | None = None,
    name: str | None = None,
) -> TextAgent:
    """An agent that plays what `ask(prompt)` replies. The reply names a move, as "[lay 4]" or alone.

    A reply with no legal move is asked again with the reason, up to `retries` times. The move is then random, and
    counts in a result's `invalid_replies`. A forced move is played without asking.

    In a match, up to `at_once` threads call `ask` together; with 1, only the calling thread does.
    `transcript` is a JSON Lines file that gets every prompt and reply. What it already holds under this `name` is
    not asked again, so a stopped match goes on when it is run again.
    """
    if not callable(ask) or inspect.iscoroutinefunction(ask):
        raise BadInput(f"ask must be an ordinary function from a prompt to a reply, not {ask!r:.80}")
    return TextAgent(
        ask,
        check_range("retries", retries, 0, MOST_RETRIES),
        check_range("at_once", at_once, 1, MOST_AT_ONCE),
        None if transcript is None else Transcript(transcript),
        name or getattr(ask, "__name__", type(ask).__name__),
    )
