"""Our environments beside Gymnasium's and SB3's own, which say what each call should do."""

import contextlib
import copy
import pickle

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import data_equivalence
from gymnasium.vector import AutoresetMode
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays
from sb3_contrib import MaskablePPO, RecurrentPPO
from stable_baselines3 import DQN, PPO
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack, VecNormalize

import pubzoo
from pubzoo import BadInput

GAME = "red_or_black"
ID = f"pubzoo/{GAME}-v0"


def assert_same(ours, theirs):
    assert data_equivalence(ours, theirs, exact=True), (ours, theirs)


def native_and_sync(mode=AutoresetMode.NEXT_STEP, tables=3, **arguments):
    sync = gymnasium.make_vec(ID, tables, "sync", {"autoreset_mode": mode}, **arguments)
    return gymnasium.make_vec(ID, tables, autoreset_mode=mode, **arguments), sync


@pytest.mark.parametrize("mode", AutoresetMode)
def test_the_native_vector_env_plays_as_sync_does_with_a_list_of_seeds(mode):
    ours, sync = native_and_sync(mode, opponents=["casual", "random", "expert"], reward="score")
    assert ours.metadata == sync.metadata
    assert_same(ours.reset(seed=[7, 7, 3]), sync.reset(seed=[7, 7, 3]))
    games = 0
    for step in range(40):
        assert_same(ours.call("action_masks"), sync.call("action_masks"))
        assert ours.call("legal_moves") == sync.call("legal_moves")
        actions = ours.action_masks().argmax(1)
        mine, theirs = ours.step(actions), sync.step(actions)
        ended = mine[2]
        if mode != AutoresetMode.SAME_STEP:
            theirs[4]["action_mask"][ended] = 1  # so that a masked softmax stays finite
        assert_same(mine, theirs)
        games += ended.sum()
        mask = np.array([False, True, False]) if step == 1 else ended & (mode == AutoresetMode.DISABLED)
        if mask.any():
            seed = [None, 11, [1, None, 2]][games % 3]
            assert_same(*(envs.reset(seed=seed, options={"reset_mask": mask}) for envs in (ours, sync)))
    assert games > 6


@pytest.mark.parametrize("mode", ["ansi", "rgb_array"])
def test_frames_are_as_under_sync(mode):
    ours, sync = native_and_sync(tables=2, render_mode=mode)
    for envs in (ours, sync):
        envs.reset(seed=[0, 1])
    assert_same(ours.render(), sync.render())


def test_what_the_vector_env_cannot_do_is_refused_by_name():
    envs = gymnasium.make_vec(ID, 2, autoreset_mode="Disabled")
    envs.reset(seed=0)
    envs.set_attr("label", ["a", "b"])
    assert envs.get_attr("label") == ("a", "b")
    for name, call in {
        "opponents": lambda: envs.set_attr("opponents", "random"),
        "players": lambda: envs.reset(options={"players": 3}),
        "first": lambda: envs.reset(options={"first": 0}),
        "reset_mask": lambda: envs.reset(options={"reset_mask": [1, 0]}),
        "one a table": lambda: envs.reset(seed=[1, 2, 3]),
        "nothing": lambda: envs.call("nothing"),
        "max_episode_steps": lambda: gymnasium.make_vec(ID, 2, max_episode_steps=5),
        "autoreset_mode": lambda: gymnasium.make_vec(ID, 2, autoreset_mode="never"),
        "list of 3": lambda: gymnasium.make_vec(ID, 2, opponents=["expert"] * 2),
        "is finished": lambda: [envs.step(envs.action_masks().argmax(1)) for _ in range(99)],
    }.items():
        with pytest.raises(BadInput, match=name):
            call()


@pytest.mark.parametrize("name", [ID, "CartPole-v1"])
def test_the_single_env_is_seeded_as_gymnasiums_own_is(name):
    def three_starts(**seed):
        return [env.reset(**seed)[0].tolist(), env.reset()[0].tolist(), env.reset()[0].tolist()]

    env = gymnasium.make(name)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(0)
    seeded = three_starts(seed=5)
    assert (env.np_random_seed, three_starts(seed=5)) == (5, seeded)
    assert three_starts() != seeded
    env.np_random = np.random.default_rng(5)
    assert three_starts() == seeded


