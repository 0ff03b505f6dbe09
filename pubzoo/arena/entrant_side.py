"""What runs in an entrant's own process: its agent, and Seats that must ask the referee for all that they show.

Requests come in pickled lists. Replies go as lines of JSON, since unpickling one could run this entrant's code there.
"""

import base64
import contextlib
import functools
import importlib
import inspect
import io
import itertools
import json
import operator
import os
import pickle
import random
import sys
import traceback
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import IO, Any

import numpy as np

from pubzoo.agents.checked import blame, checked_probabilities
from pubzoo.agents.loader import find_player
from pubzoo.agents.policy import MemoryPolicy, Policy, Turns
from pubzoo.agents.seat import Seat, start_game
from pubzoo.agents.user_bot import UserClass, import_file, is_from_file
from pubzoo.arena.clock import OnCompiling
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.records import Floats, Mask
from pubzoo.envs.drivers.aec import TableEnv, playing_on
from pubzoo.envs.variant import Variant

LOG_BYTES = 100_000
# What a line begins with. A line that is a number alone is an action.
RESULT, FAILURE, QUESTION, COMPILING = "result", "failure", "question", "compiling"


class _Log(io.RawIOBase):
    """Writes at once, so that a crash loses nothing, and drops what is past the limit."""

    def __init__(self) -> None:
        self._left = LOG_BYTES + 1

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return 2

    def write(self, data: Any) -> int:
        if self._left > 0:
            self._left -= os.write(self.fileno(), data[: self._left])
        return len(data)


class _Line:
    def __init__(self, requests: IO[bytes], replies: IO[bytes]) -> None:
        self.receive, self._replies = functools.partial(pickle.load, requests), replies

    def send(self, kind: str, first: Any, *more: Any) -> None:
        is_action = kind == RESULT and type(first) is int
        self._replies.write(b"%d\n" % first if is_action else json.dumps([kind, first, *more]).encode() + b"\n")
        self._replies.flush()

    def ask(self, *question: Any) -> Any:
        self.send(QUESTION, *question)
        if isinstance(answer := self.receive(), BadInput):
            raise answer
        return answer


def _asking(method: Callable[[Seat], Any]) -> Any:
    return functools.wraps(method)(lambda seat: seat._ask(method.__name__))


class RemoteSeat(Seat):
    """During its own move it has the observation and the mask, which spares it the commonest questions."""

    history, scores, winners = _asking(Seat.history), _asking(Seat.scores), _asking(Seat.winners)
    text, rules_text, prompt = _asking(Seat.text), _asking(Seat.rules_text), _asking(Seat.prompt)

    def __init__(self, ask: Callable[..., Any], variant: Variant, name: str, rng: np.random.Generator) -> None:
        self.name, self.rng, self._ask, self._variant = name, rng, ask, variant
        self._number = variant.seat_names.index(name)
        self.turn: tuple[Floats, Mask, int] | None = None

    def legal_moves(self) -> dict[str, int]:
        if not self.turn:
            return self._ask("legal_moves")
        names = self._variant.named_moves(self._number, self.turn[2])
        return {names[action]: action for action in self.turn[1].nonzero()[0].tolist()}

    def view(self) -> dict[str, Any]:
        return self._variant.named_view(self.turn[0]) if self.turn else self._ask("view")

    def resample(self, seed: int | None = None) -> TableEnv:
        seed = int(self.rng.integers(2**63)) if seed is None else operator.index(seed)
        return playing_on(self._ask("resample", seed))


def _is_bot(kind: type) -> bool:
    return (hasattr(kind, "act") or issubclass(kind, Policy)) and not inspect.isabstract(kind)


def _libraries() -> set[str]:
    """The installed packages that this process has imported."""
    files = {name: getattr(module, "__file__", None) for name, module in list(sys.modules.items()) if "." not in name}
    return {name for name, file in files.items() if isinstance(file, str) and "site-packages" in Path(file).parts}


