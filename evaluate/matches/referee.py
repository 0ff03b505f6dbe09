"""The runner of every match, here or on workers. Where a match is played never changes its result."""

import contextlib
import math
import random
import warnings
from collections import Counter, deque
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import threadpoolctl

from pubzoo.agents.checked import BotFailure
from pubzoo.agents.loader import Player
from pubzoo.agents.networks.mlp import Network
from pubzoo.agents.networks.policy_file import header_of
from pubzoo.agents.policy import CompiledPolicy
from pubzoo.agents.search.cfr import Solved
from pubzoo.agents.search.racing import Search
from pubzoo.agents.text.agent import OutOfCalls, TextAgent
from pubzoo.agents.user_bot import is_from_file
from pubzoo.arena.clock import MOVE_SECONDS, STRIKES, Clock, check_move_seconds, clocks
from pubzoo.arena.entrant import Entrant
from pubzoo.arena.room import runs_batched
from pubzoo.arena.seating import tables_at_once
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.rng import derive_seed
from pubzoo.evaluate.matches.match import MAX_GAMES, Match, Part
from pubzoo.evaluate.matches.outcomes import Outcomes
from pubzoo.workers.pool import WorkerLost, count_workers, run_jobs

BATCHED_CHUNK, BOT_CHUNK = 1000, 8  # games, or series
WORTH_WORKERS = 5_000_000  # decisions of baselines: about two seconds
POLICY_COST = 10  # a decision at a table with a network, in those
OUR_AGENTS = (CompiledPolicy, Network, Search, Solved)