def test_a_list_of_opponents_sits_as_listed_at_one_table_and_in_every_order_at_many():
    sat = []

    def bot(label):
        class Bot:
            def __init__(self, seat):
                self.seat = seat
                sat.append((label, int(seat.name[-1])))

            def act(self, observation):
                return observation["action_mask"].argmax()

        return Bot

    gymnasium.make(ID, players=3, opponents=[bot("a"), bot("b")]).reset(seed=0)
    assert sat == [("a", 1), ("b", 2)]
    sat.clear()
    pubzoo.make_sb3(GAME, 6, [bot("a"), bot("b")], players=3).reset()
    assert len(set(zip(sat[::2], sat[1::2], strict=True))) == 6


class Broken:
    def __init__(self, seat):
        pass

    def act(self, observation):
        raise KeyError("no idea")


def test_after_an_opponents_failure_the_caller_is_not_shown_its_seat():
    env = gymnasium.make(ID, opponents=Broken)
    with pytest.raises(BadInput, match="no idea"):
        env.reset(seed=0), env.step(env.action_masks().argmax())
    with pytest.raises(BadInput, match="reset"):
        env.action_masks()


@pytest.mark.filterwarnings("ignore")
def test_an_opponents_failure_crosses_a_process():
    envs = gymnasium.make_vec(ID, 1, "async", opponents=Broken)
    with pytest.raises(BadInput, match=r"Broken failed.*no idea"), contextlib.closing(envs):
        envs.step(envs.reset(seed=0)[1]["action_mask"].argmax(1))


def test_tight_bounds_let_a_wrapper_rescale():
    env = gymnasium.make(ID)
    assert env.observation_space == pubzoo.make_sb3(GAME, 2).observation_space
    assert env.observation_space == gymnasium.make_vec(ID, 2).single_observation_space
    env = gymnasium.wrappers.RescaleObservation(env, np.float32(0), np.float32(1))
    seen = np.array([env.reset(seed=seed)[0] for seed in range(10)])
    assert (seen.min(), seen.max()) == (0, 1)


def test_make_sb3_plays_as_dummy_vec_env_does():
    ours = pubzoo.make_sb3(GAME, 1, "casual", render_mode="rgb_array")
    dummy = DummyVecEnv([lambda: Monitor(gymnasium.make(ID, opponents="casual", render_mode="rgb_array"))])
    assert ours.seed(3) == dummy.seed(3)
    assert_same(ours.reset(), dummy.reset())
    assert_same(ours.render(), dummy.render())
    games = 0
    for _ in range(30):
        assert_same(ours.reset_infos, dummy.reset_infos)
        for method in ("action_masks", "legal_moves"):
            assert_same(ours.env_method(method), dummy.env_method(method))
        actions = ours.action_masks().argmax(1)
        mine, theirs = ours.step(actions), dummy.step(actions)
        if mine[2][0]:
            games += 1
            episode, monitored = mine[3][0].pop("episode"), theirs[3][0].pop("episode")
            assert episode == pytest.approx(monitored | {"t": episode["t"]}, abs=1e-5)
        assert_same(mine, theirs)
    assert games > 2


def test_sb3s_attributes_are_by_table_and_the_rest_is_refused_by_name():
    env = pubzoo.make_sb3(GAME, 3)
    env.set_attr("label", "all")
    env.set_attr("label", "last", indices=2)
    assert env.get_attr("label") == ["all", "all", "last"]
    assert (env.has_attr("action_masks"), env.has_attr("nothing")) == (True, False)
    for name, call in {
        "first": lambda: env.set_options({"first": 0}),
        "reward": lambda: env.set_options([{}, {}, {"reward": "score"}]),
        "opponents": lambda: env.set_attr("opponents", "expert"),
        "'reset'": lambda: env.env_method("reset", indices=[0]),
        "rgb_array": env.get_images,
    }.items():
        with pytest.raises(BadInput, match=name):
            call()


