"""The default network's forward and backward passes in training. On one CPU thread they use the compiled layers."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor

from pubzoo.agents.networks.layer import BLOCK, Layer, summed_products
from pubzoo.agents.networks.modules import Mlp, through_layers
from pubzoo.envs.core.compiled import entry
from pubzoo.envs.core.records import Floats
from pubzoo.envs.core.vectors import total, vector


@entry
def _add_units(units: Floats, sums: Floats) -> None:
    for row in range(len(units)):
        for first in range(0, units.shape[1], BLOCK):
            sums[row] += total(vector(units[row, first:], BLOCK))


@entry
def _back_through_relu(gradients: Floats, of_activity: Floats, units: Floats, summed: Floats) -> None:
    for row in range(len(gradients)):
        own, extra = gradients[row], of_activity[row]
        for unit in range(len(summed)):
            own[unit] = (own[unit] + extra) * np.float32(units[row, unit] > 0)
            summed[unit] += own[unit]


def _activations(layers: list[Layer], observations: Tensor, parameters: Sequence[Tensor]) -> list[Floats]:
    """Each layer's inputs, and then the outputs."""
    values, arrays = [observations.contiguous().numpy()], [parameter.numpy(force=True) for parameter in parameters]
    for layer, weight, bias in zip(layers, arrays[::2], arrays[1::2], strict=True):
        layer.load(weight, bias)
        values.append(layer.apply(values[-1], rectifies=layer is not layers[-1]))
    return values


def _gradients(inputs: list[Floats], weights: list[Floats], above: Floats, of_activity: Floats) -> list[Floats]:
    """Those of each weight and bias, from those of the outputs, which are zero for all but the legal actions."""
    found = [summed_products(above, above.shape[1], inputs[-1])[:, : weights[-1].shape[1]], above.sum(0)]
    for depth in reversed(range(len(weights) - 1)):
        units, count = weights[depth].shape
        above = Layer(weights[depth + 1].T, np.zeros(units, np.float32)).apply(above, rectifies=False)
        _back_through_relu(above, of_activity, inputs[depth + 1], of_bias := np.zeros(above.shape[1], np.float32))
        found[:0] = summed_products(inputs[depth], count, above)[:, :units].T, of_bias[:units]
    return found


def _in_torch(observations: Tensor, *parameters: Tensor) -> tuple[Tensor, Tensor]:
    """The outputs, and the sum of each row's hidden units."""
    *hidden, outputs = through_layers(observations, parameters)
    return outputs, torch.stack([units.sum(1) for units in hidden]).sum(0)


class _Compiled(torch.autograd.Function):
    """`_in_torch`, as one step of autograd."""

    @staticmethod
    def forward(context: Any, layers: list[Layer], observations: Tensor, *parameters: Tensor) -> tuple[Tensor, Tensor]:
        *context.inputs, outputs = _activations(layers, observations, parameters)
        context.save_for_backward(observations, *parameters)
        activity = np.zeros(len(outputs), np.float32)
        for units in context.inputs[1:]:
            _add_units(units, activity)
        return torch.from_numpy(outputs[:, : layers[-1].units]), torch.from_numpy(activity)

    @staticmethod
    def backward(context: Any, *above: Tensor) -> tuple[Tensor | None, ...]:  # type: ignore[override]
        observations, *parameters = context.saved_tensors
        if torch.is_grad_enabled():  # a gradient of the gradient is wanted, as in TRPO
            return None, None, *torch.func.vjp(_in_torch, observations, *parameters)[1](above)[1:]
        weights = [weight.numpy(force=True) for weight in parameters[::2]]
        found = _gradients(context.inputs, weights, *(gradient.contiguous().numpy() for gradient in above))
        return None, None, *map(torch.from_numpy, found)


class MlpPasses:
    """It answers as `net` does, and the same pass gives the `activity`."""

    def __init__(self, net: Mlp, compiled: bool) -> None:
        self._parameters = list(net.parameters())
        arrays = [parameter.numpy(force=True) for parameter in self._parameters] if compiled else []
        self._layers = [Layer(weight, bias) for weight, bias in zip(arrays[::2], arrays[1::2], strict=True)]
        self._latest: tuple[Tensor, Tensor] | None = None

    def _outputs(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        layers, parameters = self._layers, self._parameters
        fits = layers and (observations.dtype, observations.shape[1:]) == (torch.float32, (layers[0].inputs,))
        if not torch.is_grad_enabled():
            if not fits:
                return through_layers(observations, parameters)[-1], torch.empty(0)
            outputs = _activations(layers, observations.detach(), parameters)[-1]
            return torch.from_numpy(outputs[:, : layers[-1].units]), torch.empty(0)
        if fits and not observations.requires_grad:
            return _Compiled.apply(layers, observations, *parameters)
        return _in_torch(observations, *parameters)

    def __call__(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        outputs, activity = self._outputs(observations)
        logits, values = outputs.split_with_sizes([outputs.shape[1] - 1, 1], 1)
        self._latest = observations, activity
        return logits, values.squeeze(1)

    def activity(self, observations: Tensor) -> Tensor:
        """[rows]: the sum of the hidden units. Just after a call with these very observations, it needs no pass."""
        if not self._latest or self._latest[0] is not observations:
            self(observations)
        assert self._latest
        (_, activity), self._latest = self._latest, None
        return activity
