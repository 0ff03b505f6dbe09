"""The real libraries, and the examples that the docs show."""

import copy
import functools
import importlib.util
import runpy
import shutil
import subprocess
import sys

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import SubprocVecEnv

import pubzoo
from tests.helpers import ROOT, python


@functools.cache
def has_private_network():
    return (
        bool(shutil.which("unshare"))
        and subprocess.run(["unshare", "-rn", "ip", "link"], capture_output=True).returncode == 0
    )


def on_loopback_only(*words):
    """Ray listens on every interface and probes outside addresses, so it gets a network that has only loopback."""
    pytest.importorskip("ray")
    if not has_private_network():
        pytest.skip("needs unshare and ip, to keep Ray on loopback")
    script = 'ip link set lo up && RAY_USAGE_STATS_ENABLED=0 "$@"'
    # Its own process namespace too, so that nothing it starts outlives it.
    command = [
        "unshare",
        "-rnpf",
        "--mount-proc",
        "--kill-child",
        "sh",
        "-c",
        script,
        "sh",
        sys.executable,
        *map(str, words),
    ]
    return subprocess.run(command, cwd=ROOT, capture_output=True, text=True, timeout=480)


@pytest.mark.slow
def test_a_two_node_ray_cluster(tmp_path):
    done = on_loopback_only("-m", "tests.ray_cluster", tmp_path)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.mark.slow
def test_rllib():
    pytest.importorskip("ray.rllib")
    done = on_loopback_only("examples/rllib_self_play.py")
    assert "steps 1000" in done.stdout, done.stderr


@pytest.mark.parametrize(
    ("example", "needs", "printed"),
    [
        ("aec_loop", "pubzoo", "player_0"),
        ("batched", "pubzoo", "games"),
        ("gymnasium_seat", "pubzoo", "reward"),
        pytest.param("stable_baselines", "pubzoo", "margin", marks=pytest.mark.slow),
        pytest.param("tianshou_self_play", "tianshou", "steps 1000", marks=pytest.mark.slow),
        pytest.param("torchrl_rollout", "torchrl", "done True", marks=pytest.mark.slow),
    ],
)
def test_example(example, needs, printed):
    if not importlib.util.find_spec(needs):  # to import it here too would take seconds
        pytest.skip(f"it needs {needs}")
    done = python(f"examples/{example}.py")
    assert printed in done.stdout, done.stderr


def test_the_single_file_ppo_learns():
    example = runpy.run_path(str(ROOT / "examples/single_file_ppo.py"))
    agents = (example["train"](example["Args"]("red_or_black", updates=n, tables=128, minibatch=256)) for n in (0, 8))
    untrained, trained = (pubzoo.compare("red_or_black", agent, "random", 400) for agent in agents)
    assert trained.margin_ci[0] > max(untrained.margin_ci[1], 0)


def test_the_example_bot():
    assert pubzoo.compare("four_pints", f"{ROOT}/examples/my_bots.py:Cautious", "random", 8).win_rate > 0.5


@pytest.mark.parametrize("name", pubzoo.games())
@pytest.mark.filterwarnings("ignore::UserWarning")
def test_gymnasiums_checks(name):
    check_env(gymnasium.make(f"pubzoo/{name}-v0", illegal="random"), skip_render_check=name != "kings")


def test_one_seat_gets_all_its_rewards_and_illegal_moves_are_refused():
    env = gymnasium.make("pubzoo/red_or_black-v0", opponents="pretrained", reward="score")
    for seed in range(20):
        _, info = env.reset(seed=seed)
        with pytest.raises(pubzoo.IllegalMove, match='illegal="random"'):
            env.step(info["action_mask"].argmin())
        total, ended = 0, False
        while not ended:
            _, reward, ended, _, info = env.step(env.action_masks().argmax())
            total += reward
        assert total == info["score"]


def test_the_vector_env_is_native_and_resets_on_the_next_step():
    envs = gymnasium.make_vec("pubzoo/bullshit-v0", num_envs=5, max_steps=30)
    observations, _ = envs.reset(seed=0)
    assert type(envs).__name__ == "SeatVectorEnv"
    ended, games = np.zeros(5, bool), 0
    for _ in range(60):
        observations, rewards, terminated, truncated, _ = envs.step(envs.action_masks().argmax(1))
        assert observations in envs.observation_space
        assert not (rewards[ended].any() or terminated[ended].any())
        assert (observations[terminated, 0] == 1).all()  # the clock has run out
        assert np.array_equal(terminated, truncated)
        ended, games = terminated, games + terminated.sum()
    assert games > 5


def test_stock_maskable_ppo_under_subprocesses():
    envs = SubprocVecEnv([lambda: gymnasium.make("pubzoo:pubzoo/pyramid-v0", opponents="casual")] * 2)
    model = MaskablePPO("MlpPolicy", envs, n_steps=64, n_epochs=1).learn(128)
    envs.close()
    assert pubzoo.tournament("pyramid", [pubzoo.sb3_agent(model), "random"], games=20).failures == []


def test_a_copy_of_the_gymnasium_env_goes_on_identically():
    env = gymnasium.make("pubzoo/red_or_black-v0")
    env.reset(seed=0)
    endings = []
    for game in (copy.deepcopy(env), env):
        ended = False
        while not ended:
            *_, ended, _, info = game.step(game.action_masks().argmax())
        endings.append((info["score"], info["win"]))
    assert endings[0] == endings[1]
