"""Every training setting does something."""

import functools
import json

import numpy as np
import pytest
import torch

import pubzoo
from pubzoo.agents.provenance import digest
from pubzoo.train.config import TrainConfig
from pubzoo.train.runs.run_files import read_progress
from tests.training import SMALL, train

GAME = "red_or_black"
BASE = SMALL | {"opponents": ["crowd"], "opponent_share": 0.5, "optimizer": "adam", "keep_share": 1, "steps": 1500}
LEAGUE, GRU = {"league_share": 0.5, "snapshot_every": 1, "learning_rate": 0.05}, {"network": "gru"}
# Each setting's other value, and what it needs beside it.
LEARNING = {
    "options": ({"players": 3}, {}),
    "variants": ([{"players": 4}, {"players": 3}], {}),
    "player_counts": ([3, 4], {}),
    "seed": (1, {}),
    "steps": (2500, {}),
    "opponents": (["random"], {}),
    "opponent_share": (0.9, {}),
    "alike_share": (1, {"alike_share": 0}),
    "series": (2, GRU),
    "league_share": (0.5, {}),
    "league_size": (1, LEAGUE),
    "snapshot_every": (2, LEAGUE),
    "network": ("gru", {}),
    "init": ("pretrained", {"hidden": [64, 64]}),
    "frozen_layers": (1, {"init": "pretrained", "hidden": [64, 64]}),
    "hidden": ([8], {}),
    "critic": ("state", {}),
    "sequence_length": (2, GRU),
    "tables": (24, {}),
    "rollout": (6, {}),
    "minibatch": (32, {}),
    "epochs": (2, {}),
    "keep_share": (0.5, {}),
    "optimizer": ("soap", {}),
    "learning_rate": (0.01, {}),
    "weight_decay": (1, {}),
    "activity_penalty": (0.1, {}),
    "averaging": (0, {"averaging": 0.5}),
    "entropy": (0.5, {}),
    "entropy_reward": (0.5, {}),
    "log_barrier": (0.5, {}),
    "margin_bonus": (0.5, {}),
    "imitation": (1, {}),
    "teacher": ("casual", {"imitation": 1}),
    "teacher_noise": (0.5, {"imitation": 1}),
    "reward_scale": (3, {}),
    "gamma": (0.5, {}),
    "gae_lambda": (0.1, {}),
    "value_lambda": (0.1, {}),
    "clip_range": (0.001, {}),
    "kl_penalty": (5, {}),
    "value_weight": (7, {}),
    "max_grad_norm": (1e-4, {}),
    "normalize_advantage": (False, {}),
}
# These shape a run and not its weights, or need more than a number. Each has a test of its own.
OTHERS = """format env seconds algorithm temperature choose_form device workers threads checkpoint_seconds keep_policies
watch checks check_games final_games""".split()  # noqa: SIM905


def trained(**settings):
    return pubzoo.SelfPlayPPO("MlpPolicy", GAME, **BASE | settings).learn()


@functools.cache
def weights(settings_as_json):
    return digest(trained(**json.loads(settings_as_json)).as_policy().arrays)


def test_no_setting_is_left_out():
    assert sorted([*LEARNING, *OTHERS]) == sorted(TrainConfig.model_fields)


@pytest.mark.parametrize("name", LEARNING)
def test_a_setting_changes_what_is_learned(name):
    value, beside = LEARNING[name]
    assert weights(json.dumps(beside)) != weights(json.dumps(beside | {name: value}))


def test_the_league_keeps_its_latest_snapshots():
    model = trained(**LEAGUE, league_size=2)
    assert model.updates > 2 and len(model.league.snapshots) == 2
    np.testing.assert_array_equal(model.league.snapshots[-1]["bias0"], model.policy.bias0.detach())


def test_the_teachers_noise_is_that_share_of_uniform_play():
    model, tables = trained(imitation=1, teacher_noise=0.25, steps=1), pubzoo.make_batch(GAME, 8, seed=0)
    probs = model.league.teachers_probs(torch.tensor(tables.observations), torch.tensor(tables.masks), model.config)
    expert = pubzoo.load_policy("expert", tables).probabilities(tables.observations, tables.masks)
    np.testing.assert_allclose(probs, 0.75 * expert + 0.25 * tables.masks / tables.masks.sum(1, keepdims=True))


def test_the_watched_opponent_is_checked_so_often_and_threads_are_set_only_for_the_run(tmp_path, monkeypatch):
    seen, before = [], torch.get_num_threads()

    def play(variant, learner, opponent, games, seed):
        seen.append((opponent.name, games, torch.get_num_threads()))
        return pubzoo.compare(GAME, "random", games=2)

    monkeypatch.setattr("pubzoo.train.callbacks.monitor.play_match", play)
    run = train(tmp_path, watch="casual", checks=3, check_games=6, threads=before + 1)
    assert seen == [("casual", 6, before + 1)] * 4 and torch.get_num_threads() == before
    assert sum("eval/win_rate" in row for row in read_progress(run)) == 4  # one at the start, too
