"""Who sits at the training tables: the learner alone, fixed opponents, or its earlier snapshots."""

import numpy as np

from pubzoo.agents.loader import Player
from pubzoo.agents.network import Network
from pubzoo.agents.policy import Policy
from pubzoo.arena.room import CALLER, Room, open_room, runs_batched
from pubzoo.envs.core.records import Doubles, Floats, Mask
from pubzoo.train.config import TrainConfig

MOST_TABLES_WITH_BOTS = 64  # bots that need a Seat are slow, and a rollout should take seconds


class League(Policy):
    """The latest snapshots of the learner. One plays at a time."""

    def __init__(self, size: int) -> None:
        self.size = size
        self.snapshots: list[Network] = []
        self._playing = -1

    def add(self, snapshot: Network) -> None:
        self.snapshots = [*self.snapshots, snapshot][-self.size :]

    def rotate(self, rng: np.random.Generator) -> None:
        self._playing = int(rng.integers(len(self.snapshots)))

    def probabilities(self, observations: Floats, masks: Mask) -> Doubles:
        return self.snapshots[self._playing].probabilities(observations, masks)


def training_room(config: TrainConfig, cast: dict[str, Player], league: League, seed: int) -> Room:
    """The learner plays the CALLER's seats."""
    variant = config.variant()
    counts = config.player_counts or [variant.players]
    variant = variant.changed(players=max(counts))
    opponents = [cast[name] for name in config.opponents] if config.opponent_share else []
    tables = config.tables if runs_batched(opponents) else min(config.tables, MOST_TABLES_WITH_BOTS)
    rng = np.random.default_rng(seed)
    sizes = rng.permutation(np.resize(counts, tables))
    owners = np.full((tables, variant.players), CALLER)
    against_bots = round(tables * config.opponent_share)
    mixed = min(against_bots + round(tables * config.league_share), tables)
    for table in range(mixed):
        owners[table] = table % len(opponents) if table < against_bots else len(opponents)
        learners = 1 if table < against_bots else sizes[table] // 2
        owners[table, rng.choice(sizes[table], learners, replace=False)] = CALLER
    players = opponents + [Player("league", league)] * (mixed > against_bots)
    room = open_room(variant, players, owners, seed, sizes)
    room.skips_forced_moves = True
    return room
