"""Games that are played for their moves, as `review` and `collect` need them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from pubzoo.agents.loader import Player
from pubzoo.arena.played import Played
from pubzoo.arena.room import Room
from pubzoo.arena.seating import tables_at_once
from pubzoo.envs.core.records import Longs
from pubzoo.envs.core.rng import derive_seed, many_seeded, seeded
from pubzoo.envs.core.table import NOBODY
from pubzoo.envs.episodes.chronicle import Deal
from pubzoo.envs.variant import Variant
from pubzoo.evaluate.matches.match import Match, Part
from pubzoo.evaluate.matches.outcomes import Outcomes
from pubzoo.evaluate.matches.referee import Referee, is_timed

GAMES_A_SEED = 256  # of the players' choices. Stored transcripts rest on it


@dataclass(frozen=True)
class Recording(Match):
    """The players keep their seats, in order."""

    logs = True

    def _deal(self, number: int) -> Longs:
        return seeded(derive_seed(self.seed, "collect", number))

    def generators(self, series: range) -> tuple[Longs, Longs]:
        starts = range(series.start - series.start % GAMES_A_SEED, series.stop, GAMES_A_SEED)
        rngs = np.concatenate([many_seeded(derive_seed(self.seed, "choices", start), GAMES_A_SEED) for start in starts])
        deals = np.array([[self._deal(number)] for number in series])
        return deals, rngs[series.start - starts.start :][: len(series), None]

    def seating(self, part: Part, players: list[Player]) -> Longs:
        sources = [id(player.source) for player in players]
        owners = [0, *(sources.index(source, 1) for source in sources[1:])]
        return np.tile(owners, (min(len(part.series), GAMES_A_SEED, tables_at_once(players)), 1))

    def outcomes(self, room: Room, rows: Longs, seats: Longs, first: int) -> Outcomes:
        outcomes = super().outcomes(room, rows, seats, first)
        names, people = [player.name for player in self.players], [False] * self.variant.players
        for number, row in enumerate(rows.tolist(), first):
            if row not in room.failures:
                deal, (actions, probs) = Deal(self._deal(number), NOBODY, np.zeros(0, np.int8)), room.moves(row)
                replies = room.bot_tables[row].replies if row in room.bot_tables else []
                stand_ins = [step for step, _, invalid in replies if invalid]
                game = Played(self.variant, deal, actions, names, people, stand_ins=stand_ins, probabilities=probs)
                outcomes.played.append((number, game))
        return outcomes


class Recorder:
    """Entered, it gives each finished game with its number, which with `seed` fixes its deal. `players` is by seat."""

    def __init__(
        self, variant: Variant, players: Sequence[Player], games: int, seed: int, workers: int | None, referee: Referee
    ) -> None:
        """Using a game takes longer than our own agents do to play it, so only a user's go to workers."""
        match, self.forfeits = Recording(variant, players[0], players[1:], games, seed), 0
        self._waves = referee.waves({0: match}, workers if any(map(is_timed, players)) else 0)

    def __enter__(self) -> Iterator[tuple[int, Played]]:
        return self._games()

    def __exit__(self, *_: object) -> None:
        self._waves.close()

    def _games(self) -> Iterator[tuple[int, Played]]:
        for _, outcomes in self._waves:
            self.forfeits += len(outcomes.per_game) - len(outcomes.played)
            yield from outcomes.played
