"""Each -v0 game and released baseline plays as it did at a release."""

import json

import pytest

from tests.helpers import ROOT
from tests.released_play import digests

RELEASED = [json.loads(line) for line in (ROOT / "tests/stored/play-5e23631.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("name", sorted({game["name"] for game in RELEASED}))
def test_a_game_plays_as_it_was_released(name):
    for game in (game for game in RELEASED if game["name"] == name):
        assert digests(name, game["options"], game["agent"], game["seed"]) == game["digests"], game
