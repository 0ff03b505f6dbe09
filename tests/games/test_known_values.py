"""Values computed exactly here, and then by seeded play through the environments."""

import functools
import itertools
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest

import pubzoo
from pubzoo.agents.loader import baseline
from pubzoo.envs.parts.questions import HIGHER, INSIDE, LOWER, OUTSIDE, rank_is_right
from pubzoo.envs.screw_the_dealer.rules import difference

DECK = list(itertools.product(range(13), range(4)))


def agrees(samples, exact):
    return abs(np.mean(samples) - exact) < 4 * np.std(samples) / np.sqrt(len(samples))


def best_chance_of_four_right():
    """The last guess names a suit not yet seen, which three cards always leave: 13 in 49."""

    @functools.cache
    def go_on(ranks):
        if len(ranks) == 3:
            return Fraction(13, 49)
        left = Counter(dict.fromkeys(range(13), 4)) - Counter(ranks)
        return max(
            sum(
                Fraction(n, 52 - len(ranks)) * go_on((*ranks, r))
                for r, n in left.items()
                if rank_is_right(a, r, ranks[0], ranks[-1])
            )
            for a in ((HIGHER, LOWER) if len(ranks) == 1 else (INSIDE, OUTSIDE))
        )

    return sum(Fraction(2, 52) * go_on((rank,)) for rank in range(13))


def test_four_right_answers_running():
    assert best_chance_of_four_right() == Fraction(788, 12495)
    batch = pubzoo.make_batch("pyramid", tables=30_000, seed=1, players=2)
    expert, states = baseline("expert", batch.variant), batch.variant.named(batch.states)
    for _ in range(20):
        batch.step(np.full(len(batch), 10))  # all hold, so every table reaches the bus together
    one_rider = states.players["rides"].sum(1) == 0
    for _ in range(4):
        _, terminated, _ = batch.step(expert.probabilities(batch.observations, batch.masks).argmax(1))
    assert agrees(terminated[one_rider], 788 / 12495)


def test_drinks_on_the_ten_card_bus():
    assert 10 * sum(Fraction(max(rank - 8, 0), 52) for rank, _ in DECK) == Fraction(100, 13)
    batch = pubzoo.make_batch("pyramid", tables=20_000, seed=2, players=2, bus="ten_cards")
    for _ in range(20):
        batch.step(np.full(len(batch), 10))
    assert agrees(-batch.final_scores[(batch.final_scores == 0).any(1)].sum(1), 100 / 13)


def test_the_guessers_least_drinks_on_the_first_card():
    def second(ranks):
        return min((sum(difference(guess, rank) for rank in ranks), guess) for guess in range(13))

    plans = {first: (second(range(first)), second(range(first + 1, 13))) for first in range(13)}
    first, (lower, higher) = min(plans.items(), key=lambda plan: plan[1][0][0] + plan[1][1][0])
    assert Fraction(lower[0] + higher[0], 13) == Fraction(9, 13)
    batch = pubzoo.make_batch("screw_the_dealer", tables=20_000, seed=3, reward="score")
    guessers = batch.seats.copy()
    batch.step(np.full(len(batch), first))
    views = batch.variant.views(batch.observations)
    rewards, _, _ = batch.step(np.where(views.allowed[:, 12] == 1, higher[1], lower[1]))
    assert agrees(-rewards[np.arange(len(batch)), guessers] * views.phase[:, 1], 9 / 13)


@pytest.mark.parametrize(("fold_cost", "value", "uniform"), [("current", 0, 5.5), ("matched", -0.075, None)])
def test_blind_mans_bluff(fold_cost, value, uniform):
    from pubzoo.agents.loader import find_player
    from pubzoo.evaluate.exact import exploit_exactly

    variant = pubzoo.make("blind_mans_bluff", players=2, fold_cost=fold_cost).variant
    cfr = find_player("cfr", variant)
    solved = exploit_exactly(variant, cfr)
    assert solved["nash_conv"] < 0.002
    assert solved["value_for_first"] == pytest.approx(value, abs=0.001)
    if uniform:
        assert exploit_exactly(variant, find_player("random", variant))["nash_conv"] == pytest.approx(uniform)
    else:
        habits = pubzoo.compare(variant.game.name, cfr, cfr, 20_000, players=2, fold_cost=fold_cost).habits
        assert 0.1 < habits["fold_rate"] < 0.5
