"""A policy improved by analysis, for any game.

The search starts from the move that its guide would play, and takes a glance at the others, one turn deep. Those
that might be better race against it on the same deals. The deals double each round, a move is dropped once it is
unlikely to win, and the guide gives way only to a clear gain. In a decided game, the gain is in the margin.
"""

from dataclasses import dataclass

import numpy as np

from pubzoo.agents.analysis.analyser import Analyser, Trials
from pubzoo.agents.analysis.hooks import Racing
from pubzoo.agents.policy import Policy
from pubzoo.agents.seat import Seat
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.records import Doubles
from pubzoo.envs.drivers.aec import Observation
from pubzoo.envs.episodes.position import Position

FIRST_DEALS = 16
# In standard errors of a gain: short of the lead by more is hopeless, and above 0 by more is enough.
HOPE, CERTAIN = 1.2, 3.0


def _gains(trials: Trials, results: Doubles) -> tuple[Doubles, Doubles]:
    """Each challenger's mean gain over the first action, and its standard error."""
    gains = results[1:] - results[0]
    return gains.mean(1), trials.errors(gains)


def _by_margin(trials: Trials) -> int:
    """Of actions whose values are level."""
    gains, errors = _gains(trials, trials.margins)
    return trials.actions[np.append(0, gains - HOPE * errors).argmax()]


@dataclass(frozen=True)
class Search:
    """Makes a searching agent for a seat. The analyser's agent is its guide."""

    analyser: Analyser
    racing: Racing

    @property
    def policy(self) -> Policy:
        return self.analyser.policy

    def __call__(self, seat: Seat) -> "SearchAgent":
        return SearchAgent(self, seat)

    def choose(self, position: Position, rng: np.random.Generator) -> int:
        probs, legal = self.analyser.probabilities(position), np.flatnonzero(position.mask)
        usual = rng.choice(len(probs), p=probs)
        glance = self.analyser.trials(position, np.append(usual, legal[legal != usual]), rng, laps=0)
        glance.add(FIRST_DEALS)
        (gains, errors), level = _gains(glance, glance.own), glance.level()
        glance.keep(np.append(True, gains + HOPE * errors > self.racing.glance) | level)
        return self._race(self.analyser.trials(position, glance.actions, rng, self.racing.laps))

    def _race(self, trials: Trials) -> int:
        chosen, deals, left = trials.actions[0], FIRST_DEALS, self.racing.simulations
        while len(trials.actions) > 1 and (deals := min(deals, left // len(trials.actions))) >= FIRST_DEALS // 2:
            trials.add(deals)
            deals, left = trials.own.shape[1], left - deals * len(trials.actions)
            if (level := trials.level())[0]:  # more deals may yet tell them apart
                trials.keep(level)
                chosen = _by_margin(trials)
                continue
            gains, errors = _gains(trials, trials.own)
            gains -= self.racing.doubt
            clear = gains - self.racing.clear * errors
            best = clear.argmax()
            chosen = trials.actions[1 + best if clear[best] > 0 else 0]
            hopeful = gains + HOPE * errors > max((gains - HOPE * errors).max(), 0)
            if hopeful.sum() == 1 and gains[best] > CERTAIN * errors[best]:
                break
            trials.keep(np.append(True, hopeful))
        return int(chosen)


@dataclass(frozen=True)
class SearchAgent:
    search: Search
    seat: Seat

    def act(self, observation: Observation) -> int:
        legal = list(self.seat.legal_moves().values())
        if not legal:
            raise BadInput(f"{self.seat.name} is not to move")
        return legal[0] if len(legal) == 1 else self.search.choose(self.seat.resample().position, self.seat.rng)
