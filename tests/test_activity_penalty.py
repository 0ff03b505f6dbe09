"""The setting that reaches inside the default network."""

import pytest

import pubzoo
from pubzoo.train.config import resolve
from tests.training import SMALL


def test_the_activity_penalty_idles_units():
    def firing(penalty):
        model = pubzoo.SelfPlayPPO("MlpPolicy", "red_or_black", activity_penalty=penalty, **SMALL).learn(30_000)
        observations = model.buffer.observations.flatten(0, 1)
        return (observations @ model.policy.weight0.T + model.policy.bias0 > 0).float().mean()

    assert firing(0.1) < 0.7 * firing(0)


def test_another_network_goes_without_unless_it_was_asked_for(tmp_path):
    assert resolve({"env": "four_pints", "network": "gru"}).activity_penalty == 0
    file = tmp_path / "mine.toml"
    file.write_text('network = "gru"\nactivity_penalty = 0.1')
    for given in (({"network": "gru", "activity_penalty": 0.1}, None), ({}, file)):
        with pytest.raises(pubzoo.BadInput, match="needs the network mlp"):
            resolve({"env": "four_pints"} | given[0], given[1])
