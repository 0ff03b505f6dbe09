"""Learning values and beliefs from an agent's games. Only this part of the analyser needs torch."""

import itertools
import math
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from pubzoo.agents.analysis.beliefs import find_clues, resampled, secrets_size, show_clues, tell_secrets
from pubzoo.agents.analysis.hooks import Secrets
from pubzoo.agents.analysis.networks import NO_CLUES, Networks, Recipe, Scope
from pubzoo.agents.analysis.self_play import Cast, Choices, Games, variant_of
from pubzoo.agents.analysis.values import MARGIN, VALUE, WIN, Values, measure_of
from pubzoo.agents.networks.modules import through_layers, torch_threads
from pubzoo.agents.networks.optimizers import Soap
from pubzoo.envs.core.records import Doubles, Floats, Longs
from pubzoo.envs.core.rng import derive_seed
from pubzoo.envs.variant import Variant

LEARNING_RATE = 0.003  # at first; it falls evenly to 0
BATCH, MOST_ROWS = 1024, 0.3  # a step, and for each of a round's moves
FIRST_TRACE, LAST_TRACE = 0.95, 0.6  # λ, a turn: the better the values, the more they are leaned on
WEIGHT_DECAY = 0.05  # or a feature that is seldom seen gets a large weight
MARGIN_WEIGHT = 0.2
EMPTY_SEAT = -100  # its logit
# The shares of a round's moves that are played for values and for beliefs. A short game's rollouts reach its end.
SHARES, SHORT_GAMES_SHARES = (1, 0.25), (0.2, 1)
SHORT_GAME = 3  # moves a seat
CHOICES_KEPT = 0.3
FALSE_DEALS = 7  # among which weighed beliefs must pick out the true one
FEWEST_GAMES, TRIAL_GAMES, TRIAL_STATES = 8, 64, 2000
# Weighed beliefs are to be the lineup's own. Visitors count just enough to explain the moves that it never makes.
VISITORS_WEIGHT = 0.01

Examples = Callable[[Longs], tuple[np.ndarray, ...]]  # from rows to their inputs, and whatever else the loss takes


def _new_layers(sizes: list[int], rng: np.random.Generator) -> dict[str, Floats]:
    layers = {}
    for depth, (inputs, outputs) in enumerate(itertools.pairwise(sizes)):
        spread = math.sqrt(2 / inputs) if depth < len(sizes) - 2 else 0
        layers[f"weight{depth}"] = rng.normal(0, spread, (outputs, inputs)).astype(np.float32)
        layers[f"bias{depth}"] = np.zeros(outputs, np.float32)
    return layers


