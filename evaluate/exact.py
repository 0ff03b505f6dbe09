"""Exact exploitability: what a best response gains against an agent that gives probabilities."""

from collections.abc import Callable
from typing import Any

import numpy as np

from pubzoo.agents.checked import blame, checked_probabilities
from pubzoo.agents.loader import Player
from pubzoo.agents.policy import Crowd, MemoryPolicy, Policy
from pubzoo.agents.search.game_tree import GameTree
from pubzoo.agents.seat import start_game
from pubzoo.arena.clock import MOVE_SECONDS, check_move_seconds, clocks, untimed
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.records import Doubles
from pubzoo.envs.drivers.aec import TableEnv
from pubzoo.envs.variant import Variant
from pubzoo.evaluate.compare import RESULT_FORMAT
from pubzoo.evaluate.matches.referee import is_timed


def _ask_at_a_table(tree: GameTree, player: Player, ask: Callable[..., Any]) -> Doubles:
    """Bring a real table to each information set in turn, since the agent may read its Seat or remember."""
    env, policy = TableEnv(tree.variant), np.zeros(tree.masks.shape)
    env.start(tree.deals[0])
    try:
        agents: dict[str, Any] = {
            name: ask(player.name, player.take_seat, env, name, 0, loading=True) for name in env.possible_agents
        }
    except (Exception, SystemExit) as error:
        raise blame(player.name, error) from error
    if not all(hasattr(agent, "probabilities") for agent in agents.values()):
        raise BadInput(f"{player.name} has no probabilities method, which --exact needs; leave out --exact")
    for number, deal, actions in tree.examples():
        env.start(deal)
        for action in actions:
            env.step(action)
        agent = agents[env.agent_selection]
        try:
            ask(player.name, start_game, agent)
            output = ask(player.name, agent.probabilities, env.observe(env.agent_selection))
        except (Exception, SystemExit) as error:
            raise blame(player.name, error, env.record()) from error
        policy[number] = checked_probabilities(player.name, [output], tree.masks[number, None])[0]
    return policy


def _needs_a_table(player: Player) -> bool:
    return isinstance(player.source, MemoryPolicy) or not isinstance(player.source, Policy)


def tabulate(tree: GameTree, player: Player, ask: Callable[..., Any] = untimed) -> Doubles:
    """[information sets, actions]."""
    if _needs_a_table(player):
        return _ask_at_a_table(tree, player, ask)
    return ask(player.name, player.checked(tree.variant).probabilities, tree.observations, tree.masks, loading=True)


def exploit_exactly(variant: Variant, player: Player, move_seconds: float = MOVE_SECONDS) -> dict[str, Any]:
    """A plain policy plays alike whichever seat is first. Other agents know their seat, so each is tried."""
    if isinstance(player.source, Crowd):
        raise BadInput(f"{player.name} draws its habits afresh for each game, so it has no one policy to solve")
    gains, values, timed = [], [], {player.name: 0} if is_timed(player) else {}
    for first in range(variant.players if _needs_a_table(player) else 1):
        tree = GameTree(variant, first)
        with clocks(timed, check_move_seconds(move_seconds), 1) as (clock,), clock.running():
            policy = tabulate(tree, player, clock.ask)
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
