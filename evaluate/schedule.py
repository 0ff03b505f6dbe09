"""Playing matches, here or on workers. Where a match is played never changes its result."""

import contextlib
import dataclasses
import random
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
import threadpoolctl

from pubzoo.agents.checked import BotFailure
from pubzoo.agents.loader import Player
from pubzoo.agents.mlp import Network
from pubzoo.agents.policy import CompiledPolicy
from pubzoo.agents.policy_file import header_of
from pubzoo.agents.search.cfr import Solved
from pubzoo.agents.search.ismcts import Search
from pubzoo.agents.text import TextAgent
from pubzoo.agents.user_bot import is_from_file, reloaded
from pubzoo.arena.clock import MOVE_SECONDS, Clock, check_move_seconds, clocks
from pubzoo.arena.room import runs_batched
from pubzoo.arena.seating import tables_at_once
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.rng import derive_seed
from pubzoo.evaluate.matches import Chunk, Match, Outcomes
from pubzoo.workers.pool import WorkerLost, count_workers, run_jobs

BATCHED_CHUNK, BOT_CHUNK = 1000, 8  # games
WORTH_WORKERS = 5_000_000  # decisions of baselines: about two seconds
POLICY_COST = 10  # a decision at a table with a network, in those
OUR_AGENTS = (CompiledPolicy, Network, Search, Solved)

OnProgress = Callable[[int, int], None]  # told the games played, and how many there will be
Wave = tuple[int, Outcomes]  # with the number of its match


@dataclass
class Referee:
    """Under a referee, an agent that fails forfeits that game, and matches that are stopped keep their games."""

    move_seconds: float = MOVE_SECONDS
    on_progress: OnProgress = lambda played, games: None
    stopped: BaseException | None = None  # by Ctrl-C, by a text agent that could not be asked, or by a lost worker
    failures: dict[str, BotFailure] = field(default_factory=dict)  # one of each agent that failed
    out: set[str] = field(default_factory=set)  # the agents that stalled or died too often

    def __post_init__(self) -> None:
        self.move_seconds = check_move_seconds(self.move_seconds)

    @property
    def why_stopped(self) -> str | None:
        if isinstance(self.stopped, KeyboardInterrupt):
            return " while ".join(["it was interrupted", *getattr(self.stopped, "__notes__", ())[:1]])
        return self.stopped and str(self.stopped)  # type: ignore[return-value]


def _is_ours(player: Player) -> bool:
    return isinstance(player.source, OUR_AGENTS) or bool(header_of(player.source))


