"""An exported policy gives the same probabilities under onnxruntime."""

import json
import runpy

import numpy as np
import onnxruntime
import pytest
import torch
from torch import nn

import pubzoo
from pubzoo.agents.networks.modules import Gru, as_policy
from pubzoo.cli import exporting
from pubzoo.envs.variant import Variant
from tests.helpers import ROOT
from tests.training import SMALL

GAME = "four_pints"


def check_plays_alike(name, agent, file, **options):
    """Through whole games, with forced moves and finished tables, asking the file at every turn."""
    session = onnxruntime.InferenceSession(file)
    tables = pubzoo.make_batch(name, 8, seed=1, auto_reset=False, max_steps=150, **options)
    policy, rows, shapes = (
        pubzoo.load_policy(agent, tables),
        np.arange(8),
        {i.name: i.shape for i in session.get_inputs()},
    )
    memory = np.zeros((8, 4, shapes["memory"][1]), np.float32) if "memory" in shapes else None
    for _ in range(151):
        inputs = {"observations": tables.observations, "masks": tables.masks.astype(np.float32)}
        if memory is None:
            (probs,) = session.run(["probabilities"], inputs)
        else:
            inputs["memory"] = memory[rows, tables.seats]
            probs, memory[rows, tables.seats] = session.run(["probabilities", "next_memory"], inputs)
        assert np.abs(probs - policy.probabilities(tables.observations, tables.masks)).max() < 1e-3
        assert not probs[tables.masks == 0].any()
        tables.step(tables.random_actions())
    assert not tables.masks.any()
    return json.loads(session.get_modelmeta().custom_metadata_map["pubzoo"])


@pytest.mark.parametrize(("name", "agent"), [("bullshit", "pretrained"), (GAME, "pretrained@greedy")])
def test_a_shipped_policy_from_the_command_line(tmp_path, name, agent):
    exporting.export(agent, name, players=3, out=tmp_path / "policy.onnx")
    about = check_plays_alike(name, agent, tmp_path / "policy.onnx", players=3)
    assert (about["game"], about["options"]["players"]) == (f"{name}-v0", 3)
    assert str(ROOT).encode() not in (tmp_path / "policy.onnx").read_bytes()


def network(make):
    torch.manual_seed(0)
    variant = Variant(GAME, {})
    net = make(variant.features, variant.actions)
    for weights in net.parameters():
        nn.init.normal_(weights, std=0.2)
    return as_policy(net, variant, temperature=0.5)


@pytest.mark.parametrize("kind", ["gru", "own"])
def test_a_network_with_memory_and_a_users_own(tmp_path, kind):
    policy = network(Gru if kind == "gru" else runpy.run_path(str(ROOT / "examples/own_network.py"))["Residual"])
    check_plays_alike(GAME, policy, pubzoo.export(GAME, policy, tmp_path / "policy.onnx"))


class CountsRows(nn.Linear):
    def forward(self, observations):
        logits = super().forward(observations) + self.bias.expand(len(observations), -1)
        return logits, logits[:, 0]


class FixesRows(nn.Linear):
    def forward(self, observations):
        logits = super().forward(observations) * torch.tensor([1.0 for _ in range(len(observations))])[:, None]
        return logits, logits[:, 0]


def test_a_network_that_asks_for_the_length_of_its_batch(tmp_path):
    policy = network(CountsRows)
    check_plays_alike(GAME, policy, pubzoo.export(GAME, policy, tmp_path / "policy.onnx"))


def test_the_examples_clone_goes_on_to_onnx_and_to_ppo(tmp_path, capsys):
    clone = runpy.run_path(str(ROOT / "examples/clone_expert.py"))["main"](games=20, epochs=1)
    assert "it wins" in capsys.readouterr().out
    check_plays_alike(GAME, clone, pubzoo.export(GAME, clone, tmp_path / "clone.onnx"))
    settings = {key: value for key, value in SMALL.items() if key != "hidden"}
    run = pubzoo.learn(GAME, init=clone, out=tmp_path / "run", steps=500, workers=1, quiet=True, **settings)
    moved = np.abs(pubzoo.load_run(run).arrays["weight1"] - clone.weight1.detach().numpy())
    assert 0 < moved.mean() < 0.01


class Branches(nn.Linear):
    def forward(self, observations):
        logits = super().forward(observations)
        return (logits if logits.numpy().sum() > 0 else -logits), logits[:, 0]


@pytest.mark.parametrize(
    ("agent", "file", "message"),
    [
        (lambda: "expert", "policy.onnx", "expert is no network"),
        (lambda: "search", "policy.onnx", "search is no network"),
        (lambda: "pretrained", "policy.safetensors", r"ends in \.onnx"),
        (lambda: network(Branches), "policy.onnx", "cannot be written as ONNX"),
        (lambda: network(FixesRows), "policy.onnx", "do not loop over the rows"),
    ],
)
def test_what_cannot_be_exported_is_refused_in_one_line(tmp_path, capfd, agent, file, message):
    with pytest.raises(pubzoo.BadInput, match=message) as refusal:
        pubzoo.export(GAME, agent(), tmp_path / file)
    assert "\n" not in str(refusal.value) + capfd.readouterr().out
    assert not list(tmp_path.iterdir())
