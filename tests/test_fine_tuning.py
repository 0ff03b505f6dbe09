"""Starting from a policy, the greedy form of any policy, and the plain preset."""

import numpy as np
import pytest

import pubzoo
from pubzoo.agents.loader import find_player
from pubzoo.agents.networks.mlp import Network
from pubzoo.agents.networks.policy_file import read_policy
from pubzoo.envs.variant import Variant
from pubzoo.train.config import TrainConfig, resolve
from tests.test_odd_networks import Plain
from tests.training import SMALL

GAME = "blind_mans_bluff"
TINY = {name: value for name, value in SMALL.items() if name != "hidden"} | {"steps": 500, "quiet": True}


def arrays_of(agent, **options):
    return find_player(agent, Variant(GAME, options)).source.arrays


def test_a_run_starts_from_a_shipped_policy_with_new_opponents_options_and_frozen_layers(tmp_path):
    settings = {"init": "pretrained", "opponents": ["expert"], "frozen_layers": 1, "hands": 2}
    run = pubzoo.learn(GAME, out=tmp_path / "run", **settings, **TINY)
    pubzoo.learn(GAME, resume=run, steps=1000, quiet=True)
    (header, after), before = read_policy(run), arrays_of("pretrained")
    assert header.met == ["crowd", "expert"] and header.options["hands"] == 2
    assert [(after[name] == before[name]).all() for name in ("weight0", "bias0", "weight1")] == [True, True, False]
    assert np.abs(after["weight1"] - before["weight1"]).max() < 0.05
    assert pubzoo.SelfPlayPPO.load(run, frozen_layers=0).policy.weight0.requires_grad
    assert resolve({}, run / "config.toml").init == "pretrained"


def test_a_wider_network_starts_by_playing_alike_and_its_config_says_so(tmp_path):
    tables, wider = (
        pubzoo.make_batch(GAME, 50, seed=0),
        [width + 7 for width in Network(arrays_of("pretrained")).hidden],
    )
    first = pubzoo.SelfPlayPPO("MlpPolicy", GAME, init="pretrained", hidden=wider).as_policy()
    outputs = [Network(arrays).outputs(tables.observations) for arrays in (first.arrays, arrays_of("pretrained"))]
    assert first.hidden == wider and np.allclose(*outputs, atol=1e-4)
    run = pubzoo.learn(GAME, out=tmp_path / "run", init="pretrained", hidden=wider, **TINY)
    assert read_policy(run)[1]["weight1"][:-7, -7:].any()
    assert (
        resolve({}, run / "config.toml").hidden == wider != resolve({"init": "pretrained"}, run / "config.toml").hidden
    )


def test_only_a_start_that_sits_on_a_panel_counts_as_met():
    met = {
        init: pubzoo.SelfPlayPPO("MlpPolicy", "bullshit", init=init).provenance.met
        for init in ("pretrained:2", "rival:1")
    }
    assert met["pretrained:2"] == {"crowd"} and "rival:1" in met["rival:1"]


def test_the_shipped_file_for_these_options_is_the_one_to_start_from():
    model = pubzoo.SelfPlayPPO("MlpPolicy", GAME, init="pretrained", fold_cost="matched")
    assert (model.as_policy().arrays["bias0"] == arrays_of("pretrained", fold_cost="matched")["bias0"]).all()
    assert pubzoo.SelfPlayPPO("MlpPolicy", GAME, init="rival:1").provenance.met == {"rival:1"}


@pytest.mark.parametrize("network", ["mlp", "gru", Plain])
def test_a_run_a_file_or_a_loaded_policy_is_a_start(network, tmp_path):
    first = pubzoo.learn(GAME, out=tmp_path / "first", network=network, hidden=[6], opponents=["casual"], **TINY)
    own = {"network": Plain} if network is Plain else {}
    for init in (first, str(first / "policy.safetensors"), pubzoo.load_run(first, **own)):
        model = pubzoo.SelfPlayPPO("MlpPolicy", GAME, init=init, **own)
        np.testing.assert_equal(model.as_policy().arrays, read_policy(first)[1])
        assert model.provenance.met == {"casual"}
    if own:
        with pytest.raises(pubzoo.BadInput, match="network=Class"):
            pubzoo.SelfPlayPPO("MlpPolicy", GAME, init=first)


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"init": "expert"}, "unknown policy to start from"),
        ({"init": "pretrained", "hidden": [5]}, "other layers"),
        ({"init": "pretrained", "max_bet": 2}, "max_bet=6, not 2"),
        ({"init": 3}, "trained policy"),
        ({"init": "pretrained", "frozen_layers": 3}, "leave one"),
    ],
)
def test_a_start_that_cannot_be_is_refused_with_the_cause(settings, cause):
    with pytest.raises(pubzoo.BadInput, match=cause):
        pubzoo.SelfPlayPPO("MlpPolicy", GAME, **settings)


@pytest.mark.parametrize("name", ["pretrained", "pretrained@any", "casual", "crowd"])
def test_any_policy_has_a_greedy_form(name):
    tables = pubzoo.make_batch(GAME, 200, seed=0)
    own, greedy = (
        pubzoo.load_policy(agent, tables).probabilities(tables.observations, tables.masks)
        for agent in (name, f"{name}@greedy")
    )
    assert (greedy.max(1) == 1).all() and (own[greedy == 1] == own.max(1)).all()
    assert pubzoo.compare(GAME, f"{name}@greedy", games=8).games == 8


@pytest.mark.parametrize("name", pubzoo.games())
def test_plain_ppo_has_none_of_the_recipes_additions(name):
    plain, bare = resolve({"env": name}, "plain"), TrainConfig(env=name, steps=1)
    additions = "opponents opponent_share league_share keep_share averaging temperature choose_form weight_decay"
    additions += " entropy_reward log_barrier margin_bonus imitation reward_scale value_lambda optimizer"
    assert all(getattr(plain, setting) == getattr(bare, setting) for setting in additions.split())
    assert (plain.optimizer, plain.steps) == ("adam", resolve({"env": name}).steps)
