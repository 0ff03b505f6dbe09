"""A match, and playing a part of one.

A game's deal and its players' random numbers come from the seed and the game's number alone. A matrix product can
round differently in a batch of another size, so games are played in fixed chunks, wherever each chunk runs.
"""

import functools
import json
import math
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from pubzoo.agents.checked import BotFailure
from pubzoo.agents.loader import Player, find_player
from pubzoo.agents.policy import Policy
from pubzoo.agents.text import TextAgent
from pubzoo.arena.clock import Clock, Out
from pubzoo.arena.room import Room
from pubzoo.arena.seating import count_seatings, in_every_order, tables_at_once
from pubzoo.envs.core.errors import check_range
from pubzoo.envs.core.records import Doubles, Longs
from pubzoo.envs.core.rng import derive_seed, many_seeded
from pubzoo.envs.variant import Variant

MAX_GAMES = 10_000_000
RANDOM_GAMES = 250
HOPELESS_GAMES = 20  # a side that fails in each of its first so many forfeits the rest
PER_GAME = np.dtype([("win", float), ("margin", float), ("reward", float), ("seat", int)])


def check_games(games: int) -> int:
    return check_range("games", games, 2, MAX_GAMES)


@dataclass(frozen=True)
class Match:
    """`agent` takes each seat in turn, and `others` the rest, in every order.

    Players draw their random numbers differently in batches than at seats of their own. So a match that is to be
    paired with a bot's lists that bot in `paired_with`, and both are played the same way.
    """

    variant: Variant
    agent: Player
    others: Sequence[Player]
    games: int
    seed: int
    paired_with: Sequence[Player] = ()
    series: int | None = None  # the games that a table plays in one seating; without it, each is a series of one

    @property
    def players(self) -> list[Player]:
        return [self.agent, *self.others, *self.paired_with]

    @property
    def shape(self) -> tuple[int, int]:
        """The number of series, and of games in each."""
        return check_games(self.games) // (self.series or 1), self.series or 1

    def chunks(self, size: int) -> list["Chunk"]:
        """Of so many series each."""
        seeds = (derive_seed(self.seed, purpose) for purpose in ("match", "choices"))
        deals, rngs = (many_seeded(seed, math.prod(self.shape)).reshape(*self.shape, -1) for seed in seeds)
        return [Chunk(self, at, deals[at : at + size], rngs[at : at + size]) for at in range(0, len(deals), size)]


def _margins(room: Room) -> Doubles:
    """[tables, players]: each score minus the mean of the others'."""
    seats = room.variant.players
    return (seats * room.scores.astype(float) - room.scores.sum(1, keepdims=True)) / (seats - 1)


@functools.lru_cache(maxsize=16)
def _random_play(game: str, options: str) -> tuple[dict[str, Doubles], float]:
    """Every seat's results in some games of random play, and a seat's decisions in one."""
    variant = Variant(game, json.loads(options))
    room = Room(variant, [find_player("random", variant)], np.zeros((RANDOM_GAMES, variant.players), int), 0)
    room.deal(room.rows)
    results = {"win": np.arange(2.0), "margin": _margins(room), "reward": room.pay(room.rows)}
    return results, room.decisions / room.owners.size


def decisions_a_seat(variant: Variant) -> float:
    """In a game of random play, which is about as long as games get."""
    return max(_random_play(variant.game.id, json.dumps(variant.option_values()))[1], 1)


def games_within_calls(variant: Variant, players: Sequence[Player], wanted: int) -> int:
    """`wanted` games a match, or as many as the text agents' calls should pay for if every retry is used.

    `players` has an entry for each seat of each match.
    """
    seats = Counter(player.source for player in players if isinstance(player.source, TextAgent))
    for agent in (agent for agent in seats if agent.max_calls):  # with 0, a transcript is being scored
        games = int((agent.max_calls or 0) / (decisions_a_seat(variant) * (agent.retries + 1) * seats[agent]))
        wanted = min(wanted, max(games - games % variant.players or games, 2))
    return wanted


