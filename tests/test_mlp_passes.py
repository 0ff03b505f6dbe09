"""The compiled layers and the distribution over legal actions give what plain torch gives."""

import numpy as np
import pytest
import torch

from pubzoo.agents.networks.modules import Mlp
from pubzoo.train.parts.distribution import MaskedCategorical, list_legal
from pubzoo.train.parts.mlp_passes import MlpPasses

ACTIONS = 7


def network(features, hidden, rows):
    torch.manual_seed(0)
    net = Mlp(features, ACTIONS, hidden)
    parameters = list(net.parameters())
    for parameter in parameters:
        parameter.data += 0.1 * torch.randn_like(parameter)
    return net, parameters, torch.randn(rows, features) * (torch.rand(rows, features) < 0.5)


def loss_of(passes, observations):
    logits, values = passes(observations)
    activity = passes.activity(observations)
    weights = torch.linspace(0, 1, len(values))
    return (logits[:, :3].sin().sum(1) + values.square() + 0.1 * activity) @ weights


@pytest.mark.parametrize(
    ("features", "hidden", "rows"), [(5, [3], 1), (64, [64, 128], 64), (126, [70, 1, 130], 131), (287, [96, 64], 200)]
)
def test_answers_and_gradients_are_torchs(features, hidden, rows):
    net, parameters, observations = network(features, hidden, rows)
    compiled, plain = MlpPasses(net, compiled=True), MlpPasses(net, compiled=False)
    for _ in range(2):
        with torch.no_grad():
            for passes in (compiled, plain):
                torch.testing.assert_close(passes(observations), net(observations), atol=1e-4, rtol=1e-4)
        losses = [loss_of(passes, observations) for passes in (compiled, plain)]
        torch.testing.assert_close(*losses, atol=1e-3, rtol=1e-4)
        torch.testing.assert_close(*(torch.autograd.grad(loss, parameters) for loss in losses), atol=1e-2, rtol=1e-3)
        net.weight0.data *= 0.5  # which no counter of torch's notices


def test_gradients_of_gradients_and_of_the_observations():
    net, parameters, observations = network(20, [16, 16], 30)
    net.bias0.requires_grad_(False)
    learning, found = [parameter for parameter in parameters if parameter.requires_grad], []
    for compiled in (True, False):
        passes, asked = MlpPasses(net, compiled), observations.clone().requires_grad_()
        first = torch.autograd.grad(loss_of(passes, observations), learning, create_graph=True)
        second = torch.autograd.grad(sum(gradient.square().sum() for gradient in first), learning)
        found.append([*second, *torch.autograd.grad(loss_of(passes, asked), asked)])
    torch.testing.assert_close(*found, atol=1e-2, rtol=1e-3)


def test_observations_of_another_width_never_reach_compiled_code():
    net, _, observations = network(20, [16], 3)
    with pytest.raises(RuntimeError, match="shapes"):
        MlpPasses(net, compiled=True)(observations[:, :19])


def test_the_distribution_is_that_of_masked_logits():
    torch.manual_seed(0)
    masks, actions, logits = torch.rand(50, ACTIONS) < 0.4, torch.randint(ACTIONS, (50,)), torch.randn(50, ACTIONS)
    masks[torch.arange(50), actions], masks[0] = True, True
    ours = MaskedCategorical(logits, torch.from_numpy(list_legal(masks.numpy().astype(np.int8))))
    theirs = torch.distributions.Categorical(logits=logits.masked_fill(~masks, -1e9))
    torch.testing.assert_close(ours.log_prob(actions), theirs.log_prob(actions))
    torch.testing.assert_close(ours.entropy(), theirs.entropy())
    torch.testing.assert_close(ours.cross_entropy(theirs.probs), theirs.entropy())
    torch.testing.assert_close(ours.cross_entropy(), -(theirs.logits * masks).sum(1) / masks.sum(1))
