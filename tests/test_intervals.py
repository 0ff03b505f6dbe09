"""Every kind of interval covers the truth 95 times in 100, on simulated games whose truth is known."""

import numpy as np
import pytest

from pubzoo.evaluate.stats.intervals import mean_interval, share_difference_interval, share_interval

TRIALS = 3000


def coverage(interval, samples, truth):
    return np.mean([low <= truth <= high for low, high in map(interval, samples)])


def shares(rates, games):
    """[trials, cells, games]. A fifth of the wins are shared by two."""
    rng, shape = np.random.default_rng(0), (TRIALS, len(rates), games)
    return (rng.random(shape) < np.array(rates)[:, None] / 0.9) * rng.choice([0.5, 1], shape, p=[0.2, 0.8])


@pytest.mark.parametrize(("rate", "games"), [(0.25, 400), (0.02, 400), (0.6, 40)])
def test_one_win_rate(rate, games):
    assert 0.935 < coverage(share_interval, shares([rate], games)[:, 0], rate) < 0.965


def test_a_few_games_that_are_mostly_shared():
    samples = np.random.default_rng(0).choice([0, 1 / 3, 1], (TRIALS, 6), p=[0.35, 0.6, 0.05])
    assert coverage(share_interval, samples, 0.25) > 0.935


@pytest.mark.parametrize("games", [4, 100])
def test_the_mean_of_cells_that_differ_widely(games):
    rates = np.linspace(0.02, 0.88, 12)
    samples = shares(rates, games)
    assert 0.935 < coverage(share_interval, samples, rates.mean()) < 0.965
    assert coverage(lambda cells: share_interval(cells.ravel()), samples, rates.mean()) > 0.965  # unstratified


@pytest.mark.parametrize(("cells", "games"), [(1, 100), (12, 5), (12, 100)])
def test_the_mean_of_margins(cells, games):
    means, spreads = np.linspace(-10, 10, cells)[:, None], np.linspace(1, 4, cells)[:, None]
    samples = np.random.default_rng(0).laplace(means, spreads, (TRIALS, cells, games))
    assert 0.935 < coverage(mean_interval, samples, means.mean()) < 0.965


@pytest.mark.parametrize(("won", "lost", "most"), [(0.2, 0.15, 0.965), (0.02, 0.015, 0.97), (0.002, 0, 1)])
def test_a_paired_difference_even_where_few_games_differ(won, lost, most):
    samples = np.random.default_rng(0).choice([1.0, -1, 0], (TRIALS, 500), p=[won, lost, 1 - won - lost])
    assert 0.935 < coverage(share_difference_interval, samples, won - lost) <= most


def test_a_mean_with_a_long_tail():
    samples = np.random.default_rng(0).lognormal(0, 0.8, (TRIALS, 50))
    assert 0.935 < coverage(mean_interval, samples, np.exp(0.32)) < 0.965


def test_a_rare_win_in_a_few_games():
    assert coverage(share_interval, np.random.default_rng(0).random((TRIALS, 10)) < 0.015, 0.015) > 0.935


@pytest.mark.parametrize("values", [[1, 1], range(49), [0] * 1000, [0] * 1000 + [5, -3], np.eye(60)[:, :1]])
def test_no_interval_is_given_where_too_few_games_show_the_spread(values):
    assert mean_interval(np.array(values, float)) is None


def test_a_mean_near_a_limit_stays_within_it():
    drinks = -np.array([0] * 40 + [1] * 9 + [500.0])
    differences = np.array([1] * 40 + [0.99] * 9 + [-1.0])
    assert mean_interval(drinks)[1] <= 0 and mean_interval(differences)[1] <= 1
