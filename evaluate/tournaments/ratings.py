"""One number an agent, from a tournament's matches."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import choix
import numpy as np
from scipy import special

from pubzoo.envs.core.records import Doubles
from pubzoo.evaluate.compare import Comparison
from pubzoo.evaluate.stats.intervals import FEWEST_GAMES, FEWEST_UNUSUAL, Interval

ELO_A_LOGIT = 400 / math.log(10)
PRIOR_WINS = 0.5  # shared among an agent's matches, which keeps its rating finite and biases it little
STANDARD_ERRORS = 2  # on each side, for 95%


@dataclass(frozen=True)
class Rating:
    agent: str
    rating: float
    rating_ci: Interval | None


# `sides` is [matches, agents], with 1 for the agent alone and -1 for the table. Each fit gives the ratings, and how
# each moves with each match's result, [agents, matches].


def _from_win_rates(sides: Doubles, matches: Sequence[Comparison]) -> tuple[Doubles, Doubles]:
    """Bradley-Terry strengths on the Elo scale. Alone against n - 1 copies, odds of 1 to n - 1 mean equal strength."""
    rates, games = np.array([(match.win_rate, match.games) for match in matches]).T
    copies, prior = matches[0].players - 1, PRIOR_WINS / (sides.shape[1] - 1)
    won, lost, wins = rates * games * copies + prior, (1 - rates) * games + prior, np.zeros([sides.shape[1]] * 2)
    wins[sides.argmax(1), sides.argmin(1)] += won
    wins[sides.argmin(1), sides.argmax(1)] += lost
    strengths = choix.ilsr_pairwise_dense(wins, alpha=1e-6, max_iter=10_000, tol=1e-5)
    chances = special.expit(sides @ strengths)
    information = sides.T * (won + lost) * chances * (1 - chances) @ sides
    slopes = np.linalg.pinv(information, 1e-10) @ sides.T * games * (copies * (1 - chances) + chances)
    return ELO_A_LOGIT * strengths, ELO_A_LOGIT * slopes


def _from_margins(sides: Doubles, matches: Sequence[Comparison]) -> tuple[Doubles, Doubles]:
    """Ratings in points of score, whose differences are nearest to the margins by least squares."""
    slopes = np.linalg.pinv(sides, 1e-10)  # the smallest solution has a mean of 0
    return slopes @ [match.margin for match in matches], slopes


def rate(agents: Sequence[str], matches: Sequence[Comparison], measure: str) -> list[Rating]:
    """The agents that played, best first, by "win_rate" or "margin". The ratings have a mean of 0."""
    rated = [name for name in agents if any(name in (match.agent, match.against) for match in matches)]
    if not rated:
        return []
    sides = np.array([[(name == match.agent) - (name == match.against) for name in rated] for match in matches], float)
    ratings, slopes = (_from_win_rates if measure == "win_rate" else _from_margins)(sides, matches)
    results = [match.per_game[measure.removesuffix("_rate")] for match in matches]
    halves = STANDARD_ERRORS * np.sqrt(slopes**2 @ [games.var() / max(len(games) - 1, 1) for games in results])
    played, unusual = ([len(games) for games in results], [(games != np.median(games)).sum() for games in results])
    known = (played @ abs(sides) >= 2 * FEWEST_GAMES) & (unusual @ abs(sides) >= FEWEST_UNUSUAL)
    known &= np.linalg.matrix_rank(sides) == len(rated) - 1  # or else some groups of agents have yet to meet
    found = zip(rated, ratings.tolist(), halves.tolist(), known, strict=True)
    every = (Rating(name, value, (value - half, value + half) if has else None) for name, value, half, has in found)
    return sorted(every, key=lambda one: -one.rating)
