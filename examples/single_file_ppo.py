"""Self-play PPO in one file, on the batch, for you to edit: python single_file_ppo.py [UPDATES]

One network plays every seat of 4 Pints, and learns from them all. It never meets `rulebook` until the final match.
Two things differ from PPO for a single agent: illegal actions are masked, and advantages are estimated by seat.
"""

import sys
from dataclasses import dataclass

import numpy as np
import torch
from torch import nn
from torch.distributions import Categorical

import pubzoo


@dataclass
class Args:
    game: str = "four_pints"
    seed: int = 0
    updates: int = 150
    tables: int = 512  # played at once
    rollout: int = 64  # steps at each table between updates
    epochs: int = 1
    minibatch: int = 1024
    width: int = 128
    learning_rate: float = 0.002  # it falls to 0 over the run
    gamma: float = 0.99  # between one seat's choices
    gae_lambda: float = 0.8
    clip_range: float = 0.2
    ent_coef: float = 0.02
    vf_coef: float = 0.5
    max_grad_norm: float = 0.5
    reward_scale: float = 0.1  # a pint is worth a few points of margin


def layer(inputs, outputs, gain=2**0.5):
    linear = nn.Linear(inputs, outputs)
    nn.init.orthogonal_(linear.weight, gain)
    nn.init.zeros_(linear.bias)
    return linear


class ActorCritic(nn.Module):
    def __init__(self, features, actions, width):
        super().__init__()
        self.body = nn.Sequential(layer(features, width), nn.ReLU(), layer(width, width), nn.ReLU())
        self.actor, self.critic = layer(width, actions, gain=0.01), layer(width, 1, gain=1)

    def forward(self, observations, masks):
        """From [rows, features] and [rows, actions] to a distribution over the legal actions, and values [rows]."""
        hidden = self.body(observations)
        logits = self.actor(hidden).masked_fill(masks == 0, -1e9)
        return Categorical(logits=logits, validate_args=False), self.critic(hidden).squeeze(1)


class Agent(pubzoo.Policy):
    """The network as an agent for `compare`, `gauntlet` or `tournament`. It plays its likeliest move."""

    def __init__(self, network):
        self.network = network

    @torch.no_grad()
    def probabilities(self, observations, masks):
        distribution, _ = self.network(torch.tensor(observations), torch.tensor(masks))
        return np.eye(masks.shape[1])[distribution.logits.argmax(1).numpy()]


@torch.no_grad()
def collect_rollout(tables, network, args):
    """Play some steps at every table. Returns tensors with a row for each choice that can be learned from."""
    steps = []
    for _ in range(args.rollout):
        # The batch reuses its arrays, so keep copies. Each row is for the seat that is to move at that table.
        observations, masks, seats = torch.tensor(tables.observations), torch.tensor(tables.masks), tables.seats.copy()
        distribution, values = network(observations, masks)
        actions = distribution.sample()
        rewards, terminated, truncated = tables.step(actions.numpy())  # a finished game is dealt again at once
        rewards, dones = args.reward_scale * rewards, terminated | truncated
        steps.append((observations, masks, actions, distribution.log_prob(actions), values, seats, rewards, dones))
    observations, masks, actions, logprobs, values, seats, rewards, dones = map(np.stack, zip(*steps, strict=True))

    # The next step belongs to another seat, so each choice looks ahead to the same seat's next one.
    # A seat's last choice in the rollout has nothing to look ahead to, and is left out.
    advantages, usable = pubzoo.compute_gae(seats, values, rewards, dones, args.gamma, args.gae_lambda)
    returns = advantages + values
    advantages = (advantages - advantages[usable].mean()) / (advantages[usable].std() + 1e-8)
    return [torch.as_tensor(array[usable]) for array in (observations, masks, actions, logprobs, advantages, returns)]


def update(network, optimizer, rollout, args):
    """Take gradient steps on one rollout. Returns the last minibatch's figures."""
    for _ in range(args.epochs):
        for rows in torch.randperm(len(rollout[0])).tensor_split(max(len(rollout[0]) // args.minibatch, 1)):
            observations, masks, actions, old_logprobs, advantages, returns = (tensor[rows] for tensor in rollout)
            distribution, values = network(observations, masks)
            log_ratio = distribution.log_prob(actions) - old_logprobs
            ratio = log_ratio.exp()

            clipped = ratio.clamp(1 - args.clip_range, 1 + args.clip_range)
            policy_loss = -torch.minimum(ratio * advantages, clipped * advantages).mean()
            value_loss = (values - returns).square().mean()
            entropy = distribution.entropy().mean()
            loss = policy_loss + args.vf_coef * value_loss - args.ent_coef * entropy

            optimizer.zero_grad()
            loss.backward()
            nn.utils.clip_grad_norm_(network.parameters(), args.max_grad_norm)
            optimizer.step()
    return {"value loss": value_loss, "entropy": entropy, "approx KL": (ratio - 1 - log_ratio).mean()}


def train(args):
    torch.set_num_threads(1)  # more do not help a network this small
    torch.manual_seed(args.seed)
    # The margin is paid as the scores change, which is easier to learn from than a win at the very end.
    tables = pubzoo.make_batch(args.game, args.tables, args.seed, reward="margin")
    network = ActorCritic(tables.observations.shape[1], tables.masks.shape[1], args.width)
    optimizer = torch.optim.Adam(network.parameters(), eps=1e-5)
    for number in range(args.updates):
        optimizer.param_groups[0]["lr"] = args.learning_rate * (1 - number / args.updates)
        figures = update(network, optimizer, collect_rollout(tables, network, args), args)
        if number % 20 == 0:
            print(f"update {number}:", ", ".join(f"{name} {figure.item():.4f}" for name, figure in figures.items()))
    return Agent(network)


if __name__ == "__main__":
    args = Args(updates=int(sys.argv[1])) if sys.argv[1:] else Args()
    print(pubzoo.compare(args.game, train(args), against="rulebook", games=4000))
