"""Ordinary torch modules of many kinds train under the real recipes, and others are refused before the first step."""

import threading

import numpy as np
import pytest
import torch
from torch import nn

import pubzoo
from tests.training import SMALL

WIDTH = 16


class Plain(nn.Module):
    def __init__(self, features, actions):
        super().__init__()
        self.first, self.middle, self.heads = nn.Linear(features, WIDTH), self.make(), nn.Linear(WIDTH, actions + 1)

    def make(self):
        return nn.Tanh()

    def mix(self, hidden):
        return self.middle(hidden)

    def forward(self, observations):
        output = self.heads(self.mix(self.first(observations)))
        return output[:, :-1], output[:, -1]


def variety(make=Plain.make, mix=Plain.mix):
    return type("Net", (Plain,), {"make": make, "mix": mix})


def with_memory(kind):
    class Remembers(kind):
        memory_size = 2 * WIDTH

        def __init__(self, features, actions):
            super().__init__(features, actions)
            self.lstm = nn.LSTM(WIDTH, WIDTH)

        def forward(self, observations, memory):
            state = tuple(part[None].contiguous() for part in memory.chunk(2, 1))
            hidden, state = self.lstm(self.mix(self.first(observations))[None], state)
            output = self.heads(hidden[0])
            return output[:, :-1], output[:, -1], torch.cat(state, 2)[0]

    return Remembers


def attention(net):
    net.register_buffer("causal", nn.Transformer.generate_square_subsequent_mask(4))  # it holds -inf
    return nn.TransformerEncoderLayer(4, 2, 8, batch_first=True)


def keep(net, hidden):
    net.kept = {"activations": [hidden.relu()]}
    return net.kept["activations"][0]


def tied(net):
    one, other = nn.Linear(WIDTH, WIDTH), nn.Linear(WIDTH, WIDTH)
    other.weight = one.weight
    return nn.Sequential(one, nn.Tanh(), other)


class ChangesItsInput(Plain):
    def forward(self, observations):
        return super().forward(observations.sub_(0.5))


ORDINARY = {
    "attention": variety(attention, lambda net, hidden: net.middle(hidden.view(-1, 4, 4), net.causal).flatten(1)),
    "kept activation": variety(mix=keep),
    "dropout": variety(lambda net: nn.Dropout(0.5)),
    "functional dropout": variety(mix=lambda net, hidden: nn.functional.dropout(hidden, 0.5, net.training)),
    "batch norm": variety(lambda net: nn.BatchNorm1d(WIDTH)),
    "spectral norm": variety(lambda net: nn.utils.parametrizations.spectral_norm(nn.Linear(WIDTH, WIDTH))),
    "convolution": variety(lambda net: nn.Sequential(nn.Unflatten(1, (4, 4)), nn.Conv1d(4, 4, 1), nn.Flatten())),
    "lazy": variety(lambda net: nn.LazyLinear(WIDTH)),
    "tied": variety(tied),
    "frozen": variety(lambda net: nn.Linear(WIDTH, WIDTH).requires_grad_(False)),
    "in place": ChangesItsInput,
}


@pytest.mark.parametrize("remembers", [False, True])
@pytest.mark.parametrize("kind", ORDINARY)
def test_an_ordinary_module_trains_with_a_ratio_of_one_and_loads_again(kind, remembers, tmp_path):
    ratios = []

    class Watched(pubzoo.SelfPlayPPO):
        def losses(self, batch):
            losses, figures = super().losses(batch)
            ratios.append(figures["approx_kl"].item())
            return losses, figures

    network, game = (with_memory(ORDINARY[kind]), "bullshit") if remembers else (ORDINARY[kind], "four_pints")
    model = Watched(network, game, **SMALL | {"minibatch": 32})
    first = model.policy.first.weight.clone()
    model.learn(1500).save(tmp_path / "model.zip")
    assert not torch.equal(first, model.policy.first.weight)
    loaded = Watched.load(tmp_path / "model.zip", network=network, learning_rate=0)
    for name, array in pubzoo.load_run(tmp_path / "model.zip", network=network).arrays.items():
        np.testing.assert_array_equal(array, model.as_policy().arrays[name])
    ratios.clear()
    loaded.learn(1000)
    assert max(ratios) < 1e-6


def test_batch_norm_keeps_statistics_and_a_plain_network_learns_in_train_mode():
    assert pubzoo.SelfPlayPPO(ORDINARY["batch norm"], "red_or_black", **SMALL).learn(1).policy.middle.running_mean.any()
    modes = set()
    network = variety(mix=lambda net, hidden: modes.add((torch.is_grad_enabled(), net.training)) or hidden)
    model = pubzoo.SelfPlayPPO(network, "red_or_black", **SMALL)
    modes.clear()
    model.learn(1)
    assert modes == {(False, False), (True, True)}


def holding(**attributes):
    return lambda net: vars(net).update({name: make() for name, make in attributes.items()}) or nn.Tanh()


@pytest.mark.parametrize(
    ("network", "cause"),
    [
        (variety(mix=lambda net, hidden: hidden + torch.randn_like(hidden)), "same observations differently"),
        (variety(mix=lambda net, hidden: hidden - hidden.mean(0)), "other rows"),
        (variety(holding(shift=lambda: torch.randn(WIDTH)), lambda net, hidden: hidden + net.shift), "buffers"),
        (variety(mix=lambda net, hidden: hidden.exp().add_(1)), "inplace operation"),
        (variety(holding(lock=threading.Lock)), "lock"),
        (variety(lambda net: nn.PReLU().double(), lambda net, hidden: net.middle(hidden.double()).float()), "float64"),
    ],
)
def test_a_module_that_cannot_train_is_refused_with_the_cause(network, cause, tmp_path):
    with pytest.raises(pubzoo.BadInput, match=f"Net cannot be trained.*{cause}"):
        pubzoo.learn("red_or_black", out=tmp_path / "run", network=network, **SMALL)
    assert not (tmp_path / "run").exists()


@pytest.mark.parametrize("optimizer", ["adam", "soap"])
def test_a_layer_frozen_later_stays_fixed_until_it_is_thawed(optimizer, tmp_path):
    model = pubzoo.SelfPlayPPO("MlpPolicy", "red_or_black", optimizer=optimizer, **SMALL).learn(1000)
    layer, bias = model.policy.weight0.requires_grad_(False).clone(), model.policy.bias0.clone()
    model.learn(1000, reset_num_timesteps=False).save(tmp_path / "model")
    loaded = pubzoo.SelfPlayPPO.load(tmp_path / "model").learn(1000)
    assert torch.equal(loaded.policy.weight0, layer) and not torch.equal(loaded.policy.bias0, bias)
    assert (loaded.as_policy().arrays["weight0"] == layer.numpy()).all()
    loaded.policy.requires_grad_(True)
    assert not torch.equal(loaded.learn(1000).policy.weight0, layer)
