"""Trains the panels' member `q_learner:1`, by Q(λ) in self-play: python -m pubzoo.benchmarks.q_rival GAME FILE

The method is that of examples/q_learning.py. Here one network plays every seat, at tables of every size, and it is
paid for the win as well as for the margin. Its layers are the default network's, so it is stored as any policy is.
"""

import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

import pubzoo
from pubzoo.agents.networks.modules import Mlp, weights_of
from pubzoo.agents.networks.policy_file import save_policy
from pubzoo.envs.drivers.batch import Batch
from pubzoo.envs.variant import Variant

SEED, HIDDEN, STEPS, MINIBATCH = 7004, [64, 64], 64, 1024
GAMMA, LEARNING_RATE = 0.99, 0.002
GAIN_SCALE = 0.25  # what an action adds is small beside the position's value
TEMPERATURE = 0.01  # the lowest that a file takes: all but greedy


@dataclass(frozen=True)
class Plan:
    tables: dict[int, int]  # by the number of players
    rollouts: int
    q_lambda: float
    epsilon: float  # the share of random moves at the start
    margin_scale: float  # a point of margin, against a win


PLANS = {
    "four_pints": Plan({2: 64, 3: 128, 4: 832}, rollouts=300, q_lambda=0.7, epsilon=0.2, margin_scale=0.1),
    "bullshit": Plan({3: 128, 4: 768, 5: 64, 6: 64}, rollouts=400, q_lambda=0.8, epsilon=0.1, margin_scale=0.05),
}


def q_values(network: Mlp, observations: Tensor) -> Tensor:
    gains, values = network(observations)
    return values[:, None] + GAIN_SCALE * gains


@torch.no_grad()
def roll_out(tables: Batch, network: Mlp, plan: Plan, epsilon: float, rng: np.random.Generator) -> list[np.ndarray]:
    """The observations, actions and λ-returns of the moves that can be learned from."""
    steps = []
    for _ in range(STEPS):
        seen, movers = tables.observations.copy(), tables.seats.copy()
        q = np.where(tables.masks, q_values(network, torch.from_numpy(seen)).numpy(), -np.inf)
        moves = np.where(rng.random(len(tables)) < epsilon, tables.random_actions(), q.argmax(1))
        margins, terminated, truncated = tables.step(moves)
        over = terminated | truncated
        paid = plan.margin_scale * margins + over[:, None] * (tables.final_wins - 1 / margins.shape[1])
        steps.append((seen, moves, movers, q.max(1), paid, over))
    seen, moves, movers, best, paid, over = map(np.stack, zip(*steps, strict=True))
    errors, usable = pubzoo.compute_gae(movers, best, paid, over, GAMMA, plan.q_lambda)
    return [seen[usable], moves[usable], (best + errors)[usable]]


def train(game: str, plan: Plan, out: Path) -> None:
    torch.set_num_threads(1)
    torch.manual_seed(SEED)
    rng, variant = np.random.default_rng(SEED), Variant(game, {})
    batches = [pubzoo.make_batch(game, n, SEED, players=size, reward="margin") for size, n in plan.tables.items()]
    network = Mlp(variant.features, variant.actions, HIDDEN)
    optimizer = torch.optim.Adam(network.parameters(), fused=True)
    for done in range(plan.rollouts):
        left = 1 - done / plan.rollouts
        optimizer.param_groups[0]["lr"] = LEARNING_RATE * left
        parts = [roll_out(tables, network, plan, plan.epsilon * left, rng) for tables in batches]
        seen, moves, returns = (torch.from_numpy(np.concatenate(column)) for column in zip(*parts, strict=True))
        for rows in torch.randperm(len(moves)).split(MINIBATCH):
            chosen = q_values(network, seen[rows]).gather(1, moves[rows, None]).squeeze(1)
            optimizer.zero_grad()
            torch.nn.functional.mse_loss(chosen, returns[rows]).backward()
            optimizer.step()
    about = {"command": f"python -m pubzoo.benchmarks.q_rival {game} FILE", "hidden": HIDDEN, "met": []}
    decisions = plan.rollouts * STEPS * sum(plan.tables.values())
    save_policy(out, variant, weights_of(network), decisions=decisions, temperature=TEMPERATURE, **about)


if __name__ == "__main__":
    train(sys.argv[1], PLANS[sys.argv[1]], Path(sys.argv[2]))