def is_timed(player: Player) -> bool:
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
    """Chunks that one process plays, each with the number of its match."""

    chunks: list[tuple[int, Chunk]]
    reloads: bool = False  # users' files, so that no match depends on which others its process has played
    clock: Clock | None = None

    def __call__(self) -> list[Wave]:
        waves: list[Wave] = []
        self.play(waves.append)
        return waves

    def play(self, keep: Callable[[Wave], None]) -> None:
        """Text agents' matches take turns, so that all have some games when the calls run out."""
        players = [player for _, chunk in self.chunks for player in chunk.match.players]
        in_turn = any(isinstance(player.source, TextAgent) for player in players)
        first = self.chunks[0][1]
        wave = max(tables_at_once(players) // len(self.chunks), first.match.variant.players)
        waiting = deque((number, self._waves(chunk, wave if in_turn else None)) for number, chunk in self.chunks)
        with contextlib.ExitStack() as playing:
            if runs_batched(players) and not all(isinstance(player.source, OUR_AGENTS) for player in players):
                playing.enter_context(threadpoolctl.threadpool_limits(1))  # as in a worker, to round alike
            if self.clock and any(map(is_timed, players)):
                playing.enter_context(self.clock.running())
                playing.enter_context(_global_generators(derive_seed(first.match.seed, first.first)))
                self.clock.games = 0
            while waiting:
                number, waves = waiting.popleft()
                if outcomes := next(waves, None):
                    (waiting.append if in_turn else waiting.appendleft)((number, waves))
                    if self.clock:
                        outcomes.out = self.clock.out()
                        self.clock.games += len(outcomes.per_game)
                    keep((number, outcomes))

    def _waves(self, chunk: Chunk, wave: int | None) -> Iterator[Outcomes]:
        clock, match = self.clock, chunk.match
        if clock and clock.out() & {player.name for player in match.players}:
            yield chunk.forfeited(0, by_agent=match.agent.name in clock.out())
            return
        try:
            room = (self._reloaded(chunk, clock) if clock and self.reloads else chunk).open_room(clock)
        except BotFailure as failure:
            if not clock:
                raise
            lost = chunk.forfeited(0, by_agent=failure.bot == match.agent.name)
            yield dataclasses.replace(lost, failures={failure.bot: failure})
            return
        yield from chunk.play(room, wave or len(room.rows))

    @staticmethod
    def _reloaded(chunk: Chunk, clock: Clock) -> Chunk:
        match = chunk.match
        files = {id(p.source): p for p in (match.agent, *match.others) if is_from_file(p.source) and _may_learn(p)}
        sources = {key: clock.ask(p.name, reloaded, p.source, loading=True) for key, p in files.items()}
        agent, *others = (Player(p.name, sources.get(id(p.source), p.source)) for p in (match.agent, *match.others))
        return dataclasses.replace(chunk, match=dataclasses.replace(match, agent=agent, others=others))

    def is_stuck(self) -> bool:
        return bool(self.clock and self.clock.is_stuck())

    def note_death(self, how: str) -> bool:
        return bool(self.clock and self.clock.note_death(how))


def _plan(matches: Sequence[Match], workers_asked: bool) -> tuple[list[_Job], list[_Job]]:
    """The jobs that workers may play, and those that stay in this process.

    An agent that may learn plays a match whole. One from a file starts each match anew. An object cannot, so all its
    matches are one job. A text agent stays here, since a copy would have its own cap on calls.
    """
    anywhere, in_words, with_objects = list[_Job](), _Job([], len(matches) > 1), _Job([], len(matches) > 1)
    for number, match in enumerate(matches):
        learners = list(filter(_may_learn, match.players))
        size = BATCHED_CHUNK if runs_batched(match.players) else match.games if learners else BOT_CHUNK
        chunks = [(number, chunk) for chunk in match.chunks(size)]
        if any(isinstance(player.source, TextAgent) for player in learners):
            in_words.chunks += chunks
        elif not all(is_from_file(player.source) for player in learners):
            with_objects.chunks += chunks
        else:
            anywhere += [_Job(chunks, len(matches) > 1)] if learners else [_Job([chunk]) for chunk in chunks]
    anywhere, here = ([with_objects, *anywhere], [in_words]) if workers_asked else (anywhere, [with_objects, in_words])
    return [job for job in anywhere if job.chunks], [job for job in here if job.chunks]


def play_matches(
    matches: Sequence[Match], workers: int | None, referee: Referee | None = None, ray_address: str | None = None
) -> list[Outcomes]:
    """Without a `referee` there is no time limit, and the first failure is raised."""
    count, games = count_workers(workers), sum(match.games for match in matches)
    anywhere, here = _plan(matches, bool(workers or ray_address))
    timed = list(dict.fromkeys(player.name for match in matches for player in match.players if is_timed(player)))
    waves: list[list[Outcomes]] = [[] for _ in matches]
    playing: dict[int, _Job] = {}  # on workers
    kept = 0

    def show_progress() -> None:
        if referee:
            referee.on_progress(kept + sum(job.clock.games for job in playing.values() if job.clock and timed), games)

    def keep(wave: Wave) -> None:
        nonlocal kept
        waves[wave[0]].append(wave[1])
        kept += len(wave[1].per_game)
        show_progress()

    def stop(error: BaseException) -> None:
        if not referee:
            raise error
        referee.stopped = error

    def worth_workers() -> bool:
        """Users' agents go there so that a crash cannot end this process. Ours go if there is much to play."""
        players = [player for job in anywhere for player in job.chunks[0][1].match.players]
        if not count or any(map(is_timed, players)):
            return bool(count)
        if count == 1 or len(anywhere) < 2 or not runs_batched(players):
            return count > 1 and len(anywhere) > 1
        anywhere.pop(0).play(keep)  # this shows how long a game is, and loads the code that forks inherit
        cost = 1 if all(isinstance(player.source, CompiledPolicy) for player in players) else POLICY_COST
        return cost * sum(wave.counts["decisions"] for own in waves for wave in own) * len(anywhere) > WORTH_WORKERS

    with clocks(timed, referee.move_seconds, len(anywhere + here)) if referee else contextlib.nullcontext([]) as made:
        for job, clock in zip(anywhere + here, made, strict=False):
            job.clock = clock
        try:
            if ray_address or worth_workers():
                playing |= enumerate(anywhere)
                with contextlib.closing(run_jobs(anywhere, count, ray_address, on_wait=show_progress)) as results:
                    for number, result in results:
                        job = playing.pop(number)
                        if ray_address and isinstance(result, WorkerLost):  # only a local worker shows who ended it
                            ((_, result),) = run_jobs([job], 1)
                        if isinstance(result, BadInput):
                            stop(result)
                            continue
                        for wave in result:
                            keep(wave)
            else:
                here = anywhere + here
            for job in here:
                job.play(keep)
        except (KeyboardInterrupt, BadInput) as error:
            for name in {job.clock.mover() for job in playing.values() if job.clock} - {None}:
                error.add_note(f"{name} was to move")
            stop(error)
    out = {name for own in waves for wave in own for name in wave.out}
    if referee:
        failures = {name: error for own in waves[::-1] for wave in own[::-1] for name, error in wave.failures.items()}
        referee.failures, referee.out = failures, out
    return [_settled(match, Outcomes.joined(own), out) for match, own in zip(matches, waves, strict=True)]


def _settled(match: Match, outcomes: Outcomes, out: set[str]) -> Outcomes:
    """An agent that is out forfeits all its games, since which of them it had played by then depends on the workers."""
    if not out & {player.name for player in (match.agent, *match.others)}:
        return outcomes
    lost = Outcomes.forfeited(match.variant, 0, match.games, by_agent=match.agent.name in out)
    return dataclasses.replace(lost, failures=outcomes.failures)
