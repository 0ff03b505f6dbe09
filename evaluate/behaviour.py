"""What a policy learned: its choices beside `expert`'s, in the same positions."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pubzoo.agents.baselines.charts import Chart
from pubzoo.agents.loader import Player
from pubzoo.agents.policy import sample
from pubzoo.arena.room import CALLER, Room
from pubzoo.envs.core.records import Doubles, Floats, Longs, Mask
from pubzoo.envs.core.rng import derive_seed
from pubzoo.envs.core.table import NOBODY
from pubzoo.envs.variant import Variant

TABLES, STEPS = 120, 500
FEWEST_DECISIONS = 25  # behind a plotted point
NAMED_EVERY = 7  # naming moves is slow, and a sample will do


@dataclass(frozen=True)
class Positions:
    observations: Floats
    masks: Mask
    probs: Doubles  # [players, rows, actions]
    verbs: dict[str, list[tuple[int, list[int]]]]  # the first word of a move -> (row, its legal actions there)


def _note_verbs(room: Room, first_row: int, verbs: dict[str, list[tuple[int, list[int]]]]) -> None:
    for row, state in enumerate(room.states.view(room.variant.game.state.dtype)[:, 0]):
        actions = defaultdict(list)
        for name, action in room.variant.legal_moves(state, int(room.seats[row]), room.masks[row]).items():
            actions[name.split()[0]].append(action)
        for verb in actions if len(actions) > 1 else ():
            verbs[verb].append((first_row + row, actions[verb]))


def sample_positions(variant: Variant, players: Sequence[Player]) -> Positions:
    """Positions with a choice, from games between the first player and the last.

    Every player is asked at every turn, so that one with a memory has seen what led there.
    """
    room = Room(variant, [], np.full((TABLES, variant.players), CALLER), derive_seed(0, "report"), skips_forced=True)
    policies = [player.checked(variant, TABLES) for player in players]
    observations, masks, probs = [], [], []
    verbs: dict[str, list[tuple[int, list[int]]]] = defaultdict(list)
    for step in range(STEPS):
        room.deal_until_asked(finished := (room.seats == NOBODY).nonzero()[0])
        for checked in policies:
            checked.new_games(finished)
        observations.append(room.observations.copy())
        masks.append(room.masks.copy())
        probs.append([checked.answer(room.observations, room.masks, room.seats, room.rows) for checked in policies])
        if step % NAMED_EVERY == 0:
            _note_verbs(room, step * TABLES, verbs)
        played = np.where((room.rows + room.seats)[:, None] % 2, probs[-1][-1], probs[-1][0])
        room.play(room.rows, sample(room.rngs, room.rows, played))
    return Positions(np.concatenate(observations), np.concatenate(masks), np.concatenate(probs, axis=1), verbs)


def verb_rates(positions: Positions, probs: Doubles) -> dict[str, float]:
    """How often each kind of move is chosen, when another kind is legal too."""
    return {
        verb: float(np.mean([probs[row, actions].sum() for row, actions in found]))
        for verb, found in sorted(positions.verbs.items())
    }


def chart_lines(
    chart: Chart, variant: Variant, positions: Positions, probs: Doubles
) -> dict[str, tuple[Longs, Doubles]]:
    """Each line's x values, and the mean y at each."""
    lines = {}
    for label, (counted, x, y) in chart.lines(variant.views(positions.observations), positions.masks, probs).items():
        values, bins, counts = np.unique(x[counted], return_inverse=True, return_counts=True)
        enough = counts >= FEWEST_DECISIONS
        lines[label] = values[enough], (np.bincount(bins, y[counted], len(values)) / counts)[enough]
    return lines
