"""An algorithm other than PPO, on the batch: Q(λ) with no replay buffer, after PQN (arXiv 2407.04811).

It plays one seat of 4 Pints against three `rulebook` bots. Usage: python q_learning.py [ROLLOUTS]
"""

import sys

import numpy as np
import torch
from torch import nn

import pubzoo

TABLES, STEPS, MINIBATCH, WIDTH = 512, 64, 1024, 128
GAMMA, LAMBDA, LEARNING_RATE, EPSILON = 0.99, 0.7, 0.002, 0.2
REWARD_SCALE = 0.1  # a pint is worth a few points of margin


class QPolicy(pubzoo.Policy):
    """Plays the legal action of the highest value."""

    def __init__(self, features, actions):
        layers = [nn.Linear(features, WIDTH), nn.LayerNorm(WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH), nn.ReLU()]
        self.network = nn.Sequential(*layers, nn.Linear(WIDTH, 1 + actions))

    def q_values(self, observations):
        """The position's value, plus what each action adds to it."""
        outputs = self.network(torch.as_tensor(observations))
        return outputs[:, :1] + outputs[:, 1:] / 4

    @torch.no_grad()
    def best(self, observations, masks):
        values, actions = self.q_values(observations).masked_fill(torch.as_tensor(masks == 0), -torch.inf).max(1)
        return values.numpy(), actions.numpy()

    def probabilities(self, observations, masks):
        return np.eye(masks.shape[1])[self.best(observations, masks)[1]]


def play(tables, policy, epsilon, rng):
    """Some steps at every table. Returns the observations, the actions taken, and their λ-returns."""
    rollout = []
    for _ in range(STEPS):
        observations, seats = tables.observations.copy(), tables.seats.copy()  # the batch reuses its arrays
        values, greedy = policy.best(observations, tables.masks)
        actions = np.where(rng.random(len(tables)) < epsilon, tables.random_actions(), greedy)
        rewards, terminated, truncated = tables.step(actions)
        rollout.append((observations, actions, seats, values, rewards * REWARD_SCALE, terminated | truncated))
    observations, actions, seats, values, rewards, dones = map(np.stack, zip(*rollout, strict=True))
    advantages, usable = pubzoo.compute_gae(seats, values, rewards, dones, GAMMA, LAMBDA)
    return (torch.as_tensor(array[usable]) for array in (observations, actions, advantages + values))


def fit(tables, schedule, seed):
    """One rollout for each item of `schedule`, which is the share of the run that is left."""
    torch.set_num_threads(1)
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    policy = QPolicy(tables.observations.shape[1], tables.masks.shape[1])
    optimizer = torch.optim.Adam(policy.network.parameters())
    for left in schedule:
        observations, actions, returns = play(tables, policy, EPSILON * left**2, rng)
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * left
        for rows in torch.randperm(len(actions)).split(MINIBATCH):
            predicted = policy.q_values(observations[rows]).gather(1, actions[rows, None])[:, 0]
            optimizer.zero_grad()
            nn.functional.mse_loss(predicted, returns[rows]).backward()
            optimizer.step()
    return policy


def train(rollouts=500, seed=0):
    tables = pubzoo.make_batch("four_pints", TABLES, seed, agents=[None, *["rulebook"] * 3], reward="margin")
    return fit(tables, np.linspace(1, 0, rollouts, endpoint=False).tolist(), seed)


if __name__ == "__main__":
    policy = train(*map(int, sys.argv[1:]))
    print(pubzoo.compare("four_pints", policy, against="rulebook", seed=1))
