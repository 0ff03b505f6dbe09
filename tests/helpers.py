import os
import random
import subprocess
import sys
from pathlib import Path

import numpy as np

import pubzoo
from pubzoo.envs.core.cards import CARD_NAMES

ROOT = Path(__file__).parents[1]


def table(name, deck="", seed=0, **options):
    """A game in which player_0 is first, with these cards on top."""
    env = pubzoo.make(name, **options)
    env.reset(seed=seed, options={"first": 0, "deck": deck.split() if isinstance(deck, str) else deck})
    return env


def with_suits(ranks):
    """Cards for a string of ranks, each the lowest suit not yet used."""
    ranks = ranks.replace(" ", "")
    return [rank + "CDHS"[ranks[:n].count(rank)] for n, rank in enumerate(ranks)]


def dealing(*hands):
    """The ranks that give these hands when dealt one at a time."""
    return "".join(hand[n] for n in range(len(hands[0])) for hand in hands if n < len(hand))


def whole_deck(top):
    return top + [card for card in CARD_NAMES if card not in top]


def play(env, moves):
    for move in moves.split(", "):
        env.step(env.legal_moves()[move])
    return env


def moves(env):
    return set(env.legal_moves())


def mover(env):
    return int(env.agent_selection.removeprefix("player_"))


def drinks(env):
    return list(env.drinks().values())


def scores(env):
    return list(env.scores().values())


def is_over(env):
    return not env.legal_moves()


def play_randomly(env, decisions=10**9, seed=0):
    rng = random.Random(seed)
    for _ in range(decisions):
        if is_over(env):
            break
        env.step(rng.choice(list(env.legal_moves().values())))
    return env


def received(env, seat):
    """All that a seat gets at this moment, but its history."""
    observation = env.observe(seat)
    return {
        "observation": observation["observation"].tobytes(),
        "mask": observation["action_mask"].tobytes(),
        "text": env.text(seat),
        "mover": env.agent_selection,
        "scores": (env.scores(), env.drinks(), env.winners()),
        "info": env.infos[seat],
    }


def same_position(one, other):
    return np.array_equal(one.position.state, other.position.state)


def python(*words, cwd=ROOT, text=None, timeout=500, **environment):
    command = [sys.executable, *map(str, words)]
    environment = os.environ | {key: str(value) for key, value in environment.items()}
    return subprocess.run(
        command, cwd=cwd, input=text, env=environment, capture_output=True, text=True, timeout=timeout
    )
