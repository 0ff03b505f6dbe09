"""One number an agent, from a tournament's matches."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import choix
import numpy as np

from pubzoo.evaluate.compare import Comparison
from pubzoo.evaluate.intervals import FEWEST_GAMES, Interval

ELO_A_LOGIT = 400 / math.log(10)
BOOTSTRAPS = 200
INTERVAL_WIDTH = 3.92  # in standard errors


@dataclass(frozen=True)
class Rating:
    agent: str
    rating: float
    rating_ci: Interval | None


def _from_win_rates(agents: list[str], matches: Sequence[Comparison], samples: np.ndarray) -> np.ndarray:
    """Bradley-Terry strengths on the Elo scale, [samples, agents], for win rates [samples, matches]."""

    def fit(rates: np.ndarray) -> np.ndarray:
        wins = np.zeros((len(agents), len(agents)))
        for match, rate in zip(matches, rates.clip(0, 1), strict=True):
            # Alone against n - 1 copies, odds of 1 to n - 1 mean equal strength. Half a win each keeps it finite.
            one, rest = agents.index(match.agent), agents.index(match.against)
            wins[one, rest] += rate * match.games * (match.players - 1) + 0.5
            wins[rest, one] += (1 - rate) * match.games + 0.5
        return ELO_A_LOGIT * choix.ilsr_pairwise_dense(wins, alpha=1e-6, max_iter=10_000, tol=1e-5)

    return np.array([fit(rates) for rates in samples])


def _from_margins(agents: list[str], matches: Sequence[Comparison], samples: np.ndarray) -> np.ndarray:
    """Ratings in points of score, whose differences are nearest to the margins by least squares."""
    sides = [[(name == match.agent) - (name == match.against) for name in agents] for match in matches]
    return np.linalg.lstsq(np.array(sides, float), samples.T)[0].T  # the smallest solution has a mean of 0


def _error(match: Comparison, measure: str) -> float:
    if measure == "win_rate":
        return (match.win_rate_ci[1] - match.win_rate_ci[0]) / INTERVAL_WIDTH
    return float(match.per_game["margin"].std() / math.sqrt(max(match.games - 1, 1)))


def rate(agents: Sequence[str], matches: Sequence[Comparison], measure: str) -> list[Rating]:
    """The agents that played, best first, by "win_rate" or "margin". The ratings have a mean of 0."""
    rated = [name for name in agents if any(name in (match.agent, match.against) for match in matches)]
    if not rated:
        return []
    results = np.array([match.result(measure)[0] for match in matches])
    redrawn = np.random.default_rng(0).normal(
        results, [_error(m, measure) for m in matches], (BOOTSTRAPS, len(results))
    )
    fit = _from_win_rates if measure == "win_rate" else _from_margins
    ratings, *others = fit(rated, matches, np.vstack([results, redrawn]))

    def rating(name: str, value: float, half: float) -> Rating:
        games = sum(match.games for match in matches if name in (match.agent, match.against))
        return Rating(name, value, (value - half, value + half) if half and games >= 2 * FEWEST_GAMES else None)

    halves = INTERVAL_WIDTH / 2 * np.std(others, axis=0)
    return sorted(map(rating, rated, ratings.tolist(), halves.tolist()), key=lambda one: -one.rating)
