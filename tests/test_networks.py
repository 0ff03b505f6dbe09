"""A user's own network, memory, and the critic that sees hidden cards."""

import runpy

import numpy as np
import pytest
import torch

import pubzoo
from pubzoo.agents.networks.modules import as_policy
from pubzoo.train import job
from tests.helpers import ROOT, play_randomly, table
from tests.training import SMALL, weights

NETS = """
import torch
from torch import nn

class Net(nn.Module):
    def __init__(self, features, actions):
        super().__init__()
        self.body = nn.Sequential(nn.Linear(features, 8), nn.BatchNorm1d(8), nn.Dropout(0.1), nn.Tanh())
        self.logits, self.value, self.unused = nn.Linear(8, actions), nn.Linear(8, 1), nn.Linear(2, 2, bias=False)
        self.scale = nn.Parameter(torch.ones(()))

    def forward(self, observations):
        seen = self.body(observations)
        return self.scale * self.logits(seen), self.value(seen)[:, 0]

class Column(Net):
    def forward(self, observations):
        return self.logits(self.body(observations)), self.value(self.body(observations))
"""
GAME = "red_or_black"


def learn(out, game=GAME, **settings):
    return pubzoo.learn(game, out=out, quiet=True, **SMALL | {"steps": 2000} | settings)


@pytest.fixture
def nets(tmp_path):
    (tmp_path / "nets.py").write_text(NETS)
    return tmp_path / "nets.py"


@pytest.mark.parametrize("optimizer", ["adam", "soap"])
def test_a_users_network_trains_resumes_and_plays_only_when_named(optimizer, tmp_path):
    exec(NETS, own := {})
    run = learn(tmp_path / "run", network=own["Net"], optimizer=optimizer, league_share=0.3)
    assert weights(run) == weights(learn(tmp_path / "again", network=own["Net"], optimizer=optimizer, league_share=0.3))
    for attempt in (pubzoo.load_run, job.resume, lambda run: pubzoo.compare(GAME, run)):
        with pytest.raises(pubzoo.BadInput, match="network=Class"):
            attempt(run)
    before = weights(run)
    assert weights(pubzoo.learn(GAME, resume=run, network=own["Net"], steps=4000, quiet=True)) != before
    policy = pubzoo.load_run(run, network=own["Net"])
    assert pubzoo.compare(GAME, policy, games=8).games == 8
    assert learn(tmp_path / "against it", opponents=[policy]).exists()
    with pytest.raises(pubzoo.BadInput, match="trained on red_or_black"):
        pubzoo.compare("pyramid", policy)


def test_a_network_in_a_file_is_named_again_by_its_file(nets, tmp_path):
    run = learn(tmp_path / "run", network=f"{nets}:Net")
    assert pubzoo.compare(GAME, f"{run}@{nets}:Net", games=8).games == 8
    job.resume(run, {"network": f"{nets}:Net", "steps": 3000}, quiet=True)
    with pytest.raises(pubzoo.BadInput, match=r"must return logits and values of shapes"):
        learn(tmp_path / "wrong", network=f"{nets}:Column")
    assert not (tmp_path / "wrong").exists()


def test_a_policy_is_tried_under_other_options_only_on_request():
    with pytest.raises(pubzoo.BadInput, match="NAME@any"):
        pubzoo.compare("bullshit", "pretrained:1", games=4, play_on=True)
    assert pubzoo.compare("bullshit", "pretrained:1@any", games=4, play_on=True).games == 4


class Counter(torch.nn.Module):
    """Its memory counts its choices, and it prefers the action of that number."""

    memory_size = 1

    def __init__(self, features, actions):
        super().__init__()
        self.actions, self.value = actions, torch.nn.Linear(features, 1)

    def forward(self, observations, memory):
        return -100 * (torch.arange(self.actions) - memory).abs(), self.value(observations)[:, 0], memory + 1


@pytest.mark.parametrize("series", [1, 3])
def test_memory_is_kept_for_each_seat_and_cleared_for_each_series(series):
    model = pubzoo.SelfPlayPPO(
        Counter, "blind_mans_bluff", **SMALL | {"rollout": 99, "opponents": [], "series": series}
    )
    model.collect_rollouts(model._init_callback(None))
    buffer, counts = model.buffer, np.zeros((32, 4))
    for step in buffer.steps:
        movers = np.arange(32), buffer.seats[step]
        assert buffer.memories[step, :, 0].tolist() == counts[movers].tolist()
        counts[movers] += 1
        counts[buffer.dones[step] & (buffer.dones[: step + 1].sum(0) % series == 0)] = 0
    assert buffer.dones.sum(0).min() > series


def test_a_recurrent_policy_plays_alike_batched_and_at_a_seat():
    variant = table("ninety_nine").variant
    policy = as_policy(Counter(variant.features, variant.actions).requires_grad_(False), variant)

    class AtASeat:
        def __init__(self, seat):
            self.seat = seat

        def reset(self):
            self.choices = 0

        def act(self, observation):
            legal = np.flatnonzero(observation["action_mask"])
            self.choices += len(legal) > 1
            return int(min(legal, key=lambda action: abs(action - self.choices + 0.9)))

    policy.net.forward = lambda seen, memory: (Counter.forward(policy.net, seen, memory + 0.1)[0], None, memory + 1)
    batched, mixed, plain = (
        pubzoo.compare("ninety_nine", *pair, games=12).per_game["margin"].tolist()
        for pair in ((policy, policy), (AtASeat, policy), (AtASeat, AtASeat))
    )
    assert batched == mixed == plain


def test_an_agent_with_memory_catches_up_and_may_be_asked_twice(tmp_path):
    run, env = learn(tmp_path, "ninety_nine", network="gru"), table("ninety_nine")
    attentive = pubzoo.load_agent(run, env, "player_0")
    for _ in range(2):
        env.reset()
        for seed in range(30):
            if play_randomly(env, 1, seed).agent_selection == "player_0":
                late = pubzoo.load_agent(run, env, "player_0")
                first, again, caught_up = (a.probabilities(env.last()[0]) for a in (attentive, attentive, late))
                assert first.tolist() == again.tolist() == caught_up.tolist()


def test_the_critic_sees_the_hidden_card_and_the_policy_does_not(tmp_path):
    model = pubzoo.SelfPlayPPO("MlpPolicy", "blind_mans_bluff", critic="state", **SMALL | {"opponent_share": 0})
    room, views = model.tables.room, model.tables.others_views().reshape(32, 3, -1)
    for row in range(32):
        position = pubzoo.envs.episodes.position.Position(room.variant, room.states[row])
        wanted = [position.observe((position.mover + place) % 4) for place in (1, 2, 3)]
        np.testing.assert_array_equal(views[row], wanted)
    before = [parameter.clone() for parameter in model.critic.parameters()]
    model.learn(500).save(tmp_path / "model.zip")
    assert not any(map(torch.equal, before, model.critic.parameters()))
    assert model.as_policy().arrays["weight0"].shape[1] == model.variant.features


@pytest.mark.parametrize("example", ["own_network", "recurrent"])
def test_an_example_trains_and_plays(example, tmp_path, capsys):
    path = ROOT / "examples" / f"{example}.py"
    runpy.run_path(str(path))["main"](0.2, out=tmp_path, quiet=True, **SMALL)
    assert "% against rulebook" in capsys.readouterr().out and len(path.read_text().splitlines()) < 100
