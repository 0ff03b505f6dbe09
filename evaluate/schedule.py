"""Playing matches, here or on workers. Where a match is played never changes its result."""

import contextlib
import math
import random
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import threadpoolctl

from pubzoo.agents.checked import BotFailure
from pubzoo.agents.loader import Player
from pubzoo.agents.mlp import Network
from pubzoo.agents.policy import CompiledPolicy
from pubzoo.agents.policy_file import header_of
from pubzoo.agents.search.cfr import Solved
from pubzoo.agents.search.racing import Search
from pubzoo.agents.text import TextAgent
from pubzoo.agents.user_bot import is_from_file, reloaded
from pubzoo.arena.clock import MOVE_SECONDS, Clock, check_move_seconds, clocks
from pubzoo.arena.room import runs_batched
from pubzoo.arena.seating import tables_at_once
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.rng import derive_seed
from pubzoo.evaluate.matches import MAX_GAMES, Chunk, Match, Outcomes
from pubzoo.workers.pool import WorkerLost, count_workers, run_jobs

BATCHED_CHUNK, BOT_CHUNK = 1000, 8  # games, or series
WORTH_WORKERS = 5_000_000  # decisions of baselines: about two seconds
POLICY_COST = 10  # a decision at a table with a network, in those
OUR_AGENTS = (CompiledPolicy, Network, Search, Solved)

OnProgress = Callable[[int, int], None]  # told the games played, and how many there will be
Chunks = list[tuple[int, Chunk]]  # each with the number of its match
Wave = tuple[int, Outcomes, set[str]]  # a match's number, some of its games, and the agents that were out by then


def _is_ours(player: Player) -> bool:
    return isinstance(player.source, OUR_AGENTS) or bool(header_of(player.source))


def _is_timed(player: Player) -> bool:
    return not _is_ours(player) and not isinstance(player.source, TextAgent)


def _may_learn(player: Player) -> bool:
    return not _is_ours(player) and not getattr(player.source, "stateless", False)


@contextlib.contextmanager
def _global_generators(seed: int) -> Iterator[None]:
    """For bots that draw from `random` or `np.random`, and not from their seat's generator."""
    pythons, numpys = random.getstate(), np.random.get_state()
    random.seed(seed)
    np.random.seed(seed % 2**32)
    try:
        yield
    finally:
        random.setstate(pythons)
        np.random.set_state(numpys)


