"""CFR+ (Tammelin, 2014), on the engine's own tree."""

import numpy as np

from pubzoo.agents.policy import Policy
from pubzoo.agents.search.game_tree import GameTree
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.records import Doubles, Floats, Mask
from pubzoo.envs.variant import Variant

GOOD_ENOUGH = 0.0005  # NashConv
CHECK_EVERY = 50
MOST_ITERATIONS = 3000
NODE_VISITS = 1_000_000_000  # the work allowed, which bounds the time on a large tree


def _normalised(weights: Doubles, otherwise: Doubles) -> Doubles:
    totals = weights.sum(1, keepdims=True)
    return np.divide(weights, totals, out=otherwise.copy(), where=totals > 0)


def solve(tree: GameTree) -> Doubles:
    """The average policy, [sets, actions]. Only with two players is it sure to near an equilibrium."""
    policy = uniform = tree.uniform()
    regrets, average = np.zeros((2, *uniform.shape))
    for iteration in range(1, min(MOST_ITERATIONS, NODE_VISITS // (len(tree) * tree.variant.players)) + 1):
        for seat in range(tree.variant.players):
            walk = tree.walk(policy, seat)
            expected = (walk.action_values * policy).sum(1, keepdims=True)
            regrets = np.maximum(regrets + walk.action_values - expected, 0) * tree.masks
            average += iteration * walk.reach
            policy = _normalised(regrets, uniform)
        if iteration % CHECK_EVERY == 0 and sum(tree.gains(_normalised(average, uniform))) < GOOD_ENOUGH:
            break
    return _normalised(average, uniform)


class Solved(Policy):
    """Observations are relative to the viewer, so one tree serves whichever seat is first."""

    def __init__(self, variant: Variant) -> None:
        tree = GameTree(variant)
        self._numbers, self._policy = tree.numbers, solve(tree)

    def probabilities(self, observations: Floats, masks: Mask) -> Doubles:
        try:
            return self._policy[[self._numbers[observation.tobytes()] for observation in observations]]
        except KeyError:
            raise BadInput("cfr was solved for other players or options than this observation's") from None
