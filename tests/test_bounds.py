"""Each feature has a range that play never leaves."""

import dataclasses
import random

import numpy as np
import pytest

import pubzoo
from pubzoo.envs.core.records import Floats, Record, feature, flag
from pubzoo.envs.drivers.bounds import feature_space
from pubzoo.envs.registry import find_game, game_ids
from pubzoo.envs.variant import LARGEST_FEATURE, Variant
from pubzoo.testing import soak
from tests.variants import option_sets, random_options

MODEL = Variant("kings", {}).option_values()["model"]
HARSH_MODEL = MODEL | {
    "word_slip": [0, 0, 1],
    "question_slip": 1,
    "forbidden_slip": 1,
    "push_up_slip": 1,
    "need_chance": 1,
}
EXTREMES = {
    "kings-v0": [
        {"model": HARSH_MODEL | {"can_limit": limit, "fall_chance": 0.5}, "mates": "lasting", "time_to_shine": True}
        for limit in ([0, 0], [1.1, 1.1], [0.3, 100], [99.9, 100])
    ],
    "blind_mans_bluff-v0": [{"players": 2, "max_bet": 1, "hands": 2, "ranks": 1}],
    "ninety_nine-v0": [{"piles": 1, "beer": 1000}],
    "screw_the_dealer-v0": [{"players": 2, "closed_out_drinks": 1000, "cheating": True, "sneak_drinks": 1000}],
}


@pytest.mark.parametrize("name", game_ids())
def test_every_feature_has_a_range_of_its_own(name):
    for options in option_sets(name):
        variant = Variant(name, options)
        tight, usual = feature_space(variant), feature_space(variant, tight=False)
        assert (tight.shape, tight.dtype) == (usual.shape, usual.dtype)
        assert (tight.low < tight.high).all() and (tight.high - tight.low < 10_000).all()


@pytest.mark.parametrize("name", game_ids())
def test_random_play_stays_in_range_under_any_mix_of_options(name):
    rng = random.Random(0)
    for options in [random_options(name, rng) for _ in range(6)] + EXTREMES.get(name, []):
        soak(Variant(name, options), 16, 300, 0)


@pytest.mark.parametrize("name", game_ids())
def test_every_seat_stays_in_range_to_the_end_and_most_features_use_their_range(name):
    env, rng, seen = pubzoo.make(name), random.Random(0), []
    while len(seen) < 3000:
        env.reset(seed=len(seen))
        for _ in env.agent_iter():
            seen.append(env.observe(rng.choice(env.possible_agents))["observation"])
            env.step(rng.choice([*env.legal_moves().values()] or [None]))
    space, lowest, highest = env.observation_space("player_0")["observation"], np.min(seen, 0), np.max(seen, 0)
    assert space.contains(lowest) and space.contains(highest)
    assert np.median(((highest - lowest) / (space.high - space.low))[highest > lowest]) >= 0.5


class Inner(Record):
    lit: float = flag("")
    told_from_outside: float = feature("", unit=2)


class View(Record):
    undeclared: float = feature("", unit=4)
    by_options: float = feature("", unit=2, low=lambda options: -options.players, high=lambda options: options.players)
    by_element: Floats = feature("", 2, high=[3, 0])
    inner: list[Inner] = feature("", 2, high={"told_from_outside": 10})


def test_how_ranges_are_declared(monkeypatch):
    game = find_game("red_or_black")
    monkeypatch.setattr("pubzoo.envs.red_or_black.GAME", dataclasses.replace(game, view=View))
    space = feature_space(Variant("red_or_black", {"players": 6}))
    assert space.low.tolist() == [-LARGEST_FEATURE, -3, 0, 0, 0, 0, 0, 0]
    assert space.high.tolist() == [LARGEST_FEATURE, 3, 3, 1, 1, 5, 1, 5]