@dataclass
class _Job:
    """Chunks that one process plays. Called, it gives the outcomes of all their waves."""

    chunks: Chunks
    clock: Clock
    reloads: bool  # users' files, so that no match depends on which others its process has played

    @property
    def players(self) -> list[Player]:
        return [player for _, chunk in self.chunks for player in chunk.match.players]

    def __call__(self) -> list[Wave]:
        self.play((waves := list[Wave]()).append)
        return waves

    def play(self, keep: Callable[[Wave], None]) -> None:
        """Text agents' matches take turns, so that all have some games when the calls run out."""
        players, first, self.clock.games = self.players, self.chunks[0][1], 0
        in_turn = any(isinstance(player.source, TextAgent) for player in players)
        wave = max(tables_at_once(players) // len(self.chunks), first.match.variant.players) if in_turn else MAX_GAMES
        waiting = deque((number, self._waves(chunk, wave)) for number, chunk in self.chunks)
        with contextlib.ExitStack() as playing:
            if runs_batched(players) and not all(isinstance(player.source, OUR_AGENTS) for player in players):
                playing.enter_context(threadpoolctl.threadpool_limits(1))  # as in a worker, to round alike
            if any(map(_is_timed, players)):
                playing.enter_context(self.clock.running())
                playing.enter_context(_global_generators(derive_seed(first.match.seed, first.first)))
            while waiting:
                number, waves = waiting.popleft()
                if outcomes := next(waves, None):
                    (waiting.append if in_turn else waiting.appendleft)((number, waves))
                    self.clock.games += outcomes.per_game.size
                    keep((number, outcomes, self.clock.out()))

    def _waves(self, chunk: Chunk, wave: int) -> Iterator[Outcomes]:
        match = chunk.match
        files = {id(p.source): p for p in match.players if self.reloads and is_from_file(p.source) and _may_learn(p)}
        try:
            anew = {key: self.clock.ask(p.name, reloaded, p.source, loading=True) for key, p in files.items()}
            room = chunk.open_room(
                [Player(p.name, anew.get(id(p.source), p.source)) for p in match.players], self.clock
            )
        except BotFailure as failure:
            yield Outcomes.forfeited(match, chunk.first, len(chunk.deals), failure.bot == match.agent.name, failure)
        else:
            yield from chunk.play(room, wave)


def _plan(matches: Sequence[Match], out: set[str], workers_asked: bool) -> tuple[list[Chunks], list[Chunks]]:
    """The jobs that workers may play, and those that stay in this process.

    An agent that may learn plays a match whole. One from a file starts each match anew. An object cannot, so all its
    matches are one job. A text agent stays here, since a copy would have its own cap on calls.
    """
    anywhere, in_words, with_objects = list[Chunks](), Chunks(), Chunks()
    for number, match in enumerate(matches):
        if any(player.name in out for player in match.players):
            continue
        learners = list(filter(_may_learn, match.players))
        size = BATCHED_CHUNK if runs_batched(match.players) else match.games if learners else BOT_CHUNK
        chunks = [(number, chunk) for chunk in match.chunks(size)]
        if any(isinstance(player.source, TextAgent) for player in learners):
            in_words += chunks
        elif not all(is_from_file(player.source) for player in learners):
            with_objects += chunks
        else:
            anywhere += [chunks] if learners else [[chunk] for chunk in chunks]
    anywhere, here = ([with_objects, *anywhere], [in_words]) if workers_asked else (anywhere, [with_objects, in_words])
    return list(filter(None, anywhere)), list(filter(None, here))


class Referee:
    """Plays matches. An agent that fails forfeits that game, and matches that are stopped keep their games."""

    def __init__(self, move_seconds: float = MOVE_SECONDS, on_progress: OnProgress = lambda *_: None) -> None:
        self.move_seconds, self._on_progress = check_move_seconds(move_seconds), on_progress
        self.stopped: Any = None  # Ctrl-C, or the error of a text agent that could not be asked or of a lost worker
        self.failures: dict[str, BotFailure] = {}  # one of each agent that failed
        self.out: set[str] = set()  # the agents that stalled or died too often

    @property
    def why_stopped(self) -> str | None:
        if isinstance(self.stopped, KeyboardInterrupt):
            return " while ".join(["it was interrupted", *getattr(self.stopped, "__notes__", ())[:1]])
        return self.stopped and str(self.stopped)

    def put_out(self, name: str, cause: str) -> None:
        """Before play: this agent forfeits all its games."""
        self.out.add(name)
        self.failures[name] = BotFailure(name, cause)

    def play(self, matches: Sequence[Match], workers: int | None, ray_address: str | None = None) -> list[Outcomes]:
        count, (anywhere, here) = count_workers(workers), _plan(matches, self.out, bool(workers or ray_address))
        timed = list(dict.fromkeys(player.name for match in matches for player in match.players if _is_timed(player)))
        self._waves, self._played = [list[Outcomes]() for _ in matches], 0
        self._games = sum(chunk.deals[..., 0].size for chunks in anywhere + here for _, chunk in chunks)
        self._away: dict[int, _Job] = {}  # the jobs that workers have yet to finish
        with clocks(timed, self.move_seconds, len(anywhere + here)) as made:
            jobs = [_Job(chunks, clock, len(matches) > 1) for chunks, clock in zip(anywhere + here, made, strict=True)]
            shared, staying = jobs[: len(anywhere)], jobs[len(anywhere) :]
            try:
                sends = ray_address or self._worth_workers(shared, count)
                self._play_on_workers(shared if sends else [], count, ray_address)
                for job in staying if sends else shared + staying:
                    job.play(self._keep)
            except (KeyboardInterrupt, BadInput) as error:
                for name in filter(None, (job.clock.mover() for job in self._away.values())):
                    error.add_note(f"{name} was to move")
                self.stopped = error
        played = list(map(Outcomes.without_gaps, self._waves))
        self.failures |= {name: failure for outcomes in played[::-1] for name, failure in outcomes.failures.items()}
        return list(map(self._settled, matches, played))

    def _worth_workers(self, jobs: list[_Job], workers: int) -> bool:
        """Users' agents go there so that a crash cannot end this process. Ours go if there is much to play."""
        players = [player for job in jobs for player in job.players]
        if not workers or any(map(_is_timed, players)):
            return bool(workers)
        if min(workers, len(jobs)) < 2 or not runs_batched(players):
            return min(workers, len(jobs)) > 1
        jobs.pop(0).play(self._keep)  # this shows how long a game is, and loads the code that forks inherit
        decisions = sum(wave.counts["decisions"] for waves in self._waves for wave in waves) * len(jobs)
        compiled = all(isinstance(player.source, CompiledPolicy) for player in players)
        return decisions * (1 if compiled else POLICY_COST) > WORTH_WORKERS

    def _play_on_workers(self, jobs: list[_Job], workers: int, ray_address: str | None) -> None:
        self._away |= enumerate(jobs)
        results = run_jobs(jobs, workers, ray_address, watchers=[job.clock for job in jobs], on_wait=self._show)
        with contextlib.closing(results):
            for number, result in results:
                job = self._away.pop(number)
                if ray_address and isinstance(result, WorkerLost):  # only a local worker shows who ended it
                    ((_, result),) = run_jobs([job], 1, watchers=[job.clock])
                if isinstance(result, BadInput):
                    self.stopped, result = result, []
                for wave in result:
                    self._keep(wave)
                self._show()

    def _keep(self, wave: Wave) -> None:
        number, outcomes, out = wave
        self._waves[number].append(outcomes)
        self._played, self.out = self._played + outcomes.per_game.size, self.out | out
        if not self._away:
            self._show()

    def _show(self) -> None:
        self._on_progress(self._played + sum(job.clock.games for job in self._away.values()), self._games)

    def _settled(self, match: Match, played: Outcomes) -> Outcomes:
        """An agent that is out forfeits all its games, since which it had played by then depends on the workers."""
        out = self.out & {player.name for player in (match.agent, *match.others)}
        failures = played.failures | {name: self.failures[name] for name in sorted(out & self.failures.keys())}
        if not out:
            return played
        lost = Outcomes.forfeited(match, 0, match.shape[0], match.agent.name in out, *failures.values())
        lost.counts["opponents_forfeits"] = match.games * bool(out - {match.agent.name})  # both sides may be out
        return lost


def play_matches(matches: Sequence[Match], workers: int | None) -> list[Outcomes]:
    """With no time limit, and any failure is raised."""
    referee = Referee(math.inf)
    played = referee.play(matches, workers)
    for error in filter(None, (referee.stopped, *referee.failures.values())):
        raise error
    return played
