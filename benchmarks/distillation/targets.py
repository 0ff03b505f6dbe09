"""Targets from a search: a policy's likeliest moves are tried on the same deals, most often late in a game.

Deals are drawn by `resample` alone, which suits games where the others' choices tell little of the hidden cards.
"""

import copy
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from pubzoo.agents.analysis.analyser import AT_ONCE, Analyser
from pubzoo.agents.analysis.beliefs import resampled
from pubzoo.agents.analysis.rollouts import Rollouts
from pubzoo.agents.analysis.values import VALUE
from pubzoo.agents.checked import CheckedPolicy
from pubzoo.agents.networks.mlp import Network, masked_softmax
from pubzoo.agents.policy import sample
from pubzoo.arena.room import CALLER, Room
from pubzoo.envs.core.records import Floats, Longs, Mask
from pubzoo.envs.core.table import NOBODY

GAMES = 1024  # that are played at once
DEALS = 4  # a choice
WANDERING = 0.3  # the temperature of the games that the choices come from
MOST_TRIED, NEAR = 4, 9  # two moves are always tried, and more if their logits are so near the highest
GAPS, KEPT_BY_GAP = (6, 16), (0.5, 0.05)  # a choice is kept less often, the further its second logit lies behind
EARLIEST_KEPT, ENDING = 0.08, 0.13  # and more often in this last share of a game, where most is at stake


class Targets(NamedTuple):
    """A row a choice."""

    observations: Floats
    logits: Floats  # the policy's own, as `legal_logits` gives them
    values: Floats
    lateness: Floats  # the chance that it was kept, for its place in the game
    gains: Floats  # [choices, actions]: each move's value over that of the likeliest, or NaN if it was not tried


def joined(parts: Iterable[Sequence[Floats]]) -> Targets:
    return Targets(*map(np.concatenate, zip(*parts, strict=True)))


def _lateness(steps: Longs, lengths: Longs) -> Floats:
    return (EARLIEST_KEPT + (1 - EARLIEST_KEPT) * np.exp((steps / lengths - 1) / ENDING)).astype(np.float32)


def legal_logits(outputs: Floats, masks: Mask) -> Floats:
    """The highest of each row is 0, and an illegal one is -inf."""
    logits = np.where(masks, outputs[:, : masks.shape[1]], -np.inf)
    return logits - logits.max(1, keepdims=True)


def _choices(room: Room, guide: Network, rng: np.random.Generator) -> list[np.ndarray]:
    """Play a game at each table. Returns the states, observations, logits, values and lateness of some choices."""
    found = []
    room.deal_until_asked(rows := room.rows)
    while len(rows):
        outputs, masks = guide.outputs(room.observations[rows]), room.masks[rows]
        logits = legal_logits(outputs, masks)
        kept = rng.random(len(rows)) < np.interp(-np.sort(logits, 1)[:, -2], GAPS, KEPT_BY_GAP)
        own, answers = rows[kept], (logits[kept], outputs[kept, masks.shape[1]])
        found.append((own, room.tables.steps[own], room.states[own], room.observations[own], *answers))
        room.play(rows, sample(room.rngs, rows, masked_softmax(outputs, masks, WANDERING)))
        rows = rows[room.seats[rows] != NOBODY]
    parts = []
    for tables, steps, *choices in found:
        late = _lateness(steps, room.tables.steps[tables])
        kept = rng.random(len(late)) < late
        parts.append([part[kept] for part in (*choices, late)])
    return [np.concatenate(part) for part in zip(*parts, strict=True)]


def _tried(analyser: Analyser, states: Longs, actions: Longs, seat: int, rng: np.random.Generator) -> Floats:
    """[states, actions]: the seat's mean value after each action and a lap of the table."""
    deals = resampled(analyser.variant, states, DEALS, rng)
    values, _ = analyser.try_moves(deals, actions.repeat(DEALS, 0), analyser.variant.players, seat)
    return values[..., seat, VALUE].reshape(len(states), DEALS, -1).mean(1)


def _gains(analyser: Analyser, states: Longs, logits: Floats, rng: np.random.Generator) -> Floats:
    gains, movers = np.full(logits.shape, np.nan, np.float32), analyser.variant.named(states).table.mover
    likeliest, counts = np.argsort(-logits, 1), (logits > -NEAR).sum(1).clip(2, MOST_TRIED)
    for seat, count in np.unique(np.stack((movers, counts), 1), axis=0).tolist():
        alike = (movers == seat) & (counts == count)
        for rows in np.array_split(np.flatnonzero(alike), alike.sum() * count * DEALS // AT_ONCE + 1):
            actions = likeliest[rows, :count]
            values = _tried(analyser, states[rows], actions, seat, rng)
            gains[rows[:, None], actions] = values - values[:, :1]
    return gains


def find_targets(analyser: Analyser, guide: Network, games: int, rng: np.random.Generator) -> Targets:
    """From about so many games of `guide` against itself. The analyser, of a policy much like it, gives the values."""
    variant, parts, analyser = analyser.variant, [], copy.copy(analyser)
    analyser.rollouts = Rollouts([CheckedPolicy("the guide", guide, variant, 1, rng)] * variant.players)
    owners = np.full((min(games, GAMES), variant.players), CALLER)
    room = Room(variant, [], owners, int(rng.integers(2**62)), skips_forced=True)
    for _ in range(games // len(owners)):
        states, observations, logits, values, late = _choices(room, guide, rng)
        parts.append((observations.astype(np.float16), logits, values, late, _gains(analyser, states, logits, rng)))
    return joined(parts)
