"""The one engine under `analyse`, `review` and `search`."""

import math
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from scipy.special import stdtrit

from pubzoo.agents.analysis.beliefs import Beliefs, DealtBeliefs, WeighedBeliefs
from pubzoo.agents.analysis.hooks import Hooks
from pubzoo.agents.analysis.networks import Networks
from pubzoo.agents.analysis.rollouts import Rollouts
from pubzoo.agents.analysis.values import RANGES, WIN, Values, loss_range
from pubzoo.agents.checked import CheckedPolicy
from pubzoo.agents.mlp import Layers
from pubzoo.envs.core.engine import NO_ACTION
from pubzoo.envs.core.errors import BadInput, check_range
from pubzoo.envs.core.records import Doubles, Longs
from pubzoo.envs.core.rng import MAX_SEED, derive_seed
from pubzoo.envs.core.table import NOBODY
from pubzoo.envs.position import Position

Interval = tuple[float, float]
CHOICES = 150_000  # that the rollouts of one analysis make, by default
TRIAL_DEALS, MOST_DEALS, DEALS_LIMIT = 32, 32_768, 100_000
OUTLOOK_DEALS = 32
RULE_OF_THREE = 3
AT_ONCE = 2048  # rollouts


@dataclass(frozen=True)
class Move:
    """`value` is the mover's after this move, and `loss` how far that is below the best move's. Intervals are 95%."""

    value: float
    value_ci: Interval
    loss: float
    loss_ci: Interval
    probability: float  # that the agent plays it


@dataclass(frozen=True)
class Analysis:
    """What each legal move is worth to the mover, by its name and best first, if `agent` plays on in every seat.

    `measure` says what a value is: "win" for the chance of winning, or else "margin", "score" or "place".
    `beliefs` holds the chances that the game names, and `values` every seat's value if `agent` makes this move too.
    """

    mover: str
    agent: str
    measure: str
    moves: dict[str, Move]
    best: str
    beliefs: dict[str, float]
    values: dict[str, float]
    deals: int

    def as_json(self) -> dict[str, Any]:
        """All that `pubzoo analyse --json` writes."""
        return asdict(self)


def check_request(position: Position, seed: int, deals: int | None) -> None:
    if position.mover == NOBODY:
        raise BadInput("the game is over, so there is no move to analyse")
    check_range("seed", seed, 0, MAX_SEED)
    check_range("deals", TRIAL_DEALS if deals is None else deals, TRIAL_DEALS, DEALS_LIMIT)


