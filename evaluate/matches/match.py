"""A match, and playing a part of one.

A game's deal and its players' random numbers come from the seed and the game's number alone. A matrix product can
round differently in a batch of another size, so games are played in fixed parts, wherever each part runs.
"""

import contextlib
import itertools
import math
from collections import Counter
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import ClassVar, NamedTuple

import numpy as np

from pubzoo.agents.checked import BotFailure
from pubzoo.agents.loader import Player
from pubzoo.agents.policy import Policy
from pubzoo.agents.text.agent import NoReply, TextAgent
from pubzoo.agents.user_bot import is_from_file, reloaded
from pubzoo.arena.clock import Clock
from pubzoo.arena.entrant import MOST_SERVERS, Entrant, close_servers
from pubzoo.arena.room import Room
from pubzoo.arena.seating import count_seatings, in_every_order, tables_at_once
from pubzoo.envs.core.errors import check_range
from pubzoo.envs.core.records import Longs
from pubzoo.envs.core.rng import derive_seed, many_seeded
from pubzoo.envs.core.table import NOBODY
from pubzoo.envs.variant import Variant
from pubzoo.evaluate.matches.outcomes import PER_GAME, Outcomes, decisions_a_seat

MAX_GAMES = 10_000_000
HOPELESS_GAMES = 20  # a side that fails in each of its first so many forfeits the rest


def check_games(games: int) -> int:
    return check_range("games", games, 2, MAX_GAMES)


def games_within_calls(variant: Variant, players: Sequence[Player], wanted: int) -> int:
    """`wanted` games a match, or as many as the text agents' calls should pay for if every retry is used.

    `players` has an entry for each seat of each match.
    """
    seats = Counter(player.source for player in players if isinstance(player.source, TextAgent))
    for agent in (agent for agent in seats if agent.max_calls):  # with 0, a transcript is being scored
        games = int((agent.max_calls or 0) / (decisions_a_seat(variant) * (agent.retries + 1) * seats[agent]))
        wanted = min(wanted, max(games - games % variant.players or games, 2))
    return wanted


class Part(NamedTuple):
    """Consecutive series of a match, at one member of its variant."""

    member: int
    series: range


