"""Every seat's value through a game, as one seat sees it."""

from collections.abc import Iterator

import numpy as np

from pubzoo.agents.analysis.analyser import NEGLIGIBLE, Analyser
from pubzoo.agents.analysis.beliefs import resampled
from pubzoo.agents.analysis.rollouts import with_new_luck
from pubzoo.agents.analysis.values import VALUE, WIN
from pubzoo.envs.core.engine import NO_ACTION
from pubzoo.envs.core.records import Doubles, Longs
from pubzoo.envs.core.rng import derive_seed
from pubzoo.envs.core.table import NOBODY
from pubzoo.envs.episodes.position import Position

DEALS, BELIEVED_DEALS = 32, 64
NETWORKS_SHARE = 0.03  # beside rollouts on believed deals, so that no chance is 0 for want of deals


def _rolled_out(analyser: Analyser, deals: Longs, turns: int, seat: int) -> Doubles:
    return analyser.try_moves(deals, np.array([NO_ACTION]), turns, seat)[0][:, 0, :, VALUE].mean(0)


def outlook(analyser: Analyser, states: Longs, seat: int, sees_all: bool = False) -> Iterator[Doubles]:
    """[seats] for each of a game's states in turn, from what that one seat sees, or else from the true cards.

    Where seats have secrets, deals can be drawn only at the seat's own choices. Between those the network speaks, and
    its odds of winning are scaled by how far it was off at the last one.
    """
    variant, scale = analyser.variant, np.ones(analyser.variant.players)
    for state, guess in zip(states, analyser.estimate(states.copy(), seat, viewer=seat)[..., VALUE], strict=True):
        position, rng = Position(variant, state.copy()), np.random.default_rng(derive_seed(0, "outlook"))
        if position.mover == NOBODY:
            yield guess
        elif analyser.beliefs.shared:
            yield _rolled_out(analyser, resampled(variant, state[None], DEALS, rng), 1, seat)
        elif sees_all:
            yield _rolled_out(analyser, with_new_luck(state[None], DEALS, rng), analyser.turns(), seat)
        elif position.mover == seat and position.mask.sum() > 1:
            deals = analyser.beliefs.deals(state, position.observation, BELIEVED_DEALS, rng).states
            found = guess * NETWORKS_SHARE + _rolled_out(analyser, deals, analyser.turns(), seat) * (1 - NETWORKS_SHARE)
            scale = (found + NEGLIGIBLE) / (guess + NEGLIGIBLE) if analyser.measure == WIN else scale
            yield found
        else:
            yield guess * scale / (guess @ scale) if analyser.measure == WIN else guess
