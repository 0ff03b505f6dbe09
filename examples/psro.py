"""Policy-space response oracles (Lanctot and others, 2017) in two-player Blind Man's Bluff, with matched folds.

Each round trains a best response to an equilibrium of the policies so far, and adds it to them.

Usage: python psro.py [ROUNDS]
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from scipy.optimize import linprog

import pubzoo

GAME, OPTIONS = "blind_mans_bluff", {"players": 2, "fold_cost": "matched"}
# A response is trained by the game's recipe with these changes. One that explores less misses the best reply, and then
# the population stops improving.
RESPONSE = {"steps": 500_000, "hidden": [64, 64], "tables": 512, "rollout": 8, "minibatch": 512, "gae_lambda": 1}
RESPONSE |= {"entropy": (0.2, 0), "log_barrier": (0.04, 0)}
UNWATCHED = {"checks": 1, "check_games": 2, "final_games": 2, "quiet": True, "workers": 1}
SMALLEST_WEIGHT = 1e-6


def equilibrium(payoffs: np.ndarray) -> np.ndarray:
    """The weights that lose to no column. The game is symmetric and zero-sum, so its value is 0."""
    size = len(payoffs)
    weights = linprog(np.zeros(size), -payoffs.T, np.zeros(size), np.ones((1, size)), [1]).x
    return np.where(weights > SMALLEST_WEIGHT, weights, 0)


def psro(folder: Path, seed: int = 0, games: int = 10_000, **settings: Any) -> Iterator[dict[str, float]]:
    """After each round, the population's weights by agent. Each response's run is kept in `folder`."""
    population, payoffs, weights = ["random"], np.zeros((1, 1)), {"random": 1.0}
    seeds = np.random.default_rng(seed)
    while True:
        out, own_seed = folder / f"response-{len(population)}", int(seeds.integers(2**32))
        training = RESPONSE | UNWATCHED | settings
        run = pubzoo.learn(GAME, options=OPTIONS, opponents=weights, out=out, seed=own_seed, **training)
        row = [pubzoo.compare(GAME, run, other, games, own_seed, workers=0, **OPTIONS).margin for other in population]
        payoffs = np.pad(payoffs, (0, 1))
        payoffs[-1, :-1], payoffs[:-1, -1] = row, np.negative(row)
        population.append(str(run))
        weights = dict(zip(population, equilibrium(payoffs).tolist(), strict=True))
        yield weights


class Mixture(pubzoo.MemoryPolicy):
    """Each seat draws a member of the population by its weight, and plays as that one for the whole game."""

    def __init__(self, weights: dict[str, float]) -> None:
        tables = pubzoo.make_batch(GAME, 1, **OPTIONS)
        self.members = [pubzoo.load_policy(name, tables) for name, weight in weights.items() if weight]
        self.chances = np.array([weight for weight in weights.values() if weight]) / sum(weights.values())

    def allocate(self, tables: int, players: int, rng: np.random.Generator) -> None:
        self.drawn, self.rng = np.zeros((tables, players), int), rng

    def probabilities_at(self, observations: np.ndarray, masks: np.ndarray, turns: pubzoo.Turns) -> np.ndarray:
        new = turns.tables[turns.starts], turns.seats[turns.starts]
        self.drawn[new] = self.rng.choice(len(self.members), len(new[0]), p=self.chances)
        each = np.array([member.probabilities(observations, masks) for member in self.members])
        return each[self.drawn[turns.tables, turns.seats], np.arange(len(masks))]


def main(rounds: int = 15, **settings: Any) -> float:
    with tempfile.TemporaryDirectory() as folder:
        for number, weights in zip(range(1, rounds + 1), psro(Path(folder), **settings), strict=False):
            print(f"round {number}:", " ".join(f"{weight:.2f}" for weight in weights.values()))
        margin = pubzoo.compare(GAME, Mixture(weights), "casual", 4000, workers=0, **OPTIONS).margin
    print(f"The mixture's margin against casual is {margin:+.2f} drinks a game")
    return margin


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