OnProgress = Callable[[int, int], None]  # told the games played, and how many there will be
Parts = list[tuple[int, Match, Part]]  # each with the number of its match
Waves = Generator[tuple[int, Outcomes], None, None]  # a match's number, and some of its games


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
    """Parts of matches that one process plays."""

    parts: Parts
    clock: Clock
    reloads: bool  # users' files, so that no match depends on which others its process has played

    @property
    def players(self) -> list[Player]:
        return [player for _, match, _ in self.parts for player in match.players]

    def __call__(self) -> Waves:
        """Text agents' matches take turns, so that all have some games when the calls run out."""
        players, (_, first, first_part) = self.players, self.parts[0]
        in_turn = any(isinstance(player.source, TextAgent) for player in players)
        wave = max(tables_at_once(players) // len(self.parts), first.variant.players) if in_turn else MAX_GAMES
        waiting = deque((n, match.play(part, self.clock, wave, self.reloads)) for n, match, part in self.parts)
        with contextlib.ExitStack() as playing:
            if runs_batched(players) and not all(isinstance(player.source, OUR_AGENTS) for player in players):
                playing.enter_context(threadpoolctl.threadpool_limits(1))  # as in a worker, to round alike
            if any(map(is_timed, players)):
                playing.enter_context(self.clock.running())
                playing.enter_context(_global_generators(derive_seed(first.seed, first_part.series.start)))
            for _, waves in waiting:
                playing.callback(waves.close)
            while waiting:
                number, waves = waiting.popleft()
                if outcomes := next(waves, None):
                    (waiting.append if in_turn else waiting.appendleft)((number, waves))
                    yield number, outcomes


def _plan(matches: Mapping[int, Match], workers_asked: bool) -> tuple[list[Parts], list[Parts]]:
    """The jobs that workers may play, and those that stay in this process.

    An agent that may learn plays a match whole. One from a file starts each match anew. An object cannot, so all its
    matches are one job. A text agent stays here, since a copy would have its own cap on calls.
    """
    anywhere, in_words, with_objects = list[Parts](), Parts(), Parts()
    for number, match in matches.items():
        learners = list(filter(_may_learn, match.players))
        size = BATCHED_CHUNK if runs_batched(match.players) else match.games if learners else BOT_CHUNK
        parts = [(number, match, part) for part in match.parts(size)]
        if any(isinstance(player.source, TextAgent) for player in learners):
            in_words += parts
        elif not all(is_from_file(player.source) or isinstance(player.source, Entrant) for player in learners):
            with_objects += parts
        else:
            anywhere += [parts] if learners else [[part] for part in parts]
    anywhere, here = ([with_objects, *anywhere], [in_words]) if workers_asked else (anywhere, [with_objects, in_words])
    return list(filter(None, anywhere)), list(filter(None, here))


class Referee:
    """Plays matches. An agent that fails forfeits that game, and matches that are stopped keep their games."""

    def __init__(self, move_seconds: float = MOVE_SECONDS, on_progress: OnProgress = lambda *_: None) -> None:
        self.move_seconds, self.on_progress = check_move_seconds(move_seconds), on_progress
        self.stopped: BaseException | None = None  # Ctrl-C, a text agent that could not be asked, or a lost worker
        self.failures: dict[str, BotFailure] = {}  # one of each agent that failed
        self.out: set[str] = set()  # the agents that stalled or died too often
        self.on_output: Callable[[str, str], None] = lambda entrant, printed: None
        self.strikes = Counter[str]()

    @property
    def why_stopped(self) -> str | None:
        if isinstance(self.stopped, KeyboardInterrupt):
            return " while ".join(["it was interrupted", *getattr(self.stopped, "__notes__", ())[:1]])
        return str(self.stopped) if self.stopped else None

    def trouble(self) -> BaseException:
        """What to raise when no game was finished."""
        return self.stopped or next(iter(self.failures.values()))

    def put_out(self, name: str, cause: str) -> None:
        """Before play: this agent forfeits all its games."""
        self.out.add(name)
        self.failures[name] = BotFailure(name, cause)

    def note(self, outcomes: Outcomes) -> None:
        """Count the failures in some games."""
        self.strikes += outcomes.strikes
        self.out |= {name for name in self.strikes if self.strikes[name] >= STRIKES}
        self.failures = outcomes.failures | self.failures

    @contextlib.contextmanager
    def stopping(self, *kinds: type[BaseException]) -> Iterator[None]:
        """What stops the games is kept as `stopped`, so that those before it can still be scored."""
        kinds = kinds or (KeyboardInterrupt, BadInput)
        try:
            yield
        except kinds as error:
            self.stopped = error

    def play(
        self,
        matches: Sequence[Match],
        workers: int | None,
        ray_address: str | None = None,
        kept: Mapping[int, Outcomes] | None = None,
        keep: Callable[[Match, Outcomes], None] = lambda match, outcomes: None,
    ) -> list[Outcomes]:
        """`kept` has the matches, by number, that were played before. `keep` is given each of the others as it ends."""
        kept, waves = kept or {}, [list[Outcomes]() for _ in matches]
        left, series = dict(enumerate(matches)), Counter[int]()
        for outcomes in kept.values():
            self.note(outcomes)
        for number, outcomes in kept.items():
            if outcomes.out <= self.out:
                waves[number].append(outcomes)
                del left[number]
        with self.stopping(), contextlib.closing(self.waves(left, workers, ray_address)) as playing:
            for number, outcomes in playing:
                waves[number].append(outcomes)
                series[number] += len(outcomes.per_game)
                if series[number] == matches[number].shape[0]:
                    keep(matches[number], Outcomes.joined(waves[number]))
        played = list(map(Outcomes.joined, waves))
        self.failures |= {name: failure for outcomes in played[::-1] for name, failure in outcomes.failures.items()}
        return list(map(self._settled, matches, played))

    def waves(self, matches: Mapping[int, Match], workers: int | None, ray_address: str | None = None) -> Waves:
        """Each match's games in order, as they end. Any that end out of turn wait, being the short ones."""
        matches = {n: match for n, match in matches.items() if self.out.isdisjoint(p.name for p in match.players)}
        early: dict[tuple[int, int], Outcomes] = {}
        due, played, games = Counter[int](), 0, sum(match.games for match in matches.values())
        with contextlib.closing(self._as_they_end(matches, workers, ray_address)) as ending:
            for number, outcomes in ending:
                if outcomes.first >= due[number]:  # a job whose worker died gives its first waves again
                    early[number, outcomes.first] = outcomes
                while next_one := early.pop((number, due[number]), None):
                    due[number], played = due[number] + len(next_one.per_game), played + next_one.per_game.size
                    self.note(next_one)
                    self.out |= next_one.out
                    for entrant, printed in next_one.output:
                        self.on_output(entrant, printed)
                    yield number, next_one
                    self.on_progress(played, games)

    def _as_they_end(self, matches: Mapping[int, Match], workers: int | None, ray_address: str | None) -> Waves:
        count, (anywhere, here) = count_workers(workers), _plan(matches, bool(workers or ray_address))
        timed = {p.name: self.strikes[p.name] for match in matches.values() for p in match.players if is_timed(p)}
        reloads = len(matches) > 1 or any(len(match.variant.members) > 1 for match in matches.values())
        with clocks(timed, self.move_seconds, len(anywhere + here)) as made:
            jobs = [_Job(parts, clock, reloads) for parts, clock in zip(anywhere + here, made, strict=True)]
            shared, staying = jobs[: len(anywhere)], jobs[len(anywhere) :]
            if ray_address or (yield from _worth_workers(shared, count)):
                yield from self._on_workers(shared, count, ray_address)
            else:
                staying = shared + staying
            for job in staying:
                yield from job()

    def _on_workers(self, jobs: list[_Job], workers: int, ray_address: str | None) -> Waves:
        try:
            with contextlib.closing(run_jobs(jobs, workers, ray_address, watchers=[j.clock for j in jobs])) as results:
                for number, result in results:
                    if ray_address and isinstance(result, WorkerLost):  # only a local worker shows who ended it
                        yield from self._on_workers([jobs[number]], 1, None)
                    elif isinstance(result, BadInput):
                        self.stopped = result
                    else:
                        yield result
        except KeyboardInterrupt as error:
            for name in filter(None, (job.clock.mover() for job in jobs)):
                error.add_note(f"{name} was to move")
            raise

    def _settled(self, match: Match, played: Outcomes) -> Outcomes:
        """An agent that is out forfeits all its games, since which it had played by then depends on the workers."""
        if not (out := self.out & {player.name for player in match.players}):
            return played
        lost = Outcomes.joined([match.forfeited(part, match.agent.name in out) for part in match.parts()])
        lost.failures = played.failures | {name: self.failures[name] for name in sorted(out & self.failures.keys())}
        lost.counts["opponents_forfeits"] = match.games * bool(out - {match.agent.name})  # both sides may be out
        return lost

    def raise_or_warn(self, result: object, games: int, forfeits: int, lenient: bool = False) -> None:
        """What a Python call does about trouble. An error that is raised has the games so far, as its `result`.

        Forfeits get only a warning, unless they are half the games, or come from a batched policy. If `lenient`, so
        does everything but Ctrl-C.
        """
        errors = [self.stopped] if self.stopped is not None and not isinstance(self.stopped, OutOfCalls) else []
        for error in errors + [own for own in self.failures.values() if 2 * forfeits >= games or not own.record]:
            if not lenient or isinstance(error, KeyboardInterrupt):
                error.result = result  # type: ignore[attr-defined]
                raise error
        for failure in self.failures.values():
            warnings.warn(f"{failure}. Such games are forfeited", stacklevel=4)
        if self.stopped:
            warnings.warn(f"only the finished games count: {self.stopped}", stacklevel=4)


def _worth_workers(jobs: list[_Job], workers: int) -> Generator[tuple[int, Outcomes], None, bool]:
    """Users' agents go there so that a crash cannot end this process. Ours go if there is much to play."""
    players = [player for job in jobs for player in job.players]
    if not workers or any(map(is_timed, players)):
        return bool(workers)
    if min(workers, len(jobs)) < 2 or not runs_batched(players):
        return min(workers, len(jobs)) > 1
    yield from (waves := list(jobs.pop(0)()))  # this shows how long a game is, and loads the code that forks inherit
    decisions = sum(outcomes.counts["decisions"] for _, outcomes in waves) * len(jobs)
    compiled = all(isinstance(player.source, CompiledPolicy) for player in players)
    return decisions * (1 if compiled else POLICY_COST) > WORTH_WORKERS


def play_matches(matches: Sequence[Match], workers: int | None) -> list[Outcomes]:
    """With no time limit, and any failure is raised."""
    referee = Referee(math.inf)
    played = referee.play(matches, workers)
    for error in filter(None, (referee.stopped, *referee.failures.values())):
        raise error
    return played