class Trials:
    """Moves at one position, tried on the same deals. `results` is [actions, deals, seats]."""

    def __init__(self, analyser: "Analyser", position: Position, actions: Longs, turns: int, rng: Any) -> None:
        self._analyser, self._position, self._turns, self._rng = analyser, position, turns, rng
        self.actions, self.results = actions, np.zeros((len(actions), 0, analyser.variant.players))
        self.choices, self._worth = 0, 0.0

    @property
    def own(self) -> Doubles:
        """The mover's results, [actions, deals]."""
        return self.results[..., self._position.mover]

    def add(self, count: int) -> None:
        """Try each action on so many more deals."""
        analyser, position, parts = self._analyser, self._position, [self.results]
        step = max(AT_ONCE // len(self.actions), 1)
        for start in range(0, count, step):
            deals = analyser.beliefs.deals(position.state, position.observation, min(step, count - start), self._rng)
            values, choices = analyser.try_moves(deals.states, self.actions, self._turns, position.mover)
            parts.append(values.swapaxes(0, 1))
            self.choices, self._worth = self.choices + choices, self._worth + deals.worth
        self.results = np.concatenate(parts, 1)

    def keep(self, kept: np.ndarray) -> None:
        self.actions, self.results = self.actions[kept], self.results[kept]

    def errors(self, samples: Doubles) -> Doubles:
        """The standard error of the mean of each row of [..., deals]."""
        return samples.std(-1, ddof=1) / math.sqrt(self._worth)

    def interval(self, samples: Doubles, of_values: bool = False) -> Interval:
        """For differences between two moves' results, or else for values. It stays within what is possible."""
        lowest, highest = samples.min(), samples.max()  # of a margin or a score, no more is known to be possible
        if (measure := self._analyser.measure) in RANGES:
            lowest, highest = RANGES[measure] if of_values else loss_range(measure)
        mean, half = samples.mean(), stdtrit(len(samples) - 1, 0.975) * self.errors(samples)
        if measure == WIN and not np.ptp(samples):
            half = RULE_OF_THREE / len(samples)  # every deal ended alike, which a rare one may not
        return float(np.clip(mean - half, lowest, highest)), float(np.clip(mean + half, lowest, highest))


class Analyser:
    """An agent with the networks learned from its play. Any number of threads may use it at once.

    It reads a position's hidden cards only to deal them again, so no answer depends on them.
    """

    def __init__(self, agent: CheckedPolicy, networks: Networks, hooks: Hooks) -> None:
        self.variant = variant = agent.variant
        self.agent, self.policy, self.hooks = agent.name, agent, hooks
        self.rollouts, self.values = Rollouts(agent), Values(variant, Layers(networks.values))
        self.measure, self.beliefs = self.values.measure, Beliefs(variant)
        if hooks.secrets:
            self.beliefs = DealtBeliefs(variant, Layers(networks.beliefs), hooks.secrets)
        elif networks.beliefs:
            self.beliefs = WeighedBeliefs(variant, Layers(networks.beliefs), networks.clues)

    def probabilities(self, position: Position) -> Doubles:
        """Of each action, for the agent."""
        return self.policy.probabilities(position.observation[None], position.mask[None])[0]

    def try_moves(self, deals: Longs, actions: Longs, turns: int, mover: int) -> tuple[Doubles, int]:
        """Every seat's value after a rollout, [deals, actions, seats], and the choices that the rollouts made."""
        ends, choices = self.rollouts.play(deals, actions, turns, NOBODY if self.beliefs.shared else mover)
        return self.values.of(ends).reshape(len(deals), actions.shape[-1], -1), choices

    def trials(self, position: Position, actions: Longs, rng: np.random.Generator, laps: float | None = None) -> Trials:
        turns = max(round(self.variant.players * (self.hooks.laps if laps is None else laps)), 1)
        return Trials(self, position, actions, turns, rng)

    def analyse(self, position: Position, seed: int = 0, deals: int | None = None) -> Analysis:
        """By default, as many `deals` as a fixed amount of work allows."""
        check_request(position, seed, deals)
        legal, rng = position.legal_moves(), np.random.default_rng(derive_seed(seed, "analyse"))
        trials = self.trials(position, np.array(list(legal.values())), rng)
        trials.add(deals or TRIAL_DEALS)
        if deals is None:
            trials.add(min(TRIAL_DEALS * CHOICES // trials.choices, MOST_DEALS) - TRIAL_DEALS)
        names, own, probs = list(legal), trials.own, self.probabilities(position)[trials.actions]
        order = np.lexsort((-probs, -own.mean(1)))
        losses = own[order[0]] - own
        moves = {
            names[row]: Move(
                float(own[row].mean()),
                trials.interval(own[row], of_values=True),
                float(losses[row].mean()),
                (0.0, 0.0) if row == order[0] else trials.interval(losses[row]),
                float(probs[row]),
            )
            for row in order
        }
        seats, beliefs = self.variant.seat_names, self.beliefs.named(position.observation)
        values = dict(zip(seats, (probs @ trials.results.mean(1)).tolist(), strict=True))
        best = names[order[0]]
        return Analysis(seats[position.mover], self.agent, self.measure, moves, best, beliefs, values, own.shape[1])

    def outlook(self, states: Longs) -> Doubles:
        """[rows, seats]: every seat's value, as each state's mover sees it, or as a finished game turned out."""
        found, rng = [], np.random.default_rng(derive_seed(0, "outlook"))
        for state in states:
            if (position := Position(self.variant, state)).mover == NOBODY:
                found.append(self.values.of(position.state[None])[0])
                continue
            trials = self.trials(position, np.array([NO_ACTION]), rng, laps=0)
            trials.add(OUTLOOK_DEALS)
            found.append(trials.results[0].mean(0))
        return np.reshape(found, (len(states), self.variant.players))
