"""Learning values and beliefs from an agent's games against itself. Only this part of the analyser needs torch."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from pubzoo.agents.analysis.beliefs import find_clues, resampled, secrets_size, show_clues, tell_secrets
from pubzoo.agents.analysis.hooks import Secrets
from pubzoo.agents.analysis.networks import NO_CLUES, Networks, Recipe
from pubzoo.agents.analysis.self_play import Games
from pubzoo.agents.analysis.values import WIN, Values, measure_of
from pubzoo.agents.checked import CheckedPolicy
from pubzoo.agents.mlp import Layers
from pubzoo.agents.optimizers import Soap
from pubzoo.agents.policy import Policy
from pubzoo.agents.torch_networks import through_layers, torch_threads
from pubzoo.envs.core.records import Floats, Longs
from pubzoo.envs.core.rng import derive_seed
from pubzoo.envs.variant import Variant

LEARNING_RATE = 0.003  # at first; it falls evenly to 0
BATCH, MOST_ROWS = 1024, 48_000  # a step, and a round
FIRST_TRACE, LAST_TRACE = 0.95, 0.6  # λ, a turn: the better the values, the more they are leaned on
WEIGHT_DECAY = 0.05  # or a feature that is seldom seen gets a large weight
# The shares of a round's moves that are played for values and for beliefs. A short game's rollouts reach its end.
SHARES, SHORT_GAMES_SHARES = (1, 0.25), (0.1, 1)
SHORT_GAME = 3  # moves a seat
CHOICES_KEPT = 0.3
FALSE_DEALS = 7  # among which weighed beliefs must pick out the true one
FEWEST_GAMES, TRIAL_GAMES, TRIAL_STATES = 8, 64, 2000
# Weighed beliefs are to be the agent's own. Strangers count just enough to explain the moves that it never makes.
STRANGERS_WEIGHT = 0.01


class _Learner:
    def __init__(self, sizes: list[int], rng: np.random.Generator) -> None:
        self._rng, self._parameters = rng, {}
        for depth, (inputs, outputs) in enumerate(itertools.pairwise(sizes)):
            spread = math.sqrt(2 / inputs) if depth < len(sizes) - 2 else 0
            self._parameters[f"weight{depth}"] = nn.Parameter(_tensor(rng.normal(0, spread, (outputs, inputs))))
            self._parameters[f"bias{depth}"] = nn.Parameter(torch.zeros(outputs))
        self._optimizer = Soap(list(self._parameters.values()), WEIGHT_DECAY)

    def arrays(self) -> dict[str, Floats]:
        return {name: parameter.detach().numpy().copy() for name, parameter in self._parameters.items()}

    @torch.enable_grad()
    def fit(self, observations: Floats, loss: Callable[[Tensor, Longs], Tensor], rate: float) -> None:
        """One pass, in a random order. `loss` takes the outputs and which rows they are for."""
        self._optimizer.param_groups[0]["lr"] = rate
        chosen = self._rng.permutation(len(observations))[:MOST_ROWS]
        for rows in np.array_split(chosen, math.ceil(len(chosen) / BATCH)) if len(chosen) else ():
            self._optimizer.zero_grad()
            loss(through_layers(_tensor(observations[rows]), list(self._parameters.values()))[-1], rows).backward()
            self._optimizer.step()


def _tensor(array: np.ndarray) -> Tensor:
    return torch.from_numpy(array).float()


def _value_loss(variant: Variant, returns: np.ndarray) -> Callable[[Tensor, Longs], Tensor]:
    loss = functional.cross_entropy if measure_of(variant) == WIN else functional.mse_loss
    return lambda outputs, rows: loss(outputs, _tensor(returns[rows]))


@dataclass(frozen=True)
class _Choices:
    """Positions at which beliefs are learned."""

    variant: Variant
    states: Longs
    strangers: np.ndarray
    rng: np.random.Generator

    def picking_loss(self, clues: Longs, outputs: Tensor, rows: Longs) -> Tensor:
        """Picking the true deal from among resampled ones is done best by the ratio of their likelihoods."""
        true = show_clues(self.variant, self.states[rows], clues)
        false = show_clues(self.variant, resampled(self.variant, self.states[rows], FALSE_DEALS, self.rng), clues)
        differences = _tensor(false.reshape(len(rows), FALSE_DEALS, -1) - true[:, None])
        scores = functional.pad((differences @ outputs[..., None])[..., 0], (1, 0))
        return (scores.logsumexp(1) * _tensor(np.where(self.strangers[rows], STRANGERS_WEIGHT, 1))).mean()

    def answering_loss(self, secrets: Secrets, outputs: Tensor, rows: Longs) -> Tensor:
        """A field of one question counts for more than each of a field's hundreds."""
        answers = _tensor(tell_secrets(self.variant, secrets, self.states[rows]))
        sizes = [math.prod(field.shape) for _, field in secrets.record.declared.values()]
        weights = ~answers.isnan() * _tensor(np.repeat(np.power(sizes, -0.5), sizes))
        return functional.binary_cross_entropy_with_logits(outputs, answers.nan_to_num(), weights) * sum(sizes)


@torch_threads(1)  # more would wait for each other, ten times over where a core is busy
def learn(
    agent: CheckedPolicy, stranger: Policy, secrets: Secrets | None, recipe: Recipe, progress: Callable[[float], None]
) -> Networks:
    variant, rng = agent.variant, np.random.default_rng(derive_seed(0, "analysis"))
    trial = Games(agent, stranger, TRIAL_GAMES, 0, rng)
    trial.choices(0)
    usual = trial.moves / TRIAL_GAMES
    states, _, _ = Games(agent, stranger, TRIAL_GAMES, 0, rng).choices(TRIAL_STATES / trial.moves)
    clues = NO_CLUES if secrets else find_clues(variant, states, rng)
    questions = secrets_size(secrets) if secrets else len(clues)
    valuer = _Learner([variant.features, *recipe.value_layers, variant.players], rng)
    believer = _Learner([variant.features, *recipe.belief_layers, questions], rng) if questions else None
    shares = SHORT_GAMES_SHARES if usual < SHORT_GAME * variant.players else SHARES
    for_values, for_beliefs = (max(round(share * recipe.moves_a_round / usual), FEWEST_GAMES) for share in shares)
    for done in np.arange(recipe.rounds) / recipe.rounds:
        progress(done)
        rate, trace = LEARNING_RATE * (1 - done), FIRST_TRACE + (LAST_TRACE - FIRST_TRACE) * math.sqrt(done)
        turns = Games(agent, stranger, for_values, usual, rng).turns(shared=not believer)
        observations, returns = turns.returns(Values(variant, Layers(valuer.arrays())), trace)
        valuer.fit(observations, _value_loss(variant, returns), rate)
        if believer:
            states, observations, strangers = Games(agent, stranger, for_beliefs, usual, rng).choices(CHOICES_KEPT)
            choices = _Choices(variant, states, strangers, rng)
            loss = partial(choices.answering_loss, secrets) if secrets else partial(choices.picking_loss, clues)
            believer.fit(observations, loss, rate)
    return Networks(valuer.arrays(), believer.arrays() if believer else {}, clues)
