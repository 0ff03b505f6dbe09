"""Text agents: any function from a prompt to a reply, such as a call to a language model."""

import functools
import hashlib
import inspect
import os
import threading
from collections.abc import Callable
from typing import NamedTuple

from pubzoo.agents.checked import BotFailure, blame
from pubzoo.agents.seat import Seat
from pubzoo.agents.text.fingerprint import fingerprint
from pubzoo.agents.text.transcript import Reply, Transcript, default_path
from pubzoo.envs.core.errors import BadInput, check_range
from pubzoo.envs.drivers.aec import Observation
from pubzoo.envs.text.answers import read_reply, text_of
from pubzoo.envs.text.prompt import EarlierGame, with_earlier_games

AT_ONCE = 16
MOST_AT_ONCE = 256
MOST_RETRIES = 100
SHORT_GAME_LINES = 40  # a longer game of a series is recalled by its last table, and not move by move
CUT_OFF = ("length", "max_tokens", "model_length", "content_filter")  # servers' reasons for ending a reply early
_COUNTING = threading.Lock()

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


class NoReply(BotFailure):
    """The model could not be asked. That is no bad play: the match stops, and can go on from the transcript."""


class OutOfCalls(NoReply):
    """The agent has made all the calls that it may."""


class TextAgent:
    """What `text_agent` returns. Like a bot's class, it is called with a Seat."""

    def __init__(
        self,
        ask: Callable[[str], Reply],
        transcript: Transcript,
        name: str,
        retries: int,
        at_once: int,
        max_calls: int | None = None,
    ) -> None:
        self.ask, self.retries, self.transcript, self.__name__ = ask, retries, transcript, name
        self.at_once = self.tables_at_once = at_once
        self.calls, self.max_calls = 0, max_calls

    def __call__(self, seat: Seat) -> "TextPlayer":
        return TextPlayer(self, seat)

    def choose(self, question: Question) -> Choice:
        """Ask until a reply names a legal move. This touches no table, so any thread may run it."""
        prompt, moves = question.prompt, question.moves
        for attempt in range(self.retries + 1):
            move, fault = _read(self._reply(question, attempt, prompt), moves)
            if move:
                return Choice(moves[move], invalid=False)
            prompt = f"{question.prompt}\n\nYour last reply was not valid. {fault}"
        return Choice(list(moves.values())[question.luck % len(moves)], invalid=True)

    def _reply(self, question: Question, attempt: int, prompt: str) -> Reply:
        key = digest(self.__name__, question.luck, attempt, prompt)
        if key in self.transcript.replies:
            return self.transcript.replies[key]
        with _COUNTING:
            if self.calls == self.max_calls:
                raise self._stop(OutOfCalls, f"it has made the {self.calls:,} calls that --max-calls allows")
            self.calls += 1
        try:
            reply = self.ask(prompt)
            about = {"game": question.game, "seat": question.seat, "attempt": attempt}
            self.transcript.add(key, reply, **about, move=_read(reply, question.moves)[0], prompt=prompt)
        except Exception as error:
            raise self._stop(NoReply, blame(self.__name__, error).cause) from error
        return reply

    def _stop(self, kind: type[NoReply], cause: str) -> NoReply:
        if self.transcript.path.exists():
            cause = f"{cause.rstrip('.')}. The replies so far are in {self.transcript.path}"
        return kind(self.__name__, cause)


def _read(reply: Reply, moves: dict[str, int]) -> tuple[str | None, str]:
    return read_reply(reply.text, moves, cut_off=str(reply.finish_reason).lower() in CUT_OFF)


def digest(*facts: object) -> str:
    return hashlib.sha256(ascii(facts).encode()).hexdigest()[:32]


def _reply_of(ask: Ask, prompt: str) -> Reply:
    return Reply(text_of(ask(prompt)))


class TextPlayer:
    """A text agent at one seat. `invalid_replies` counts its moves that were replaced by random ones."""

    def __init__(self, agent: TextAgent, seat: Seat) -> None:
        self.agent, self.seat, self.invalid_replies = agent, seat, 0
        self._earlier: list[EarlierGame] = []
        self.reset()

    def reset(self) -> None:
        self._game = self.seat.rng.bytes(8).hex()

    def finish(self) -> None:
        """Note how a game of a series went, for the prompts of the next."""
        seat, history = self.seat, self.seat.history()
        scores = ", ".join(f"{name} {score}" for name, score in seat.scores().items())
        story = history if len(history) <= SHORT_GAME_LINES else seat.text().splitlines()
        self._earlier.append(EarlierGame(seat.winners(), scores, story))

    def question(self) -> Question:
        seat = self.seat
        prompt = with_earlier_games(seat.prompt(), self._earlier)
        return Question(self._game, seat.name, prompt, seat.legal_moves(), int(seat.rng.integers(2**63)))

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
    """An agent that plays what `ask(prompt)` replies. The reply ends on a move, as "[lay 4]" or alone.

    A reply whose final answer is no legal move is asked again with the reason, up to `retries` times. The move is then
    random, and counts in a result's `invalid_replies`. A forced move is played without asking.

    In a match, up to `at_once` threads call `ask` together; with 1, only the calling thread does.
    Every prompt and reply is added to a JSON Lines file, by default in the folder `replies`. If you name the file as
    `transcript`, what it holds from this model is not asked again, so a stopped match goes on when it is run again.
    `name` stands for the model and its settings. Without one, they are known by the code and values of `ask`.
    """
    if not callable(ask) or inspect.iscoroutinefunction(ask):
        raise BadInput(f"ask must be an ordinary function from a prompt to a reply, not {ask!r:.80}")
    if not isinstance(name, str | None) or not isinstance(transcript, str | os.PathLike | None):
        raise BadInput(f"name must be text and transcript a path, not {name!r:.80} and {transcript!r:.80}")
    retries = check_range("retries", retries, 0, MOST_RETRIES)
    at_once = check_range("at_once", at_once, 1, MOST_AT_ONCE)
    model = digest(name or fingerprint(ask))
    name = name or str(getattr(ask, "__name__", type(ask).__name__))
    # A function may hide a model that has learned since, so only the user can say that its replies still hold.
    kept = Transcript(transcript or default_path(name), name, model, reuses=bool(transcript))
    return TextAgent(functools.partial(_reply_of, ask), kept, name, retries, at_once)
