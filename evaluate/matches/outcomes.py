"""What some games of a match came to, forfeits included."""

import functools
import json
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from pubzoo.agents.checked import BotFailure
from pubzoo.agents.loader import find_player
from pubzoo.arena.clock import Out, Stalled
from pubzoo.arena.played import Played
from pubzoo.arena.room import Room
from pubzoo.envs.core.records import Doubles, Longs
from pubzoo.envs.variant import Variant

RANDOM_GAMES = 250
PER_GAME = np.dtype([("win", float), ("margin", float), ("reward", float), ("seat", int)])
COUNTERS = ("counts", "habits", "occasions", "strikes")


def _margins(room: Room) -> Doubles:
    """[tables, players]: each score minus the mean of the others'."""
    seats = room.variant.players
    return (seats * room.scores.astype(float) - room.scores.sum(1, keepdims=True)) / (seats - 1)


@functools.lru_cache(maxsize=64)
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


@dataclass
class Outcomes:
    """What some consecutive series of a match came to, for its agent."""

    first: int  # the number of the first
    per_game: np.ndarray  # [series, games] of PER_GAME
    counts: Counter[str] = field(default_factory=Counter)
    habits: Counter[str] = field(default_factory=Counter)
    occasions: Counter[str] = field(default_factory=Counter)  # on which each habit could have shown
    strikes: Counter[str] = field(default_factory=Counter)  # by agent
    failures: dict[str, BotFailure] = field(default_factory=dict)  # each agent's first
    out: set[str] = field(default_factory=set)  # the agents that forfeited games here for strikes from elsewhere too
    output: list[tuple[str, str]] = field(default_factory=list)  # an entrant, and what it printed
    played: list[tuple[int, Played]] = field(default_factory=list)  # of a recording: each finished game, by its number

    @classmethod
    def of(cls, room: Room, rows: Longs, seats: Longs, first: int) -> "Outcomes":
        """The finished games at `rows`, where the agent had `seats`."""
        own, games = (rows, seats), np.zeros(len(rows), PER_GAME)
        games["reward"], games["margin"], games["seat"] = room.pay(rows)[own], _margins(room)[own], seats
        games["win"] = room.wins[own]
        counts = Counter(truncated=int(room.tables.truncated[rows].sum()), decisions=int(room.tables.steps[rows].sum()))
        outcomes = cls(first, games[:, None], counts)
        for name, (times, out_of) in room.variant.game.habits(room.variant.named(room.states)).items():
            outcomes.habits[name], outcomes.occasions[name] = int(times[own].sum()), int(out_of[own].sum())
        for game, row in enumerate(rows.tolist()) if room.bot_tables or room.failures else ():
            for _, seat, invalid in room.bot_tables[row].replies if row in room.bot_tables else ():
                side = "" if seat == seats[game] else "opponents_"
                outcomes.counts.update({f"{side}text_choices": 1, f"{side}invalid_replies": int(invalid)})
            if row in room.failures:
                outcomes.forfeit(slice(game, game + 1), room.variant, room.failures[row][0] == seats[game])
        for failure in {id(failure): failure for _, failure in room.failures.values()}.values():
            outcomes.note(failure)
        return outcomes

    def note(self, failure: BotFailure) -> None:
        if isinstance(failure, Out):
            self.out.add(failure.bot)
        else:
            self.failures.setdefault(failure.bot, failure)
            self.strikes[failure.bot] += failure.strikes if isinstance(failure, Stalled) else 0

    def forfeit(self, games: slice, variant: Variant, by_agent: bool) -> None:
        """The side that failed gets the worst result of random play, or its standing if that is worse."""
        worse, lost = np.minimum if by_agent else np.maximum, self.per_game[games]
        for name, results in _random_play(variant.game.id, json.dumps(variant.option_values()))[0].items():
            lost[name] = worse(lost[name], worse.reduce(results, axis=None))
        self.counts["forfeits" if by_agent else "opponents_forfeits"] += lost.size

    @classmethod
    def joined(cls, parts: Sequence["Outcomes"], axis: int = 0) -> "Outcomes":
        """Consecutive series or, on `axis` 1, the consecutive games of the same series."""
        games = np.concatenate([part.per_game for part in parts], axis) if parts else np.zeros((0, 1), PER_GAME)
        whole = cls(parts[0].first if parts else 0, games)
        for part in parts:
            for name in (*COUNTERS, "out"):
                getattr(whole, name).update(getattr(part, name))
            whole.failures = part.failures | whole.failures
            whole.played += part.played
        return whole
