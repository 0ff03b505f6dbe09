"""A Bullshit network that also learns to guess the others' cards: python belief_head.py [STEPS]

The hidden cards are only the labels of an extra loss. The network's input is its own seat's observation, as ever.
"""

import sys

import numpy as np
import torch
from torch import nn

import pubzoo

OTHERS, RANKS, WIDTH, BELIEF_WEIGHT = 3, 13, 128, 1.0

LAYOUT = pubzoo.make_batch("bullshit", 1)
FEATURES = LAYOUT.observations.shape[1]
UNIT = LAYOUT.fields(np.ones(FEATURES))["hand"][0].item()  # cards for each 1 in the observation
HAND = (LAYOUT.fields(np.arange(FEATURES))["hand"] / UNIT).astype(int)  # where a seat's own cards are in it


class Believer(nn.Module):
    def __init__(self, features, actions):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(features, WIDTH), nn.ReLU(), nn.Linear(WIDTH, WIDTH), nn.ReLU())
        self.logits, self.value = nn.Linear(WIDTH, actions), nn.Linear(WIDTH, 1)
        self.belief = nn.Linear(WIDTH, OTHERS * RANKS)

    def forward(self, observations):
        hidden = self.body(observations)
        return self.logits(hidden), self.value(hidden).squeeze(1)

    def guess(self, observations):
        """[rows, others, ranks]: the cards that it expects in each other hand."""
        return self.belief(self.body(observations)).view(-1, OTHERS, RANKS)


class BeliefPPO(pubzoo.SelfPlayPPO):
    def losses(self, batch):
        """With `critic="state"`, a batch also holds what each other seat saw, clockwise from the mover."""
        losses, figures = super().losses(batch)
        hands = UNIT * batch.others_views.view(-1, OTHERS, FEATURES)[:, :, HAND]
        errors = (self.policy.guess(batch.observations) - hands).square().mean((1, 2))
        return losses + BELIEF_WEIGHT * errors, figures | {"belief_loss": errors.mean().detach()}


def guessing_errors(network):
    """Mean squared errors in games between experts: the network's, and that of always guessing the mean."""
    tables = pubzoo.make_batch("bullshit", 128, seed=1)
    expert, guesses, hands = pubzoo.load_policy("expert", tables), [], []
    for _ in range(200):
        guesses.append(network.guess(torch.tensor(tables.observations)).detach().numpy())
        others = [tables.observe((tables.seats + place) % (OTHERS + 1)) for place in range(1, OTHERS + 1)]
        hands.append(tables.fields(np.stack(others, 1))["hand"])
        tables.step(expert.probabilities(tables.observations, tables.masks).argmax(1))
    return np.square(np.subtract(guesses, hands)).mean(), np.var(hands)


def main(steps=2_000_000, **settings):
    settings = {"tables": 512, "imitation": (1, 0.3)} | settings  # copying `expert` gets a short run going
    model = BeliefPPO(Believer, "bullshit", critic="state", seed=0, **settings).learn(steps)
    error, blind = guessing_errors(model.policy)
    print(f"Its squared error for a hidden count of cards is {error:.2f}, and guessing the mean gives {blind:.2f}")
    print(f"It wins {pubzoo.compare('bullshit', model, 'casual', games=2000).win_rate:.1%} against casual")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
