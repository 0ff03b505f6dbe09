"""Each -v0 game and released baseline plays as it did at a release."""

import importlib
import json

import pytest

from tests.helpers import ROOT
from tests.released_play import digests

RELEASED = [json.loads(line) for line in (ROOT / "tests/stored/play-5e23631.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("name", sorted({game["name"] for game in RELEASED}))
def test_a_game_plays_as_it_was_released(name):
    for game in (game for game in RELEASED if game["name"] == name):
        assert digests(name, game["options"], game["agent"], game["seed"]) == game["digests"], game


def test_every_released_module_still_imports():
    for name in (ROOT / "tests/stored/modules-5e23631.txt").read_text().split():
        assert importlib.import_module(name).__name__.startswith("pubzoo")
    from pubzoo.agents.bullshit.habits import honest
    from pubzoo.agents.sb3 import Sb3Policy

    assert honest in importlib.import_module("pubzoo.agents.baselines.bullshit").BASELINES
    assert isinstance(Sb3Policy, type)
