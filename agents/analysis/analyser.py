"""The one engine under `analyse`, `review` and `search`."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np
from scipy.special import stdtrit

from pubzoo.agents.analysis.beliefs import Beliefs, DealtBeliefs, WeighedBeliefs
from pubzoo.agents.analysis.hooks import Hooks
from pubzoo.agents.analysis.networks import AGENT, Networks
from pubzoo.agents.analysis.rollouts import Rollouts
from pubzoo.agents.analysis.values import MARGIN, RANGES, VALUE, WIN, Values, loss_range
from pubzoo.agents.checked import CheckedPolicy
from pubzoo.agents.networks.mlp import Layers
from pubzoo.envs.core.errors import BadInput, check_range
from pubzoo.envs.core.options import MAX_STEPS
from pubzoo.envs.core.records import Bools, Doubles, Floats, Longs
from pubzoo.envs.core.rng import MAX_SEED, derive_seed
from pubzoo.envs.core.table import NOBODY
from pubzoo.envs.episodes.position import Position

Interval = tuple[float, float]
MOVES = 200_000  # that the rollouts of one analysis make, by default
TRIAL_DEALS, MOST_DEALS, DEALS_LIMIT = 32, 32_768, 100_000
RULE_OF_THREE = 3
AT_ONCE = 2048  # rollouts
NETWORKS_ERROR, RESCALINGS = 0.05, 20  # about that of a chance of winning, at a table that they know less well
DECIDED = 0.01  # a value this near an end of its range
NEGLIGIBLE, TELLS_APART = 0.001, 2  # there, a smaller loss must pass the first, and the second in standard errors


@dataclass(frozen=True)
class Move:
    """`value` is the mover's after this move, and `loss` how far that is below the best move's. Intervals are 95%.

    `margin` and `margin_loss` are the same for the mover's final score, less the mean of the others'.
    """

    value: float
    value_ci: Interval
    loss: float
    loss_ci: Interval
    probability: float  # that the agent plays it
    margin: float
    margin_loss: float
    margin_loss_ci: Interval


@dataclass(frozen=True)
class Analysis:
    """What each legal move is worth to the mover, by its name and best first, if `agent` plays on in its seat.

    `measure` says what a value is: "win" for the chance of winning, or else "margin", "score" or "place".
    `beliefs` holds the chances that the game names, and `values` every seat's value if `agent` makes this move too.
    `against` is who plays on in the other seats, clockwise, and `crowd_for` the seats where the crowd stands in.
    In a `decided` game the values cannot tell the best moves apart, so their margins rank them.
    """

    mover: str
    agent: str
    measure: str
    moves: dict[str, Move]
    best: str
    beliefs: dict[str, float]
    values: dict[str, float]
    deals: int
    against: list[str]
    crowd_for: list[str]
    decided: bool

    def as_json(self) -> dict[str, Any]:
        """All that `pubzoo analyse --json` writes."""
        return asdict(self)


def check_request(position: Position, seed: int, deals: int | None) -> None:
    if position.mover == NOBODY:
        raise BadInput("the game is over, so there is no move to analyse")
    check_range("seed", seed, 0, MAX_SEED)
    check_range("deals", TRIAL_DEALS if deals is None else deals, TRIAL_DEALS, DEALS_LIMIT)


class Trials:
    """Moves at one position, tried on the same deals. `results` is [actions, deals, seats, 2]."""

    def __init__(self, analyser: "Analyser", position: Position, actions: Longs, turns: int, rng: Any) -> None:
        self._analyser, self._position, self._turns, self._rng = analyser, position, turns, rng
        self.actions, self.results = actions, np.zeros((len(actions), 0, analyser.variant.players, 2))
        self.moves, self._worth, self._anchors_error = 0, 0.0, 0.0

    @property
    def own(self) -> Doubles:
        """The mover's results, [actions, deals]."""
        return self.results[:, :, self._position.mover, VALUE]

    @property
    def margins(self) -> Doubles:
        """The mover's, [actions, deals]."""
        return self.results[:, :, self._position.mover, MARGIN]

    @property
    def cut_short(self) -> bool:
        """Whether a chance of winning is the network's. At the end, the winners' shares are equal and the rest 0."""
        chances = self.results[..., VALUE]
        return bool((chances * (chances.max(-1, keepdims=True) - chances)).any())

    def level(self) -> Bools:
        """In a decided game, the actions whose values cannot be told from the best, if there are two. Else none."""
        own, ends = self.own, RANGES.get(self._analyser.measure, ())
        best = own[own.mean(1).argmax()]
        decided = bool(ends) and (not np.ptp(best) or any(abs(best.mean() - end) < DECIDED for end in ends))
        level = (best - own).mean(1) <= (TELLS_APART * self.errors(best - own)).clip(NEGLIGIBLE, DECIDED)
        return level & (decided and level.sum() > 1)

    def add(self, count: int) -> None:
        """Try each action on so many more deals."""
        analyser, position, parts = self._analyser, self._position, [self.results]
        step = max(AT_ONCE // len(self.actions), 1)
        for start in range(0, count, step):
            deals = analyser.beliefs.deals(position.state, position.observation, min(step, count - start), self._rng)
            values, moves = analyser.try_moves(deals.states, self.actions, self._turns, position.mover)
            parts.append(values.swapaxes(0, 1))
            self.moves, self._worth = self.moves + moves, self._worth + deals.worth
        self.results = np.concatenate(parts, 1)

    def anchor(self, whole: "Trials", row: int) -> None:
        """Scale each seat's odds, so that this action's chances are those of its rollouts to the end of the game.

        The network tells moves apart far better than it knows how high they all stand, and whole games the reverse.
        """
        chances, noise = self.results[..., VALUE], float(whole.errors(whole.own[0]))
        trust = NETWORKS_ERROR**2 / (NETWORKS_ERROR**2 + noise**2 + 1 / whole.own.size**2)
        wanted = trust * whole.results[0, :, :, VALUE].mean(0) + (1 - trust) * chances[row].mean(0)
        for _ in range(RESCALINGS):
            chances *= (wanted + NEGLIGIBLE) / (chances[row].mean(0) + NEGLIGIBLE)
            chances /= chances.sum(-1, keepdims=True)
        self._anchors_error = trust * noise

    def keep(self, kept: np.ndarray) -> None:
        self.actions, self.results = self.actions[kept], self.results[kept]

    def errors(self, samples: Doubles) -> Doubles:
        """The standard error of the mean of each row of [..., deals]."""
        return samples.std(-1, ddof=1) / math.sqrt(self._worth)

    def interval(self, samples: Doubles, possible: Interval | None = None, more_error: float = 0) -> Interval:
        """It stays within what is `possible`. Of a margin or a score, no more is known to be than the samples show."""
        lowest, highest = possible or (samples.min(), samples.max())
        mean, half = samples.mean(), stdtrit(len(samples) - 1, 0.975) * math.hypot(self.errors(samples), more_error)
        if possible and self._analyser.measure == WIN and not np.ptp(samples):
            half = RULE_OF_THREE / len(samples)  # every deal ended alike, which a rare one may not
        return float(np.clip(mean - half, lowest, highest)), float(np.clip(mean + half, lowest, highest))

    def loss_interval(self, losses: Doubles) -> Interval:
        measure = self._analyser.measure
        return self.interval(losses, loss_range(measure) if measure in RANGES else None)

    def move(self, row: int, best: int, probability: float) -> Move:
        own, losses, margins = self.own[row], self.own[best] - self.own[row], self.margins[best] - self.margins[row]
        low, high = (0.0, 0.0) if row == best else self.loss_interval(losses)
        return Move(
            value=float(own.mean()),
            value_ci=self.interval(own, RANGES.get(self._analyser.measure), self._anchors_error),
            loss=max(float(losses.mean()), 0.0),  # a level move may be ahead by chance
            loss_ci=(low, max(high, 0.0)),
            probability=probability,
            margin=float(self.margins[row].mean()),
            margin_loss=float(margins.mean()),
            margin_loss_ci=self.interval(margins),
        )


@dataclass(frozen=True)
class Lineup:
    """Who plays on, by place from the seat that is judged, and the places where that is the crowd for another."""

    policies: Sequence[CheckedPolicy]
    crowd_for: Sequence[int] = ()

    @classmethod
    def alone(cls, agent: CheckedPolicy) -> "Lineup":
        return cls([agent] * agent.variant.players)


class Analyser:
    """A lineup with the networks that know its play. Any number of threads may use it at once.

    `members` says who of the networks' cast each place holds; by default, all are its agent.
    It reads a position's hidden cards only to deal them again, so no answer depends on them.
    """

    def __init__(self, lineup: Lineup, networks: Networks, hooks: Hooks, members: Sequence[int] = ()) -> None:
        self.lineup, self.networks, self.hooks, self.policy = lineup, networks, hooks, lineup.policies[0]
        self.variant = variant = self.policy.variant
        self.agent, *self.against = (policy.name for policy in lineup.policies)
        self._members, self._believer = np.array(members or [AGENT] * variant.players), Layers(networks.beliefs)
        self.rollouts, self.values = Rollouts(lineup.policies), Values(variant, networks)
        self.measure, self.beliefs = self.values.measure, Beliefs(variant)
        if hooks.secrets:
            self.beliefs = DealtBeliefs(variant, self._guess, hooks.secrets)
        elif networks.beliefs:
            self.beliefs = WeighedBeliefs(variant, self._guess, networks.clues)

    def _guess(self, observation: Floats) -> Floats:
        return self._believer.outputs(self.networks.scope.inputs(self.variant, observation[None], self._members[None]))

    def probabilities(self, position: Position) -> Doubles:
        """Of each action, for the agent."""
        return self.policy.probabilities(position.observation[None], position.mask[None])[0]

    def estimate(self, states: Longs, seat: int, viewer: int = NOBODY) -> Doubles:
        """[rows, seats, 2]: the network's own word, with the agent in that seat. It may change `states`."""
        return self.values.of(states, np.roll(self._members, seat), viewer)

    def try_moves(
        self, deals: Longs, actions: Longs, turns: int, seat: int, comes_round: bool = False
    ) -> tuple[Doubles, int]:
        """Every seat's value and margin after a rollout, [deals, actions, seats, 2], and the moves that were made."""
        ends, moves = self.rollouts.play(deals, actions, turns, seat, comes_round or not self.beliefs.shared)
        return self.estimate(ends, seat).reshape(len(deals), actions.shape[-1], -1, 2), moves

    def turns(self, laps: float | None = None) -> int:
        return max(round(self.variant.players * (self.hooks.laps if laps is None else laps)), 1)

    def trials(self, position: Position, actions: Longs, rng: np.random.Generator, laps: float | None = None) -> Trials:
        return Trials(self, position, actions, self.turns(laps), rng)

    def _anchor(self, trials: Trials, position: Position, rng: np.random.Generator) -> None:
        """With as many moves again as the trials took, unless they all reached the end or that is too few games."""
        if self.measure != WIN or not trials.cut_short:
            return
        best = int(trials.own.mean(1).argmax())
        whole = self.trials(position, trials.actions[best : best + 1], rng, MAX_STEPS)
        whole.add(TRIAL_DEALS)
        if (more := TRIAL_DEALS * trials.moves // whole.moves) >= TRIAL_DEALS:
            whole.add(min(more, MOST_DEALS))
            trials.anchor(whole, best)

    def analyse(self, position: Position, seed: int = 0, deals: int | None = None) -> Analysis:
        """By default, as many `deals` as a fixed amount of work allows."""
        check_request(position, seed, deals)
        legal, rng = position.legal_moves(), np.random.default_rng(derive_seed(seed, "analyse"))
        trials = self.trials(position, np.array(list(legal.values())), rng)
        trials.add(deals or TRIAL_DEALS)
        if deals is None:
            trials.add(min(TRIAL_DEALS * MOVES // trials.moves, MOST_DEALS) - TRIAL_DEALS)
        self._anchor(trials, position, rng)
        names, probs, level = list(legal), self.probabilities(position)[trials.actions], trials.level()
        values = trials.own.mean(1)
        values[values > values.max() - NEGLIGIBLE] = values.max()  # among those, the agent knows more than these deals
        order = np.lexsort((-probs, -np.where(level, trials.margins.mean(1), values), ~level))
        seats = self.variant.seat_names
        return Analysis(
            mover=seats[position.mover],
            agent=self.agent,
            measure=self.measure,
            moves={names[row]: trials.move(row, order[0], float(probs[row])) for row in order},
            best=names[order[0]],
            beliefs=self.beliefs.named(position.observation),
            values=dict(zip(seats, (probs @ trials.results[..., VALUE].mean(1)).tolist(), strict=True)),
            deals=trials.own.shape[1],
            against=self.against,
            crowd_for=[seats[(position.mover + place) % len(seats)] for place in self.lineup.crowd_for],
            decided=bool(level.any()),
        )
