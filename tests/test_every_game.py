"""The suite that every version of every game gets by being registered. Its twin test is in test_hidden_information."""

import hashlib
import importlib
import json
import os

import numpy as np
import pettingzoo
import pytest

import pubzoo
from pubzoo.envs.core.records import Record
from pubzoo.envs.core.rng import WORDS
from pubzoo.envs.registry import game_ids, listing_of
from pubzoo.testing import play_randomly, same_position
from pubzoo.testing.checks import CHECKS
from tests.helpers import ROOT, python, table
from tests.variants import option_sets

pytestmark = pytest.mark.parametrize("name", game_ids())


@pytest.mark.parametrize("check", CHECKS)
def test_the_contract(name, check):
    check(name, option_sets(name))


def test_every_way_to_make_it_gives_the_same_game(name):
    listing = listing_of(name)
    envs = [pubzoo.make(name), pettingzoo.make("aec", f"pubzoo/{name}"), importlib.import_module(listing.rules).env()]
    envs += [pubzoo.make(listing.name)] * (listing.version == 0)
    for env in envs:
        env.reset(seed=3)
    assert all(same_position(envs[0], env) for env in envs)


def as_numbers(kind, records):
    """Every field but the derived ones as a flat array, with a set of bits spread out into noughts and ones."""
    for name, (element, field) in kind.declared.items():
        if field.derived:
            continue
        if issubclass(element, Record):
            yield from as_numbers(element, records[name])
        elif name in kind.bit_sets:
            yield np.unpackbits(np.array(records[name], "<i8").reshape(-1).view(np.uint8), bitorder="little")
        else:
            yield np.ravel(records[name])


def test_the_compiled_state_is_every_field_in_order(name):
    env = play_randomly(table(name), 40)
    numbers = np.concatenate(list(as_numbers(env.variant.game.state, env.position.record)), dtype=np.float32)
    assert np.array_equal(env.state(), numbers[WORDS:])


def playthrough(name):
    env, digest = table(name, seed=2024, max_steps=150), hashlib.sha256()
    opening = env.text("player_0")
    for step in range(150):
        digest.update(np.round(play_randomly(env, 1, step).last()[0]["observation"].astype(float), 3).tobytes())
    sections = [
        opening,
        "\n".join(env.history("player_0")),
        env.text("player_0"),
        f"Dealt: {' '.join(env.dealt())}",
    ]
    return "\n\n".join([*sections, f"Layout {env.variant.layout}, observations {digest.hexdigest()[:16]}\n"])


def test_the_golden_playthrough(name):
    """A difference means the game changed, and needs a new version. PUBZOO_WRITE=1 writes a new game's file."""
    path = ROOT / "tests" / "golden" / f"{name}.txt"
    if os.environ.get("PUBZOO_WRITE"):
        path.write_text(playthrough(name), "utf-8")
    assert playthrough(name) == path.read_text("utf-8")


def test_another_process_plays_the_same_game_without_the_compiler(name):
    code = """
import json, sys, pubzoo
env = pubzoo.replay(json.load(sys.stdin))
print(json.dumps([env.text("player_0"), env.state().tolist(), env.resample("player_0", 1).state().tolist()]))
"""
    env = play_randomly(table(name, seed=8), 300 if name.startswith("bullshit") else 900)
    done = python("-W", "error::RuntimeWarning", "-c", code, text=json.dumps(env.record()), NUMBA_DISABLE_JIT=1)
    assert done.returncode == 0, done.stderr
    text, state, resampled = json.loads(done.stdout)
    assert text == env.text("player_0")
    assert np.allclose([state, resampled], [env.state(), env.resample("player_0", 1).state()], atol=1e-4)