ODD = st.one_of(
    arrays.arrays(arrays.scalar_dtypes(), st.sampled_from([(), (0,), (1,), (3,), (3, 1), (4,)])),
    st.recursive(st.none() | st.integers() | st.floats() | st.text(max_size=3), st.lists, max_leaves=4),
    st.lists(st.integers(-1, 12), min_size=3, max_size=3),
    st.dictionaries(st.integers(0, 2), st.integers(0, 2)),
)


@pytest.mark.parametrize("illegal", ["raise", "random"])
@settings(max_examples=120, derandomize=True, deadline=None, database=None)
@given(odd=ODD)
def test_odd_input_is_played_or_refused_and_changes_nothing(illegal, odd):
    single, vector = gymnasium.make(ID, illegal=illegal), gymnasium.make_vec(ID, 3, illegal=illegal)
    sb3 = pubzoo.make_sb3(GAME, 3, seed=0, illegal=illegal)
    single.reset(seed=0), vector.reset(seed=0), sb3.reset()
    for env, call in [
        *((env, lambda env: env.step(odd)) for env in (single, vector, sb3)),
        (vector, lambda env: env.reset(seed=odd)),
        (vector, lambda env: env.reset(options={"reset_mask": odd})),
    ]:
        before = env._seat.room.states.copy()
        try:
            call(env)
        except BadInput:
            assert np.array_equal(env._seat.room.states, before)


def positions():
    env = pubzoo.make_sb3(GAME, 16, seed=1)
    return env.reset(), env.action_masks().view(np.int8)


def test_sb3_agent_repeats_vec_normalize_in_copies_too_and_knows_when_it_is_missing(tmp_path):
    env = VecNormalize(pubzoo.make_sb3(GAME, 8, seed=0))
    model = MaskablePPO("MlpPolicy", env, n_steps=8, n_epochs=1, seed=0).learn(64)
    agent, (observations, masks) = pubzoo.sb3_agent(model), positions()
    copies = [copy.deepcopy(agent), pickle.loads(pickle.dumps(agent))]
    trained = model.policy.get_distribution(model.policy.obs_to_tensor(env.normalize_obs(observations))[0], masks != 0)
    for one in (agent, *copies):
        probs = one.probabilities(observations, masks)
        np.testing.assert_allclose(probs, trained.distribution.probs.detach(), atol=1e-6)
    model.learn(64).save(tmp_path / "model")
    with pytest.raises(BadInput, match="VecNormalize"):
        pubzoo.sb3_agent(MaskablePPO.load(tmp_path / "model"))
    loaded = pubzoo.sb3_agent(MaskablePPO.load(tmp_path / "model", env))
    assert_same(loaded.probabilities(observations, masks), agent.probabilities(observations, masks))


@pytest.mark.parametrize("algorithm", [PPO, lambda *arguments: DQN(*arguments, buffer_size=8)], ids=["PPO", "DQN"])
def test_a_model_without_masks_plays_only_legal_moves(algorithm):
    agent = pubzoo.sb3_agent(algorithm("MlpPolicy", pubzoo.make_sb3(GAME, 2, illegal="random")))
    observations, masks = positions()
    probs = copy.deepcopy(agent).probabilities(observations, masks)
    assert np.allclose(probs.sum(1), 1) and not probs[masks == 0].any()


def test_a_model_that_cannot_be_an_agent_is_told_why(tmp_path):
    env = pubzoo.make_sb3(GAME, 2)
    stacked = MaskablePPO("MlpPolicy", VecFrameStack(env, 3))
    stacked.save(tmp_path / "model")
    for cause, model in [
        ("VecFrameStack", stacked),
        ("stack of 3 frames", MaskablePPO.load(tmp_path / "model")),
        ("recurrent", RecurrentPPO("MlpLstmPolicy", env)),
        ("NormalizeObservation", PPO("MlpPolicy", gymnasium.wrappers.NormalizeObservation(gymnasium.make(ID)))),
        ("another game", PPO("MlpPolicy", "CartPole-v1")),
        ("Discrete", PPO("MlpPolicy", "Pendulum-v1")),
        ("not str", "model.zip"),
    ]:
        with pytest.raises(BadInput, match=cause):
            pubzoo.sb3_agent(model).probabilities(*positions())