class _Entrant:
    """Each public method is a request."""

    def __init__(self, variant: Variant, line: _Line) -> None:
        self._variant, self._line = variant, line
        self._tables: dict[int, tuple[Any, RemoteSeat]] = {}
        self._source: Any = None
        self._preloaded = _libraries()

    def bots_in(self, file: str) -> dict[str, Any]:
        """Those that a file defines, apart from any that others there build on."""
        module = import_file(Path(file))
        own = [kind for kind in vars(module).values() if isinstance(kind, type) and kind.__module__ == module.__name__]
        bots = [kind for kind in own if _is_bot(kind)]
        last = [bot for bot in bots if not any(other is not bot and issubclass(other, bot) for other in bots)]
        makers = {bot.__name__: UserClass(module.__name__, bot.__name__) for bot in last}
        return {name: self._described(maker, not hasattr(maker.load(), "act")) for name, maker in makers.items()}

    def describe(self, spec: str) -> dict[str, Any]:
        source = find_player(spec, self._variant).source
        kind = source.load() if isinstance(source, UserClass) else type(source)
        maker = UserClass(kind.__module__, kind.__name__) if is_from_file(source) else spec  # which brings its files
        return self._described(maker, isinstance(source, Policy))

    def _described(self, maker: UserClass | str, batched: bool) -> dict[str, Any]:
        packed = base64.b64encode(pickle.dumps(maker)).decode()
        return {"maker": packed, "batched": batched, "libraries": sorted(_libraries() - self._preloaded)}

    def load(self, packed: bytes, seed: int, cores: set[int]) -> None:
        if cores:
            os.sched_setaffinity(0, cores)
        random.seed(seed)
        np.random.seed(seed % 2**32)
        if "torch" in sys.modules:
            sys.modules["torch"].manual_seed(seed % 2**63)
        maker = pickle.loads(packed)
        self._source = find_player(maker.load() if isinstance(maker, UserClass) else maker, self._variant).source

    def seat(self, table: int, name: str, luck: Any) -> None:
        rng = np.random.default_rng(0)
        rng.bit_generator.state = luck
        seat = RemoteSeat(functools.partial(self._line.ask, table), self._variant, name, rng)
        self._tables[table] = self._source(seat), seat

    def reset(self, table: int, luck: Any) -> None:
        agent, seat = self._tables[table]
        seat.rng.bit_generator.state = luck
        start_game(agent)

    def act(self, table: int, observation: bytes, mask: bytes, context: int) -> int | str:
        agent, seat = self._tables[table]
        seat.turn = turn = np.frombuffer(observation, np.float32), np.frombuffer(mask, np.int8), context
        try:
            action = agent.act({"observation": turn[0].copy(), "action_mask": turn[1].copy()})
        finally:
            seat.turn = None
        try:
            return int(operator.index(action))
        except TypeError:
            return action if isinstance(action, str) else f"{action!r:.80}"

    def finish(self, table: int) -> None:
        if callable(finish := getattr(self._tables[table][0], "finish", None)):
            finish()

    def allocate(self, tables: int, players: int, seed: int) -> None:
        if isinstance(self._source, MemoryPolicy):
            self._source.allocate(tables, players, np.random.default_rng(seed))

    def probabilities(self, observations: Floats, masks: Mask, turns: Turns) -> str:
        if isinstance(self._source, MemoryPolicy):
            output = self._source.probabilities_at(observations, masks.copy(), turns)
        else:
            output = self._source.probabilities(observations, masks.copy())
        return base64.b64encode(checked_probabilities("", output, masks).tobytes()).decode()


def _serve(variant: Variant, requests: IO[bytes], replies: IO[bytes]) -> None:
    sys.stdout = sys.stderr = io.TextIOWrapper(_Log(), "utf-8", "backslashreplace", write_through=True)  # type: ignore[type-var]
    line = _Line(requests, replies)
    entrant = _Entrant(variant, line)
    with (
        contextlib.suppress(EOFError, BrokenPipeError),
        OnCompiling(functools.partial(line.send, COMPILING)).listening(),
    ):
        for request, *arguments in itertools.chain.from_iterable(iter(line.receive, None)):
            try:
                result = getattr(entrant, request)(*arguments)
            except BaseException as error:
                with contextlib.suppress(Exception):  # it may have closed its own output
                    traceback.print_exception(error.__cause__ or error, file=sys.stdout)
                is_ours = type(error) is BadInput and request in ("bots_in", "describe", "load")
                line.send(FAILURE, str(error) if is_ours else blame("", error).cause)
            else:
                line.send(RESULT, result)


def prepare(variant: Variant, libraries: Sequence[str]) -> Callable[[IO[bytes], IO[bytes]], None]:
    """Load what would otherwise be loaded for every match. No entrant's own code is among it."""
    for name in libraries:
        with contextlib.suppress(Exception):
            importlib.import_module(name)
    env = TableEnv(variant)
    env.reset(seed=0)
    env.view(seat := env.possible_agents[0])
    if moves := (twin := env.resample(seat, 0)).legal_moves():
        twin.step(min(moves.values()))
    return functools.partial(_serve, variant)
