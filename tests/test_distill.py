"""Kings' network that shares its weights between rivals, and the student that copies it."""

import numpy as np
import pytest
import tomli_w
import torch

import pubzoo
from pubzoo.agents.networks.policy_file import read_policy
from pubzoo.agents.networks.shipped import SHIPPED
from pubzoo.benchmarks import distill as script
from pubzoo.benchmarks.distillation.kings_network import KingsNetwork
from pubzoo.benchmarks.pages.markdown import ROOT
from pubzoo.envs.kings.state import AIM, WORD
from pubzoo.train.settings.config_file import read_config_file


@pytest.fixture(scope="module")
def tables():
    tables = pubzoo.make_batch("kings", 512, seed=0, variants=[{"players": size} for size in (2, 4, 10)])
    for _ in range(150):
        tables.step(tables.random_actions())
    return tables


def test_a_row_gets_the_same_answer_alone_and_only_seated_rivals_are_aimed_at(tables):
    network, observations = KingsNetwork(tables.observations.shape[1], tables.masks.shape[1]), tables.observations
    with torch.no_grad():
        logits, values = network(torch.tensor(observations))
        alone = [network(torch.tensor(observations[row : row + 1])) for row in range(6)]
    for together, apart in zip((logits, values), zip(*alone, strict=True), strict=True):
        assert torch.allclose(together[:6], torch.cat(apart), atol=1e-5)
    assert (logits[:3, AIM:WORD] != 0).sum(1).tolist() == [1, 3, 9]


def test_the_shipped_settings_make_a_student_that_chooses_as_its_teacher(tables, tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    settings = read_config_file(SHIPPED / "kings-v0.pretrained-3.toml")
    settings |= {"steps": 30_000, "tables": 64, "minibatch": 256, "averaging": 0, "checks": 1, "check_games": 2}
    settings |= {"entropy_reward": 0, "learning_rate": 0.02}  # so that it soon has opinions
    settings["student"] |= {"steps": 150_000, "hidden": [32]}
    (tmp_path / "small.toml").write_text(tomli_w.dumps(settings))
    script.main(tmp_path / "small.toml", tmp_path)

    header, _ = read_policy(tmp_path)
    assert (header.network, header.hidden, header.met) == ("mlp", [32], ["crowd"]) and header.decisions >= 180_000
    masks = tables.masks
    teacher, student = (
        pubzoo.load_run(*named).probabilities(tables.observations, masks)
        for named in ([tmp_path / "teacher", settings["network"]], [tmp_path])
    )
    apart, by_chance = (np.abs(own - teacher).sum() for own in (student, masks / masks.sum(1, keepdims=True)))
    assert apart < by_chance / 2