@dataclass
class Outcomes:
    """What some consecutive series of a match came to, for its agent."""

    first: int  # the number of the first
    per_game: np.ndarray  # [series, games] of PER_GAME
    counts: Counter[str] = field(default_factory=Counter)
    habits: Counter[str] = field(default_factory=Counter)
    occasions: Counter[str] = field(default_factory=Counter)  # on which each habit could have shown
    failures: dict[str, BotFailure] = field(default_factory=dict)  # each agent's first

    @classmethod
    def of(cls, room: Room, rows: Longs, first: int) -> "Outcomes":
        """The finished games at `rows`."""
        seats = (first + np.arange(len(rows))) % room.variant.players
        own, games = (rows, seats), np.zeros(len(rows), PER_GAME)
        games["reward"], games["margin"], games["seat"] = room.pay(rows)[own], _margins(room)[own], seats
        games["win"] = room.wins[own]
        counts = Counter(truncated=int(room.tables.truncated[rows].sum()), decisions=int(room.tables.steps[rows].sum()))
        outcomes = cls(first, games[:, None], counts)
        for name, (times, out_of) in room.variant.game.habits(room.variant.named(room.states)).items():
            outcomes.habits[name], outcomes.occasions[name] = int(times[own].sum()), int(out_of[own].sum())
        for game, row in enumerate(rows.tolist()) if room.bot_tables or room.failures else ():
            for seat, invalid in room.bot_tables[row].replies if room.bot_tables else ():
                side = "" if seat == seats[game] else "opponents_"
                outcomes.counts.update({f"{side}text_choices": 1, f"{side}invalid_replies": int(invalid)})
            if row in room.failures:
                seat, failure = room.failures[row]
                outcomes._forfeit(slice(game, game + 1), room.variant, seat == seats[game], failure)
        return outcomes

    @classmethod
    def forfeited(cls, match: Match, first: int, series: int, by_agent: bool, *failures: BotFailure) -> "Outcomes":
        outcomes = cls(first, np.zeros((series, match.shape[1]), PER_GAME))
        outcomes.per_game["seat"] = (first + np.arange(series)[:, None]) % match.variant.players
        outcomes._forfeit(slice(None), match.variant, by_agent, *failures)
        return outcomes

    def _forfeit(self, games: slice, variant: Variant, by_agent: bool, *failures: BotFailure) -> None:
        """The side that failed gets the worst result of random play, or its standing if that is worse."""
        worse, lost = np.minimum if by_agent else np.maximum, self.per_game[games]
        for name, results in _random_play(variant.game.id, json.dumps(variant.option_values()))[0].items():
            lost[name] = worse(lost[name], worse.reduce(results, axis=None))
        self.counts["forfeits" if by_agent else "opponents_forfeits"] += lost.size
        self.failures = {failure.bot: failure for failure in failures if not isinstance(failure, Out)} | self.failures

    @classmethod
    def joined(cls, parts: Sequence["Outcomes"], axis: int = 0) -> "Outcomes":
        """Consecutive series or, on `axis` 1, the consecutive games of the same series."""
        games = np.concatenate([part.per_game for part in parts], axis) if parts else np.zeros((0, 1), PER_GAME)
        whole = cls(parts[0].first if parts else 0, games)
        for part in parts:
            for name in ("counts", "habits", "occasions"):
                getattr(whole, name).update(getattr(part, name))
            whole.failures = part.failures | whole.failures
        return whole

    @classmethod
    def without_gaps(cls, parts: Sequence["Outcomes"]) -> "Outcomes":
        """The series up to the first that is missing. Those that finish out of turn would be the short ones."""
        kept, count = [], 0
        for part in sorted(parts, key=lambda part: part.first):
            if part.first == count:
                kept.append(part)
                count += len(part.per_game)
        return cls.joined(kept)


@dataclass(frozen=True)
class Chunk:
    match: Match
    first: int  # the number of its first series
    deals: Longs  # [series, games]: a generator for each game's cards
    rngs: Longs  # and one for its players' choices

    def open_room(self, players: list[Player], clock: Clock) -> Room:
        """The seating depends on the opponents alone, so that two agents can meet the same tables."""
        match, sources = self.match, [id(player.source) for player in players]
        seats, seed = match.variant.players, derive_seed(match.seed, "room", self.first)
        others = [sources.index(source, 1) for source in sources[1:seats]]
        seatings = count_seatings(others)  # a table keeps its seating from one game to the next
        tables = min(len(self.deals), seatings * math.ceil(seats * tables_at_once(players) / seatings))
        owners = in_every_order(self.first + np.arange(tables), 0, others)
        if isinstance(match.agent.source, Policy):  # on both sides, it is asked once for all its seats
            owners = np.array([sources.index(source) for source in sources])[owners]
        return Room(match.variant, players, owners, seed, skips_forced=True, series=match.series, clock=clock)

    def play(self, room: Room, wave: int) -> Iterator[Outcomes]:
        """The outcomes of each wave of whole series, as in `Room.play_through`."""
        played, length, counts, games = 0, self.match.shape[1], Counter[str](), list[Outcomes]()
        for rows in room.play_through(self.deals, self.rngs, wave):
            games.append(Outcomes.of(room, rows, self.first + played))
            if len(games) < length or len(rows) < len(games[0].per_game):
                continue
            yield (outcomes := Outcomes.joined(games, axis=1))
            played, counts, games = played + len(rows), counts + outcomes.counts, []
            hopeless = max(counts["forfeits"], counts["opponents_forfeits"]) == played * length >= HOPELESS_GAMES
            if hopeless or any(isinstance(failure, Out) for _, failure in room.failures.values()):
                left, by_agent = len(self.deals) - played, counts["forfeits"] == played * length
                yield Outcomes.forfeited(self.match, self.first + played, left, by_agent)
                return
