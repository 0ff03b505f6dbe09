"""Digests of what a release plays, through released names only, so that any release can write them.

python -m tests.released_play FILE
"""

import hashlib
import json
import sys
from collections import defaultdict
from pathlib import Path

import pubzoo
from pubzoo.envs.core.cards import CARD_NAMES
from tests.variants import option_sets

SEEDS = (0, 1, 2)
MOST_MOVES = 400
BASELINES = defaultdict(
    list,
    four_pints=["rulebook"],
    bullshit=["honest", "reckless", "paranoid"],
    blind_mans_bluff=["bluffer"],
)


def cases(name):
    """Every baseline with the default options, and random play with every other option set."""
    agents = ["random", "casual", "expert", *BASELINES[name], "pretrained"]
    yield from ({"options": {}, "agent": agent, "seed": seed} for agent in agents for seed in SEEDS)
    yield from ({"options": options, "agent": "random", "seed": 3} for options in option_sets(name))


def digests(name, options, agent, seed, moves=MOST_MOVES):
    env, seen = pubzoo.make(f"{name}-v0", tight_bounds=False, **options), defaultdict(hashlib.sha256)
    env.reset(seed=seed)
    seats = env.possible_agents
    agents = {seat: pubzoo.load_agent(agent, env, seat, seed) for seat in seats}
    seen["spaces"].update(repr((env.observation_space(seats[0]), env.action_space(seats[0]), env.state_space)).encode())
    for _ in range(moves):
        for seat in seats:
            seen["observations"].update(b"".join(array.tobytes() for array in env.observe(seat).values()))
        if not env.legal_moves():
            break
        action = agents[env.agent_selection].act(env.observe(env.agent_selection))
        seen["moves"].update(repr((env.agent_selection, env.legal_moves(), action)).encode())
        env.step(action)
        seen["rewards"].update(repr(env.rewards).encode())
        seen["states"].update(env.state().tobytes())
    seen["histories"].update(repr([env.history(seat) for seat in seats]).encode())
    seen["deals"].update(repr(env.dealt()[: len(CARD_NAMES)]).encode())
    return {kind: digest.hexdigest()[:10] for kind, digest in sorted(seen.items())}


if __name__ == "__main__":
    played = [
        {"name": name, **case, "digests": digests(name, **case)} for name in pubzoo.games() for case in cases(name)
    ]
    Path(sys.argv[1]).write_text("".join(json.dumps(game) + "\n" for game in played))
