"""Playing matches, here or on workers.

A game's deal and its players' random numbers come from the seed and the game's number alone. A matrix product can
round differently in a batch of another size, so games are played in fixed chunks, wherever each chunk runs.
"""

import dataclasses
import functools
import itertools
import math
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np

from pubzoo.agents.loader import Player
from pubzoo.agents.mlp import Network
from pubzoo.agents.policy import Baseline, Crowd, Policy
from pubzoo.agents.policy_file import header_of
from pubzoo.agents.search.cfr import Solved
from pubzoo.agents.search.ismcts import Search
from pubzoo.agents.text import TextAgent
from pubzoo.arena.room import Room, runs_batched
from pubzoo.arena.seating import count_seatings, in_every_order, tables_at_once
from pubzoo.envs.core.errors import BadInput, check_range
from pubzoo.envs.core.records import Longs
from pubzoo.envs.core.rng import derive_seed, many_seeded
from pubzoo.envs.variant import Variant
from pubzoo.workers.pool import count_workers, run_jobs

MAX_GAMES = 10_000_000
BATCHED_CHUNK = 1000  # games
SEATED_CHUNK = 8
PILOT_SHARE = 0.05
WORTH_WORKERS = 2.0  # seconds of play that repay starting them
# These keep nothing from game to game, and nor does a policy from a file.
STATELESS = (Baseline, Crowd, Network, Search, Solved)
PER_GAME = np.dtype([("win", float), ("margin", float), ("reward", float), ("seat", int)])

OnProgress = Callable[[int], None]  # told of each few games that end
Follow = Callable[[int], OnProgress]  # told how many there will be


def no_progress(games: int) -> None:
    pass


def unfollowed(games: int) -> OnProgress:
    return no_progress


def check_games(games: int) -> int:
    return check_range("games", games, 2, MAX_GAMES)


def asks_in_words(players: Sequence[Player]) -> bool:
    """A text agent never leaves this process: a copy would have its own transcript and its own cap on calls."""
    return any(isinstance(player.source, TextAgent) for player in players)


@dataclass(frozen=True)
class Match:
    """`agent` takes each seat in turn, and `others` the rest, in every order.

    Players draw their random numbers differently in batches than at seats of their own. So a match that is to be
    paired with another lists that one's agent as `unseated`, and both are played the same way.
    """

    variant: Variant
    agent: Player
    others: Sequence[Player]
    games: int
    seed: int
    unseated: Sequence[Player] = ()

    @property
    def players(self) -> list[Player]:
        return [self.agent, *self.others, *self.unseated]

    def stays_here(self) -> bool:
        """A user's agent may remember its games, or count on being in the user's process."""
        return not all(type(player.source) in STATELESS or header_of(player.source) for player in self.players)

    def chunks(self, whole: bool) -> list["Chunk"]:
        """With `whole`, a bot keeps its seat for the whole match."""
        games = check_games(self.games)
        size = BATCHED_CHUNK if runs_batched(self.players) else games if whole else SEATED_CHUNK
        deals, rngs = (many_seeded(derive_seed(self.seed, purpose), games) for purpose in ("match", "choices"))
        return [Chunk(self, at, deals[at : at + size], rngs[at : at + size]) for at in range(0, games, size)]


@dataclass
class Outcomes:
    """What some games of a match came to, for its agent."""

    per_game: np.ndarray  # of PER_GAME
    counts: Counter[str] = field(default_factory=Counter)
    habits: Counter[str] = field(default_factory=Counter)
    occasions: Counter[str] = field(default_factory=Counter)  # on which each habit could have shown

    def note(self, room: Room, rows: Longs, seats: Longs, places: Longs) -> None:
        """Take the finished games at `rows`, where the agent had `seats`, into `places` of `per_game`."""
        variant, own, games = room.variant, (rows, seats), self.per_game
        rewards = room.pay(rows)
        lead = variant.players * room.scores[own].astype(float) - room.scores[rows].sum(1)
        games["win"][places], games["reward"][places] = room.wins[own], rewards[own]
        games["margin"][places], games["seat"][places] = lead / (variant.players - 1), seats
        self.counts["truncated"] += int(room.tables.truncated[rows].sum())
        for row, seat in zip(rows, seats, strict=True) if room.bot_tables else ():
            for mover, invalid in room.bot_tables[row].replies:
                self.counts["invalid_replies" if mover == seat else "opponents_invalid_replies"] += invalid
        for name, (times, out_of) in variant.game.habits(variant.named(room.states)).items():
            self.habits[name] += int(times[own].sum())
            self.occasions[name] += int(out_of[own].sum())

    @classmethod
    def joined(cls, parts: Sequence["Outcomes"]) -> "Outcomes":
        whole = cls(np.concatenate([part.per_game for part in parts]))
        for part in parts:
            whole.counts.update(part.counts)
            whole.habits.update(part.habits)
            whole.occasions.update(part.occasions)
        return whole