@dataclass(frozen=True)
class Match:
    """`agent` takes each seat in turn, and `others` the rest, in every order.

    The members of a Mix share the series evenly, one after another. A smaller table seats the first of `others`.
    """

    variant: Variant
    agent: Player
    others: Sequence[Player]
    games: int
    seed: int
    series: int | None = None  # the games that a table plays in one seating; without it, each is a series of one
    seats_all: bool = False  # as at a text agent's table, for a match that is paired with one's
    logs: ClassVar[bool] = False  # whether `outcomes` needs the moves

    @property
    def players(self) -> list[Player]:
        return [self.agent, *self.others]

    @property
    def shape(self) -> tuple[int, int]:
        """The number of series, and of games in each."""
        return self.games // (self.series or 1), self.series or 1

    def parts(self, size: int = MAX_GAMES) -> list[Part]:
        """Of at most so many series each."""
        members = len(self.variant.members)
        shares = itertools.pairwise(self.shape[0] * member // members for member in range(members + 1))
        return [
            Part(member, range(first, min(first + size, end)))
            for member, (start, end) in enumerate(shares)
            for first in range(start, end, size)
        ]

    def generators(self, series: range) -> tuple[Longs, Longs]:
        """Each is [series, games, words]: for a game's cards, and for its players' choices."""
        length = self.shape[1]
        seeds = derive_seed(self.seed, "match"), derive_seed(self.seed, "choices")
        deals, rngs = (many_seeded(seed, len(series) * length, series.start * length) for seed in seeds)
        return deals.reshape(len(series), length, -1), rngs.reshape(len(series), length, -1)

    def seating(self, part: Part, players: list[Player]) -> Longs:
        """[tables, seats]: indices into `players`, with 0 at the agent's one seat. A table keeps its seating.

        It depends on the opponents alone, so that two agents can meet the same tables.
        """
        sources = [id(player.source) for player in players]
        others = [sources.index(source, 1) for source in sources[1:]]
        seatings = count_seatings(others)
        tables = min(len(part.series), seatings * math.ceil(len(players) * tables_at_once(players) / seatings))
        return in_every_order(part.series.start + np.arange(tables), 0, others)

    def outcomes(self, room: Room, rows: Longs, seats: Longs, first: int) -> Outcomes:
        return Outcomes.of(room, rows, seats, first)

    def forfeited(self, part: Part, by_agent: bool) -> Outcomes:
        variant = self.variant.members[part.member]
        lost = Outcomes(part.series.start, np.zeros((len(part.series), self.shape[1]), PER_GAME))
        lost.per_game["seat"] = np.array(part.series)[:, None] % variant.players
        lost.forfeit(slice(None), variant, by_agent)
        return lost

    def play(self, part: Part, clock: Clock, wave: int, reloads: bool) -> Generator[Outcomes, None, None]:
        """The outcomes of each wave of series. The first has at most `wave`, and each next twice as many.

        With `reloads`, a user's file that may learn is run anew.
        """
        variant, seed = self.variant.members[part.member], derive_seed(self.seed, "room", part.series.start)
        with contextlib.ExitStack() as processes:
            players: list[Player] = []
            try:
                players = self._players_at(variant, clock, reloads)
                seating = self.seating(part, players)
                players, owners = _apart(players, seating, variant, clock, seed, processes)
                settings = {"skips_forced": True, "logs": self.logs, "seats_all": self.seats_all}
                room = Room(variant, players, owners, seed, series=self.series, clock=clock, **settings)  # type: ignore[arg-type]
            except BotFailure as failure:
                waves = iter([lost := self.forfeited(part, failure.bot == self.agent.name)])
                lost.note(failure)
            else:
                waves = self._until_hopeless(part, self._waves(room, seating.argmin(1), part.series, wave))
            for outcomes in waves:
                entrants = [(p.name, p.source.process) for p in players if getattr(p.source, "process", None)]  # type: ignore[union-attr]
                outcomes.output = [(name, printed) for name, process in entrants if (printed := process.output())]
                yield outcomes

    def _players_at(self, variant: Variant, clock: Clock, reloads: bool) -> list[Player]:
        players = self.players[: variant.players]
        ready = {id(player.source): player.at(variant, self.variant) for player in players}
        for key, player in ready.items() if reloads else ():
            if is_from_file(player.source) and not getattr(player.source, "stateless", False):
                ready[key] = Player(player.name, clock.ask(player.name, reloaded, player.source, loading=True))
        return [Player(player.name, ready[id(player.source)].source) for player in players]

    def _waves(self, room: Room, seats: Longs, series: range, wave: int) -> Iterator[Outcomes]:
        """Each wave is played to its end, since the first games to finish would be the short ones.

        If a text agent cannot be asked, the games before the first unfinished one still come.
        """
        played = 0
        while wave := min(wave, len(room.rows), len(series) - played):
            rows, (deals, rngs) = (played + np.arange(wave)) % len(room.rows), self.generators(series[played:][:wave])
            games = []
            for game in range(self.shape[1]):
                try:
                    room.deal(rows, deals[:, game], rngs[:, game])
                    room.play_until_callers_turn(rows)  # no seat is the caller's, so to the end
                except NoReply:
                    rows = rows[np.minimum.accumulate(room.seats[rows] == NOBODY)]
                    if self.shape[1] == 1 and len(rows):
                        yield self.outcomes(room, rows, seats[rows], series[played])
                    raise
                games.append(self.outcomes(room, rows, seats[rows], series[played]))
                room.failures.clear()
            yield Outcomes.joined(games, axis=1)
            played, wave = played + wave, 2 * wave

    def _until_hopeless(self, part: Part, waves: Iterator[Outcomes]) -> Iterator[Outcomes]:
        series, counts = 0, Counter[str]()
        for outcomes in waves:
            yield outcomes
            series, counts = series + len(outcomes.per_game), counts + outcomes.counts
            hopeless = max(counts["forfeits"], counts["opponents_forfeits"]) == series * self.shape[1] >= HOPELESS_GAMES
            if (hopeless or outcomes.out) and (left := part.series[series:]):
                yield self.forfeited(Part(part.member, left), counts["forfeits"] == series * self.shape[1])
                return


def _apart(
    players: list[Player], seating: Longs, variant: Variant, clock: Clock, seed: int, processes: contextlib.ExitStack
) -> tuple[list[Player], Longs]:
    """A room's players and owners. An entrant gets a process, and where seats have secrets, one for each seat."""
    players, owners = list(players), seating.copy()
    if isinstance(players[0].source, Policy):  # on both sides, it is asked once for all its seats
        owners = np.array([[p.source is player.source for p in players].index(True) for player in players])[owners]
    processes.callback(close_servers, keep=MOST_SERVERS)
    for owner in np.unique(owners).tolist():
        if isinstance(entrant := players[owner].source, Entrant):
            copies = (owners == owner) * ((owners == owner).cumsum(1) if variant.game.has_secrets else 1)
            for copy in range(1, copies.max() + 1):
                started = entrant.started(variant, clock, derive_seed(seed, "entrant", owner, copy))
                owners[copies == copy] = len(players)
                players.append(replace(players[owner], source=processes.enter_context(started)))  # type: ignore[arg-type]
    return players, owners
