"""Exact exploitability: what a best response gains against an agent that gives probabilities."""

from typing import Any

import numpy as np

from pubzoo.agents.loader import Player
from pubzoo.agents.policy import Policy
from pubzoo.agents.search.game_tree import GameTree
from pubzoo.agents.seat import start_game
from pubzoo.envs.aec import TableEnv
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.records import Doubles
from pubzoo.envs.variant import Variant
from pubzoo.evaluate.comparison import RESULT_FORMAT


def _ask_bot(tree: GameTree, player: Player) -> Doubles:
    """Bring a real table to each information set in turn, since a bot may read its Seat."""
    env, policy = TableEnv(tree.variant), np.zeros(tree.masks.shape)
    env.start(tree.deals[0])
    agents: dict[str, Any] = {name: player.take_seat(env, name, 0) for name in env.possible_agents}
    if not all(hasattr(agent, "probabilities") for agent in agents.values()):
        raise BadInput(f"{player.name} has no probabilities method, which --exact needs; leave out --exact")
    for number, deal, actions in tree.examples():
        env.start(deal)
        for action in actions:
            env.step(action)
        agent = agents[env.agent_selection]
        try:
            start_game(agent)
            chances = np.array(agent.probabilities(env.observe(env.agent_selection)), float)
        except Exception as error:
            raise BadInput(f"{player.name} failed: {type(error).__name__}: {error}") from error
        fits = chances.shape == tree.masks[number].shape and (chances >= 0).all()
        if not fits or not np.allclose([chances.sum(), chances @ tree.masks[number]], 1, atol=1e-4):
            raise BadInput(f"{player.name} must give a chance for each action, adding up to 1 over the legal ones")
        policy[number] = chances / chances.sum()
    return policy


def tabulate(tree: GameTree, player: Player) -> Doubles:
    if isinstance(player.source, Policy):
        return player.source.probabilities(tree.observations, tree.masks)
    return _ask_bot(tree, player)


def exploit_exactly(variant: Variant, player: Player) -> dict[str, Any]:
    """A policy plays alike whichever seat is first. A bot knows its seat's name, so each is tried."""
    gains, values = [], []
    for first in range(1 if isinstance(player.source, Policy) else variant.players):
        tree = GameTree(variant, first)
        policy = tabulate(tree, player)
        gains.append(np.roll(tree.gains(policy), -first))
        values.append(tree.walk(policy, first).value)
    return {
        "format": RESULT_FORMAT,
        "game": variant.game.id,
        "options": variant.option_values(),
        "agent": player.name,
        "exact": True,
        "nash_conv": float(np.mean(gains, 0).sum()),
        "gains": np.mean(gains, 0).tolist(),  # by place, from the first seat
        "value_for_first": float(np.mean(values)),
        "nodes": len(tree),
        "information_sets": len(tree.masks),
    }
