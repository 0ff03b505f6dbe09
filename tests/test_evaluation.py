"""Comparisons, intervals and tournaments."""

import itertools
from types import SimpleNamespace

import numpy as np
import pytest

import pubzoo
from pubzoo.agents.loader import find_player
from pubzoo.envs.variant import Variant
from pubzoo.evaluate.compare import play_match
from pubzoo.evaluate.stats.intervals import share_interval
from pubzoo.evaluate.tournaments.ratings import rate


@pytest.mark.parametrize("name", ["blind_mans_bluff", "red_or_black"])
def test_an_agent_against_itself_covers_par_95_times_in_100(name):
    variant = Variant(name, {})
    casual = find_player("casual", variant)
    results = [play_match(variant, casual, casual, 200, seed) for seed in range(1200)]
    assert 0.925 < np.mean([r.win_rate_ci[0] <= r.par <= r.win_rate_ci[1] for r in results]) < 0.975
    assert 0.925 < np.mean([r.margin_ci[0] <= 0 <= r.margin_ci[1] for r in results]) < 0.975


def test_a_clean_sweep_still_has_an_interval():
    assert share_interval(np.ones(100)) == pytest.approx((0.963, 1), abs=0.001)


def test_a_users_bot_takes_every_seat_and_is_reset_before_each_game():
    seats = []

    class Counting:
        def __init__(self, seat):
            self.seat = seat

        def reset(self):
            seats.append(self.seat.name)

        def act(self, observation):
            return min(self.seat.legal_moves().values())

    result = pubzoo.compare("bullshit", Counting, "paranoid", games=8, max_steps=20)
    assert (result.games, result.truncated) == (8, 8)
    assert sorted(seats) == [f"player_{seat // 2}" for seat in range(8)]


def test_a_bot_and_its_compiled_twin_get_the_same_deals():
    class Paranoid:
        def __init__(self, seat):
            self.seat = seat

        def act(self, observation):
            return int(np.flatnonzero(observation["action_mask"])[0])

    class Batched(pubzoo.agents.policy.Policy):
        def probabilities(self, observations, masks):
            return np.eye(masks.shape[1])[masks.argmax(1)]

    slow, fast = (pubzoo.compare("pyramid", agent, agent, games=50) for agent in (Paranoid, Batched()))
    assert (slow.win_rate, slow.margin) == (fast.win_rate, fast.margin)


def test_ratings_follow_strength_and_do_not_depend_on_the_workers():
    here, apart = (pubzoo.tournament("ninety_nine", ["random", "expert", "random"], 600, workers=n) for n in (0, None))
    assert here.as_json() == apart.as_json()
    best, second, third = here.ratings()
    assert best.agent == "expert"
    assert best.rating_ci[0] > second.rating_ci[1] > third.rating_ci[0]


@pytest.mark.parametrize("reward", ["win", "margin"])
def test_the_ratings_intervals_cover_and_too_few_games_get_none(reward):
    def ratings(games, seed):
        played = pubzoo.tournament("blind_mans_bluff", ["random", "casual", "expert"], games, seed, 0, reward=reward)
        return played.ratings()

    truth = {rating.agent: rating.rating for rating in ratings(40_000, 1000)}
    found = [rating for seed in range(80) for rating in ratings(28, seed)]
    assert 0.92 < np.mean([r.rating_ci[0] <= truth[r.agent] <= r.rating_ci[1] for r in found]) < 0.99
    assert [rating.rating_ci for rating in ratings(4, 0)] == [None] * 3


def test_the_ratings_intervals_cover_for_a_class_with_short_matches():
    rng, strengths, covered = np.random.default_rng(0), np.linspace(-400, 400, 20), []
    for _ in range(40):
        matches = []
        for one, rest in itertools.permutations(range(20), 2):
            wins = 1.0 * (rng.random(12) < 1 / (1 + 3 * 10 ** ((strengths[rest] - strengths[one]) / 400)))
            figures = {"games": 12, "players": 4, "win_rate": wins.mean(), "per_game": {"win": wins}}
            matches.append(SimpleNamespace(agent=one, against=rest, **figures))
        covered += [
            r.rating_ci[0] <= strengths[r.agent] <= r.rating_ci[1] for r in rate(range(20), matches, "win_rate")
        ]
    assert 0.93 < np.mean(covered) < 0.975
