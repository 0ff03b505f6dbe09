"""Agents for the tests to name on the command line."""

import sys
import threading
from pathlib import Path

import numpy as np

from pubzoo.agents.policy import MemoryPolicy, Policy


class Bot:
    def __init__(self, seat):
        self.seat = seat


class Raises(Bot):
    def act(self, observation):
        raise RuntimeError(f"my cards: {self.seat.text()}")


class Exits(Bot):
    def act(self, observation):
        sys.exit(3)


class Cheats(Bot):
    def act(self, observation):
        return observation["action_mask"].argmin()


class Dawdles(Bot):
    def act(self, observation):
        threading.Event().wait(2)


class Finishes(Bot):
    def act(self, observation):
        return observation["action_mask"].argmax()

    def finish(self):
        Path("last line").write_text(self.seat.history()[-1])


class NotANumber(Policy):
    def probabilities(self, observations, masks):
        return np.full(masks.shape, np.nan)


class TakesTurns(MemoryPolicy):
    """Its n-th choice is its n-th legal move, counting round."""

    def allocate(self, tables, players, rng):
        self.choices = np.zeros((tables, players), int)

    def probabilities_at(self, observations, masks, turns):
        probs = np.zeros(masks.shape)
        for row, place in enumerate(zip(turns.tables, turns.seats, strict=True)):
            legal = masks[row].nonzero()[0]
            probs[row, legal[self.choices[place] % len(legal)]] = 1
            self.choices[place] += 1
        return probs