class _Learner:
    """A round's examples are of one table size, so each is fitted in one of the next `span` rounds, among the rest."""

    def __init__(
        self, layers: dict[str, Floats], loss: Callable[..., Tensor], span: int, rng: np.random.Generator
    ) -> None:
        depths = range(len(layers) // 2)
        names = [f"{kind}{depth}" for depth in depths for kind in ("weight", "bias")]
        self._parameters = {name: nn.Parameter(torch.tensor(layers[name])) for name in names}
        self._optimizer, self._loss, self._rng = Soap(list(self._parameters.values()), WEIGHT_DECAY), loss, rng
        self._due: deque[list[Callable[[], tuple[np.ndarray, ...]]]] = deque([] for _ in range(span))

    def arrays(self) -> dict[str, Floats]:
        return {name: parameter.detach().numpy().copy() for name, parameter in self._parameters.items()}

    @torch.enable_grad()
    def fit(self, examples: Examples, rows: Longs, rate: float) -> None:
        for due, share in zip(self._due, np.array_split(rows, len(self._due)), strict=True):
            due += [partial(examples, share)] * bool(len(share))
        self._due.append([])
        parts = [make() for make in self._due.popleft()]
        if not parts:
            return
        inputs, *rest = (torch.from_numpy(np.concatenate(column)).float() for column in zip(*parts, strict=True))
        self._optimizer.param_groups[0]["lr"] = rate
        for batch in np.array_split(self._rng.permutation(len(inputs)), math.ceil(len(inputs) / BATCH)):
            self._optimizer.zero_grad()
            outputs = through_layers(inputs[batch], list(self._parameters.values()))[-1]
            self._loss(outputs, *(column[batch] for column in rest)).backward()
            self._optimizer.step()


def _value_examples(
    variant: Variant, scope: Scope, observations: Floats, members: Longs, returns: Doubles, rows: Longs
) -> tuple[np.ndarray, ...]:
    columns = returns[rows, :, VALUE], returns[rows, :, MARGIN] / scope.spread, np.ones(members[rows].shape)
    padded = (np.pad(column, ((0, 0), (0, scope.seats - variant.players))) for column in columns)
    return scope.inputs(variant, observations[rows], members[rows]), *padded


def _value_loss(measure: str, outputs: Tensor, values: Tensor, margins: Tensor, seated: Tensor) -> Tensor:
    def squared(errors: Tensor) -> Tensor:
        return (errors.square() * seated).sum() / seated.sum()

    own, own_margins = outputs.chunk(2, 1)
    if measure == WIN:
        loss = functional.cross_entropy(own.masked_fill(seated == 0, EMPTY_SEAT), values)
    else:
        loss = squared(own - values)
    return loss + MARGIN_WEIGHT * squared(own_margins - margins)


def _belief_examples(
    variant: Variant, known: Networks, secrets: Secrets | None, choices: Choices, rng: np.random.Generator, rows: Longs
) -> tuple[np.ndarray, ...]:
    inputs = known.scope.inputs(variant, choices.observations[rows], choices.members[rows])
    states = choices.states[rows]
    if secrets:
        return inputs, tell_secrets(variant, secrets, states)
    false = show_clues(variant, resampled(variant, states, FALSE_DEALS, rng), known.clues)
    differences = false.reshape(len(rows), FALSE_DEALS, -1) - show_clues(variant, states, known.clues)[:, None]
    return inputs, differences, np.where(choices.visitors[rows], VISITORS_WEIGHT, 1)


def _picking_loss(outputs: Tensor, differences: Tensor, weights: Tensor) -> Tensor:
    """Picking the true deal from among resampled ones is done best by the ratio of their likelihoods."""
    return (functional.pad((differences @ outputs[..., None])[..., 0], (1, 0)).logsumexp(1) * weights).mean()


def _answering_loss(secrets: Secrets, outputs: Tensor, answers: Tensor) -> Tensor:
    """A field of one question counts for more than each of a field's hundreds."""
    sizes = [math.prod(field.shape) for _, field in secrets.record.declared.values()]
    weights = ~answers.isnan() * torch.from_numpy(np.repeat(np.power(sizes, -0.5), sizes)).float()
    return functional.binary_cross_entropy_with_logits(outputs, answers.nan_to_num(), weights) * sum(sizes)


@dataclass(frozen=True)
class _Table:
    """What a few games of the agent alone show of a table."""

    cast: Cast
    variant: Variant
    usual: float  # moves a game
    spread: float  # of the margins
    clues: Longs

    @classmethod
    def tried(cls, cast: Cast, secrets: Secrets | None, rng: np.random.Generator) -> "_Table":
        variant, trial = variant_of(cast), Games(cast, TRIAL_GAMES, 0, rng)
        trial.choices(0)
        states = Games(cast, TRIAL_GAMES, 0, rng).choices(TRIAL_STATES / trial.moves).states
        clues = NO_CLUES if secrets else find_clues(variant, states, rng)
        return cls(cast, variant, trial.moves / TRIAL_GAMES, float(trial.results()[..., MARGIN].std()), clues)

    def games(self, moves: int, rng: np.random.Generator) -> tuple[Games, Games]:
        """For values, and for beliefs."""
        shares = SHORT_GAMES_SHARES if self.usual < SHORT_GAME * self.variant.players else SHARES
        counts = (max(round(share * moves / self.usual), FEWEST_GAMES) for share in shares)
        for_values, for_beliefs = (Games(self.cast, count, self.usual, rng) for count in counts)
        return for_values, for_beliefs


def _untrained(
    tables: list[_Table], names: list[str], secrets: Secrets | None, recipe: Recipe, rng: np.random.Generator
) -> Networks:
    scope = Scope(
        cast=names,
        seats=max(table.variant.players for table in tables),
        features=max(table.variant.features for table in tables),
        spread=max(float(np.mean([table.spread for table in tables])), 1),
    )
    clues = np.unique(np.concatenate([table.clues for table in tables]), axis=0)
    questions = secrets_size(secrets) if secrets else len(clues)
    beliefs = _new_layers([scope.width, *recipe.belief_layers, questions], rng) if questions else {}
    return Networks(scope, _new_layers([scope.width, *recipe.value_layers, 2 * scope.seats], rng), beliefs, clues)


def _with_more_members(start: Networks, names: list[str]) -> Networks:
    """Each is at first taken for the last that the networks know."""

    def widened(layers: dict[str, Floats]) -> dict[str, Floats]:
        copies = len(names) - len(start.scope.cast)
        return layers and layers | {
            "weight0": np.hstack([layers["weight0"], *[layers["weight0"][:, -start.scope.seats :]] * copies])
        }

    return Networks(
        start.scope.model_copy(update={"cast": names}), widened(start.values), widened(start.beliefs), start.clues
    )


@torch_threads(1)  # more would wait for each other, ten times over where a core is busy
def learn(
    casts: Sequence[Cast],
    names: list[str],
    secrets: Secrets | None,
    recipe: Recipe,
    progress: Callable[[float], None] = lambda done: None,
    start: Networks | None = None,
) -> Networks:
    """The rounds go to each cast in turn: the agents of these `names`, at one table. `start` knows the first names."""
    rng = np.random.default_rng(derive_seed(0, "analysis", len(names)))
    tables = [_Table.tried(cast, secrets, rng) for cast in casts]
    known = _with_more_members(start, names) if start else _untrained(tables, names, secrets, recipe, rng)
    valuer = _Learner(known.values, partial(_value_loss, measure_of(tables[0].variant)), len(tables), rng)
    belief_loss = partial(_answering_loss, secrets) if secrets else _picking_loss
    believer = _Learner(known.beliefs, belief_loss, len(tables), rng) if known.beliefs else None
    most = round(MOST_ROWS * recipe.moves_a_round)
    for done, table in zip(np.arange(recipe.rounds) / recipe.rounds, itertools.cycle(tables)):
        progress(done)
        rate, trace = LEARNING_RATE * (1 - done), FIRST_TRACE + (LAST_TRACE - FIRST_TRACE) * math.sqrt(done)
        variant, (for_values, for_beliefs) = table.variant, table.games(recipe.moves_a_round, rng)
        values = Values(variant, replace(known, values=valuer.arrays()))
        noted = for_values.turns(shared=not believer).returns(values, trace)
        valuer.fit(partial(_value_examples, variant, known.scope, *noted), rng.permutation(len(noted[0]))[:most], rate)
        if believer:
            choices = for_beliefs.choices(CHOICES_KEPT)
            examples = partial(_belief_examples, variant, known, secrets, choices, rng)
            believer.fit(examples, rng.permutation(len(choices.states))[:most], rate)
    return replace(known, values=valuer.arrays(), beliefs=believer.arrays() if believer else {})
