"""Information-set Monte Carlo tree search, for any game.

The search starts from the move that its guide would play. It tries that move and the others on the same deals, drawn
from the seat's `Beliefs`, drops the worse half of the challengers round by round, and changes its mind only for one
that is clearly better.
"""

import math
from dataclasses import dataclass

import numpy as np

from pubzoo.agents.policy import MemoryPolicy, Policy
from pubzoo.agents.search.beliefs import Beliefs, new_rngs
from pubzoo.agents.search.guide import Guide
from pubzoo.agents.search.simulations import Tree
from pubzoo.agents.seat import Seat
from pubzoo.envs.aec import Observation, TableEnv
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.records import Doubles, Longs
from pubzoo.envs.core.rng import WORDS

SIMULATIONS = 200
MAX_SIMULATIONS = 100_000
HORIZON = 60  # decisions, after which the scores stand in for the result
DEALS_A_SIMULATION, MOST_DEALS = 2, 10_000  # that are weighed, to draw from
LEAST_ROUNDS = 3
# In standard errors of a challenger's gain over the guide's move.
CLEARLY_BETTER, HOPELESS = 2.0, -1.0


@dataclass(frozen=True)
class Search:
    """Makes a searching agent for a seat. `playout` is its guide: a baseline, or any policy without memory."""

    playout: Policy
    simulations: int = SIMULATIONS
    guide_name: str = "the guide"
    horizon: int = HORIZON

    def __post_init__(self) -> None:
        if isinstance(self.playout, MemoryPolicy):
            raise BadInput(f"{self.guide_name} remembers its game, and so cannot guide a search through other deals")

    def __call__(self, seat: Seat, env: TableEnv | None = None) -> "SearchAgent":
        """Without the seat's `env` it cannot replay the others' moves, and takes all deals to be equally likely."""
        return SearchAgent(self, seat, env)


def _standard_scores(gains: Doubles, distinct_deals: float) -> Doubles:
    """For gains [challengers, deals]. One imagined deal with no gain keeps a few like results from looking certain."""
    gains = np.pad(gains, ((0, 0), (0, 1)))
    errors = gains.std(1, ddof=1) / math.sqrt(min(gains.shape[1], distinct_deals))
    return gains.mean(1) / (errors + 1e-12)


class SearchAgent:
    def __init__(self, search: Search, seat: Seat, env: TableEnv | None = None) -> None:
        self.search, self.seat = search, seat
        self._guide = Guide(search.guide_name, search.playout, (env or seat.resample()).variant)
        self._beliefs = env and Beliefs(env, seat.name, self._guide, seat.rng)

    def deals(self) -> tuple[Longs, Doubles]:
        """States [deals, words] that fit all that the seat has seen, and the probability that it gives each."""
        beliefs = self._beliefs or Beliefs(self.seat.resample(), self.seat.name, self._guide, self.seat.rng)
        return beliefs.deals(min(DEALS_A_SIMULATION * self.search.simulations, MOST_DEALS))

    def act(self, observation: Observation) -> int:
        legal = np.array(list(self.seat.legal_moves().values()))
        if not len(legal):
            raise BadInput(f"{self.seat.name} is not to move")
        if len(legal) == 1:
            return int(legal[0])
        states, weights = self.deals()
        probs = self._guide.probabilities(states[[weights.argmax()]])[0]
        usual = int(self.seat.rng.choice(len(probs), p=probs))
        return self._best(usual, legal[legal != usual], states, weights)

    def _best(self, usual: int, challengers: Longs, states: Longs, weights: Doubles) -> int:
        rng, left = self.seat.rng, self.search.simulations
        rounds = max(math.ceil(math.log2(len(challengers))) + 1, LEAST_ROUNDS)
        tree = Tree(self._guide, left + rounds * (len(challengers) + 1), self.search.horizon)
        searcher = self._guide.variant.seat_names.index(self.seat.name)
        gains = np.zeros((len(challengers), 0))
        for rounds_left in range(rounds, 0, -1):
            actions = np.append(usual, challengers)
            count = max(left // rounds_left // len(actions), 1)
            left -= count * len(actions)
            deals = states[rng.choice(len(states), count, p=weights)]
            deals[:, :WORDS] = new_rngs(rng, count)
            results = tree.results(deals, new_rngs(rng, count), actions)[..., searcher]
            gains = np.hstack([gains, results[1:] - results[0]])
            scores = _standard_scores(gains, 1 / (weights @ weights))
            kept = np.argsort(-gains.mean(1), kind="stable")[: math.ceil(len(challengers) / 2)]
            kept = kept[scores[kept] > HOPELESS]
            if not len(kept):
                return usual
            challengers, gains, scores = challengers[kept], gains[kept], scores[kept]
        return int(challengers[0]) if scores[0] > CLEARLY_BETTER else usual
