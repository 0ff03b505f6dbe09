"""Each -v0 game and released baseline plays as it did at a release."""

import json

import pytest

from tests.helpers import ROOT
from tests.released_play import digests


def stored(file):
    return [json.loads(line) for line in (ROOT / "tests/stored" / file).read_text().splitlines()]


def case(game):
    return game["name"], " ".join(game["options"]), game["options"].get("players"), game["agent"], game["seed"]


def played(game, **limit):
    agent = "pretrained:1" if game["agent"] == "pretrained" else game["agent"]
    return digests(game["name"], game["options"], agent, game["seed"], **limit)


RELEASED = stored("play-5e23631.jsonl")
# The games in which the release broke a rule, as it played them up to that move.
UNTIL_CORRECTED = stored("play-5e23631-until-corrected.jsonl")

SCORES = {"observations", "states"}
DRINKS = SCORES | {"histories"}
CHOICES = DRINKS | {"moves"}  # the policy sees who has drunk what
CORRECTED = {  # (game, option, players, agent, seed): the release's mistake, and all that its correction changes
    ("four_pints", "cards", None, "random", 3): ("spilling a beer of no points gained one", SCORES),
    ("kings", "", None, "random", 1): ("a 10 popped the can for double drinks", DRINKS),
    ("kings", "", None, "casual", 2): ("a Jack popped the can for double drinks", DRINKS),
    ("kings", "", None, "expert", 2): ("a 10 popped the can for double drinks", DRINKS),
    ("kings", "", None, "pretrained", 0): ("a King popped the can for double drinks", CHOICES),
    ("kings", "", None, "pretrained", 1): ("a 10 popped the can for double drinks", CHOICES | {"deals", "rewards"}),
    ("kings", "", None, "pretrained", 2): ("a 10 popped the can for double drinks", DRINKS),
    ("kings", "players", 2, "random", 3): ("a 10 popped the can for double drinks", DRINKS),
    ("kings", "players", 3, "random", 3): ("a Jack popped the can for double drinks", DRINKS),
    ("kings", "ring_of_fire", None, "random", 3): ("a King broke the ring for double drinks", DRINKS),
}


@pytest.mark.parametrize("name", sorted({game["name"] for game in RELEASED}))
def test_a_game_plays_as_it_was_released(name):
    for game in (game for game in RELEASED if game["name"] == name):
        mistake, corrected = CORRECTED.get(case(game), ("none", set()))
        changed = {kind for kind, _ in played(game).items() ^ game["digests"].items()}
        assert changed == corrected, (case(game), mistake)


def test_a_corrected_game_plays_as_it_was_released_until_the_mistake():
    assert {case(game) for game in UNTIL_CORRECTED} == set(CORRECTED)
    for game in UNTIL_CORRECTED:
        assert played(game, moves=game["moves"]) == game["digests"], case(game)
