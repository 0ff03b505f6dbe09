"""The suite that every game gets by being registered."""

import copy
import hashlib
import importlib
import json
import os
import pickle
import random

import numpy as np
import pettingzoo
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pettingzoo.test import api_test, seed_test

import pubzoo
from pubzoo.envs.variant import Variant
from tests.helpers import ROOT, is_over, play_randomly, python, same_position, table
from tests.soak import audit, soak
from tests.variants import option_sets, player_counts, random_options

pytestmark = [
    pytest.mark.parametrize("name", pubzoo.games()),
    pytest.mark.filterwarnings("ignore::UserWarning"),
]


def test_pettingzoo_api_and_seeding(name):
    for options in option_sets(name):
        api_test(pubzoo.make(name, **options), num_cycles=40)
        seed_test(lambda options=options: pubzoo.make(name, **options), num_cycles=10)


def test_every_way_to_make_it_gives_the_same_game(name):
    module = importlib.import_module(f"pubzoo.envs.{name}")
    envs = [
        pubzoo.make(name),
        pettingzoo.make("aec", f"pubzoo/{name}-v0"),
        module.env(),
        pubzoo.make(f"{name}-v0"),
    ]
    for env in envs:
        env.reset(seed=3)
    assert all(same_position(envs[0], env) for env in envs)


def test_spaces_do_not_depend_on_the_players(name):
    envs = [pubzoo.make(name, players=players) for players in player_counts(name)]
    for env in envs:
        assert env.observation_space("player_1") == envs[0].observation_space("player_0")
        assert env.action_space("player_1") == envs[0].action_space("player_0")
        env.reset(seed=0)
        assert env.state_space.contains(env.state())


def test_cards_are_conserved_with_every_option(name):
    assert sum(soak(Variant(name, options), 16, 250, 0) for options in option_sets(name)) > 0


@settings(max_examples=12, deadline=None, derandomize=True, database=None)
@given(seed=st.integers(0, 2**32))
def test_any_options_play_to_a_whole_end(name, seed):
    env = table(name, seed=seed, **random_options(name, random.Random(seed)))
    play_randomly(env, seed=seed)
    assert all(env.terminations.values()) or env.position.table.steps == env.variant.options.max_steps
    assert env.winners()
    audit(env.variant, env.position.state[None])


def test_only_the_mover_has_a_mask(name):
    env = table(name)
    for step in range(150):
        for seat in env.agents:
            mask = env.observe(seat)["action_mask"]
            expected = sorted(env.legal_moves().values()) if seat == env.agent_selection else []
            assert mask.nonzero()[0].tolist() == expected
        assert is_over(env) == any(env.terminations.values())
        play_randomly(env, 1, step)


@pytest.mark.parametrize("reward", ["win", "margin", "score"])
@pytest.mark.parametrize("max_steps", [5000, 3])
def test_rewards_add_up_and_the_batch_agrees(name, reward, max_steps):
    for players in (player_counts(name)[0], player_counts(name)[-1]):
        options = {"players": players, "reward": reward, "max_steps": max_steps}
        env, batch = pubzoo.make(name, **options), pubzoo.make_batch(name, seeds=[players], **options)
        env.reset(seed=players)
        from_last, from_rewards, from_batch = np.zeros((3, players))
        for seat in env.agent_iter():
            observation, earned, terminated, truncated, _ = env.last()
            from_last[env.seat_number(seat)] += earned
            if terminated or truncated:
                env.step(None)
                continue
            assert np.array_equal(observation["observation"], batch.observations[0])
            assert np.array_equal(observation["action_mask"], batch.masks[0])
            assert env.seat_number(seat) == batch.seats[0]
            actions = batch.random_actions()
            env.step(actions[0])
            rewards, ended, cut = batch.step(actions)
            assert (ended[0], cut[0]) == (env.terminations[seat], env.truncations[seat])
            assert rewards[0].tolist() == list(env.rewards.values())
            from_rewards += list(env.rewards.values())
            from_batch += rewards[0]
        scores = np.array(list(env.scores().values()))
        shares = np.isin(env.possible_agents, env.winners()) / len(env.winners())
        margins = scores - (scores.sum() - scores) / (players - 1)
        expected = {"win": (players * shares - 1) / (players - 1), "margin": margins, "score": scores}[reward]
        assert np.allclose([from_last, from_rewards, from_batch], expected)
        assert np.array_equal(batch.final_scores[0], scores)
        assert np.array_equal(batch.final_wins[0], shares)


def test_copy_pickle_and_replay_go_on_identically(name):
    for options in option_sets(name)[-3:]:
        env = play_randomly(table(name, seed=5, **options), 4)
        env.history("player_0")
        twins = [
            copy.deepcopy(env),
            pickle.loads(pickle.dumps(env)),
            pubzoo.replay(json.loads(json.dumps(env.record()))),
        ]
        for game in (env, *twins):
            play_randomly(game, 200, seed=1)
        for twin in twins:
            assert same_position(env, twin)
            assert (twin.history("player_1"), twin.dealt()) == (env.history("player_1"), env.dealt())


def test_options_survive_a_seeded_reset(name):
    options = option_sets(name)[-1]
    used, fresh = play_randomly(table(name, **options), 30), pubzoo.make(name, **options)
    for env in (used, fresh):
        env.reset(seed=9)
    assert same_position(used, fresh)
    assert used.record() == fresh.record()


def test_a_stacked_deck_repeats_the_cards_dealt(name):
    env = table(name, seed=1)
    assert table(name, env.dealt(), seed=2).dealt() == env.dealt()


def test_an_illegal_action_changes_nothing(name):
    env = play_randomly(table(name), 2)
    before, record = copy.deepcopy(env), env.record()
    forbidden = np.flatnonzero(env.last()[0]["action_mask"] == 0)[:2]
    for action in (*forbidden, -1, 10**30, None, "no such move", 0.5):
        with pytest.raises(pubzoo.IllegalMove, match=next(iter(env.legal_moves()))):
            env.step(action)
    assert same_position(env, before)
    assert (env.record(), env.rewards) == (record, before.rewards)


def test_it_renders_at_every_player_count(name, capsys):
    for players in player_counts(name):
        env = play_randomly(table(name, players=players, render_mode="rgb_array"), 2 * players)
        picture = env.render()
        assert (picture.shape, picture.dtype) == ((720, 960, 3), np.uint8)
        assert picture.std() > 10
    assert "player_3" in table(name, render_mode="ansi").render()
    table(name, render_mode="human")
    assert "to move" in capsys.readouterr().out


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
    path = ROOT / "tests" / "golden" / f"{name}-v0.txt"
    if os.environ.get("PUBZOO_WRITE"):
        path.write_text(playthrough(name), "utf-8")
    assert playthrough(name) == path.read_text("utf-8")


def test_another_process_plays_the_same_game_without_the_compiler(name):
    code = """
import json, sys, pubzoo
env = pubzoo.replay(json.load(sys.stdin))
print(json.dumps([env.text("player_0"), env.state().tolist(), env.resample("player_0", 1).state().tolist()]))
"""
    env = play_randomly(table(name, seed=8), 300 if name == "bullshit" else 900)
    done = python("-W", "error::RuntimeWarning", "-c", code, text=json.dumps(env.record()), NUMBA_DISABLE_JIT=1)
    assert done.returncode == 0, done.stderr
    text, state, resampled = json.loads(done.stdout)
    assert text == env.text("player_0")
    assert np.allclose([state, resampled], [env.state(), env.resample("player_0", 1).state()], atol=1e-4)
