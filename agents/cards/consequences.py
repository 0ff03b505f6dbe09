"""What each way would lead to, if the card itself played out the turn.

A draw that pays when the policy plays on may not when the card does. Fitting a card to these figures, and measuring
them again, is policy iteration among short lists of rules.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from sklearn.ensemble import HistGradientBoostingRegressor
from threadpoolctl import threadpool_limits

from pubzoo.agents.analysis.analyser import Analyser, Lineup
from pubzoo.agents.analysis.beliefs import resampled
from pubzoo.agents.analysis.hooks import Hooks
from pubzoo.agents.analysis.networks import Networks
from pubzoo.agents.analysis.shipped import shipped_names_of, shipped_networks
from pubzoo.agents.analysis.values import VALUE
from pubzoo.agents.cards.choices import Asked, Choices
from pubzoo.agents.cards.words import Kind
from pubzoo.agents.checked import CheckedPolicy
from pubzoo.agents.networks.shipped import PRETRAINED
from pubzoo.envs.core.records import Doubles, Longs

AT_ONCE = 4096
FITTED_ROWS = 30_000
BOOSTING = {"learning_rate": 0.15, "max_iter": 60, "min_samples_leaf": 100, "early_stopping": False, "random_state": 0}


def own_networks(agent: CheckedPolicy) -> Networks | None:
    """Those that ship for this very agent. By a stronger one's values, a card would drift from its own agent's way."""
    return next(shipped_networks(agent.variant), None) if shipped_names_of([agent]) == [PRETRAINED] else None


def consequences(
    card: CheckedPolicy, networks: Networks, kind: Kind, asked: Asked, states: Longs, seed: int
) -> Doubles:
    """[rows, ways]: the mover's value as the turn ends, on one deal of each state."""
    variant, analyser = card.variant, Analyser(Lineup.alone(card), networks, Hooks())
    weights = [way.weights(asked.views, asked.moves[:, number], asked.probs) for number, way in enumerate(kind.ways)]
    actions = np.stack([np.where(own.any(1), own.argmax(1), asked.probs.argmax(1)) for own in weights], 1)
    deals, parts = resampled(variant, states, 1, np.random.default_rng(seed)), []
    for rows in np.array_split(np.arange(len(deals)), -(-len(deals) // AT_ONCE)):
        values, _ = analyser.try_moves(deals[rows], actions[rows], 1, 0)
        parts.append(values[np.arange(len(rows)), :, variant.named(deals[rows]).table.mover, VALUE])
    return np.concatenate(parts)


def by_consequences(parts: Sequence[tuple[Choices, Doubles]], seed: int) -> Choices:
    """From choices weighed by log odds, and their `consequences`.

    One deal is mostly luck, which the rules would be fitted to. Boosted trees average it over like positions.
    """
    choices, values = Choices.joined([choices for choices, _ in parts]), np.concatenate([own for _, own in parts])
    inputs = np.column_stack([choices.facts.T, choices.regrets])
    rows = np.random.default_rng(seed).permutation(len(values))[:FITTED_ROWS]
    with threadpool_limits(1):  # its threads wait on each other where cores are shared
        booster = HistGradientBoostingRegressor(**BOOSTING)
        losses = [booster.fit(inputs, values[:, 0] - own).predict(inputs[rows]) for own in values.T[1:]]
    regrets = np.column_stack([np.zeros(len(rows)), *losses])
    regrets -= regrets.min(1, keepdims=True)
    return replace(choices[rows], regrets=np.column_stack([regrets, regrets.mean(1)]))