@dataclass(frozen=True)
class Chunk:
    match: Match
    first: int  # the number of its first game
    deals: Longs  # a generator for each game's cards
    rngs: Longs  # and one for its players' choices

    def _open_room(self) -> Room:
        """The seating depends on the opponents alone, so that two agents can meet the same tables."""
        match, sources = self.match, [id(player.source) for player in self.match.players]
        seats = match.variant.players
        others = [sources.index(source, 1) for source in sources[1:seats]]
        seatings = count_seatings(others)  # a table keeps its seating from one game to the next
        tables = min(len(self.deals), seatings * math.ceil(seats * tables_at_once(match.players) / seatings))
        owners = in_every_order(self.first + np.arange(tables), 0, others)
        if isinstance(match.agent.source, Policy):  # on both sides, it is asked once for all its seats
            owners = np.array([sources.index(source) for source in sources])[owners]
        return Room(
            match.variant, match.players, owners, derive_seed(match.seed, "room", self.first), skips_forced=True
        )

    def play(self, on_progress: OnProgress = no_progress) -> Outcomes:
        """Every game is played to its end, since the first to finish would be the short ones."""
        room, games = self._open_room(), len(self.deals)
        outcomes = Outcomes(np.zeros(games, PER_GAME))
        for start in range(0, games, len(room.rows)):
            rows = room.rows[: games - start]
            places = start + rows
            room.deal(rows, self.deals[places], self.rngs[places])
            room.play_until_callers_turn(rows)
            outcomes.note(room, rows, (self.first + places) % room.variant.players, places)
            on_progress(len(rows))
        return outcomes


def _raise_if_failed(outcomes: Outcomes | BadInput) -> Outcomes:
    if isinstance(outcomes, BadInput):
        raise outcomes
    return outcomes


def _play_chunk(chunk: Chunk, on_progress: OnProgress) -> Outcomes:
    """A policy that may use BLAS runs as a worker would run it, on one thread. A bot keeps its user's threads."""
    players, job = chunk.match.players, functools.partial(chunk.play, on_progress)
    if runs_batched(players) and not all(type(player.source) in STATELESS for player in players):
        return _raise_if_failed(next(run_jobs([job], 0))[1])
    return job()


def _seconds_for(chunk: Chunk) -> float:
    """An estimate from a few of its games. One game before them loads the compiled code, which forks inherit."""
    for games in (1, math.ceil(len(chunk.deals) * PILOT_SHARE)):
        began = time.perf_counter()
        _play_chunk(dataclasses.replace(chunk, deals=chunk.deals[:games]), no_progress)
    return (time.perf_counter() - began) * len(chunk.deals) / games


def _play_chunks(chunks: Sequence[Chunk], workers: int | None, on_progress: OnProgress) -> list[Outcomes]:
    """Play here while the rest looks short, and leave it to workers when it does not, or when they are asked for."""
    count, played = count_workers(workers), dict[int, Outcomes]()
    may_share = count > 1 and len(chunks) > 1
    seconds_each = _seconds_for(chunks[0]) if may_share and workers is None else math.inf
    for number, chunk in enumerate(chunks):
        if may_share and (len(chunks) - number) * seconds_each > WORTH_WORKERS:
            break
        began = time.perf_counter()
        played[number] = _play_chunk(chunk, on_progress)
        seconds_each = time.perf_counter() - began
    done = len(played)
    for number, outcomes in run_jobs([chunk.play for chunk in chunks[done:]], count):
        played[done + number] = _raise_if_failed(outcomes)
        on_progress(len(outcomes.per_game))
    return [played[number] for number in range(len(chunks))]


def play_here(match: Match, on_progress: OnProgress = no_progress) -> Outcomes:
    """In this process, where a user's bot keeps its seat for the whole match."""
    return Outcomes.joined([_play_chunk(chunk, on_progress) for chunk in match.chunks(whole=match.stays_here())])


def play_matches(matches: Sequence[Match], workers: int | None, follow: Follow = unfollowed) -> list[Outcomes]:
    """With `workers=None`, every core plays, unless the matches are short or one of them must stay here."""
    count_workers(workers)  # refuses a bad number, even where none is used
    on_progress = follow(sum(check_games(match.games) for match in matches))
    if any(match.stays_here() if workers is None else asks_in_words(match.players) for match in matches):
        return [play_here(match, on_progress) for match in matches]
    split = [match.chunks(whole=False) for match in matches]
    chunks = list(itertools.chain(*split))
    played = iter(_play_chunks(chunks, workers, on_progress))
    return [Outcomes.joined(list(itertools.islice(played, len(own)))) for own in split]
