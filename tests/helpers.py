import os
import subprocess
import sys
from pathlib import Path

import pytest

import pubzoo
from pubzoo.agents.networks.shipped import shipped_files
from pubzoo.envs.core.cards import CARD_NAMES
from pubzoo.testing import play_randomly as play_randomly
from pubzoo.testing import received as received
from pubzoo.testing import same_position as same_position

ROOT = Path(__file__).parents[1]
needs_signals = pytest.mark.skipif(os.name != "posix", reason="it sends signals that Windows lacks")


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


def python(*words, cwd=ROOT, text=None, timeout=500, **environment):
    command = [sys.executable, *map(str, words)]
    environment = os.environ | {key: str(value) for key, value in environment.items()}
    return subprocess.run(
        command, cwd=cwd, input=text, env=environment, capture_output=True, text=True, timeout=timeout
    )


def shipped_policy(game):
    return shipped_files(game)["pretrained"][0]
