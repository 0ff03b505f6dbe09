"""The default network, compiled, so that playing it needs no torch."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pubzoo.agents.networks.layer import Layer, apply_layer, room_for_bits
from pubzoo.agents.policy import Policy, checked_inputs
from pubzoo.envs.core.compiled import entry, kernel
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.records import Doubles, Floats, Longs, Mask
from pubzoo.envs.core.rng import weighted


@kernel
def _weigh_legal(logits: Floats, mask: Mask, sharpness: float, legal: Longs, probs: Doubles) -> int:
    """List the legal actions, which are few, and their probabilities. Returns how many there are."""
    count, highest, total = 0, -math.inf, 0.0
    for action in range(len(mask)):
        legal[count] = action
        count += mask[action] != 0
    for place in range(count):
        highest = max(highest, logits[legal[place]])
    for place in range(count):
        probs[place] = math.exp((logits[legal[place]] - highest) * sharpness)
        total += probs[place]
    if not total > 0:
        raise BadInput("the network's output is not finite; in training, lower the learning_rate")
    share = 1 / total
    for place in range(count):
        probs[place] *= share
    return count


@entry
def _softmax_rows(logits: Floats, masks: Mask, sharpness: float, legal: Longs, listed: Doubles, probs: Doubles) -> None:
    for row in range(len(masks)):
        for action in range(masks.shape[1]):
            probs[row, action] = 0
        for place in range(_weigh_legal(logits[row], masks[row], sharpness, legal, listed)):
            probs[row, legal[place]] = listed[place]


def _lists(actions: int) -> tuple[Longs, Doubles]:
    """Room for one row's legal actions and their probabilities."""
    return np.empty(actions, np.int64), np.empty(actions)


def masked_softmax(logits: Floats, masks: Mask, temperature: float = 1) -> Doubles:
    probs = np.empty(masks.shape)
    _softmax_rows(logits, masks, 1 / (temperature or 1), *_lists(masks.shape[1]), probs)
    return probs if temperature else np.eye(masks.shape[1])[probs.argmax(1)]  # 0 is greedy


@entry
def _sample_rows(
    logits: Floats, masks: Mask, rng: Longs, legal: Longs, listed: Doubles, actions: Longs, logprobs: Floats
) -> None:
    for row in range(len(masks)):
        place = weighted(rng, listed[: _weigh_legal(logits[row], masks[row], 1.0, legal, listed)])
        actions[row], logprobs[row] = legal[place], math.log(listed[place])


def sample_actions(logits: Floats, masks: Mask, rng: Longs) -> tuple[Longs, Floats]:
    """A legal action for each row of `logits`, and its log-probability."""
    if logits.shape != masks.shape:
        raise BadInput(f"the network's logits must have shape {masks.shape}, not {logits.shape}")
    actions, logprobs = np.empty(len(masks), np.int64), np.empty(len(masks), np.float32)
    _sample_rows(logits, masks, rng, *_lists(masks.shape[1]), actions, logprobs)
    return actions, logprobs


class Compiled(NamedTuple):
    """A network as compiled code takes it, with room for its work. Layers write to the two halves in turn."""

    weights: tuple[Floats, ...]
    biases: tuple[Floats, ...]
    sharpness: float
    values: Floats  # [2, rows, units]
    active: Longs
    legal: Longs
    listed: Doubles


@kernel
def answer(network: Compiled, observations: Floats, masks: Mask, probs: Doubles) -> None:
    """`Network.probabilities`, for compiled code."""
    values, last = observations, len(network.weights) - 1
    for depth in range(last + 1):
        weights, biases, outputs = network.weights[depth], network.biases[depth], network.values[depth % 2]
        apply_layer(values, weights, biases, depth < last, network.active, outputs)
        values = outputs[: len(observations)]
    _softmax_rows(values, masks[: len(values)], network.sharpness, network.legal, network.listed, probs)


class Layers:
    """ReLU layers, from arrays named weight0, bias0, weight1 and so on."""

    def __init__(self, arrays: dict[str, Floats]) -> None:
        self.arrays = arrays

    def __getstate__(self) -> dict[str, object]:
        """A copy lays out its own weights."""
        return {name: value for name, value in vars(self).items() if name != "_layers"}

    @cached_property
    def _layers(self) -> list[Layer]:
        return [Layer(self.arrays[f"weight{n}"], self.arrays[f"bias{n}"]) for n in range(len(self.arrays) // 2)]

    @property
    def hidden(self) -> list[int]:
        return [layer.units for layer in self._layers[:-1]]

    def outputs(self, values: Floats) -> Floats:
        """The last layer's units, and then its padding. It trusts the shape of `values`."""
        for layer in self._layers:
            values = layer.apply(values, rectifies=layer is not self._layers[-1])
        return values


class Network(Layers, Policy):
    """The last layer gives a logit for each action, and then the value."""

    def __init__(self, arrays: dict[str, Floats], temperature: float = 1) -> None:
        super().__init__(arrays)
        self.temperature = temperature

    def probabilities(self, observations: Floats, masks: Mask) -> Doubles:
        observations, masks = checked_inputs(observations, masks, self._layers[0].inputs, self._layers[-1].units - 1)
        return masked_softmax(self.outputs(observations), masks, self.temperature)

    def compiled(self, rows: int) -> Compiled:
        """For at most so many rows, and a temperature above 0."""
        weights, biases = zip(*((layer.weights, layer.biases) for layer in self._layers), strict=True)
        values = np.empty((2, rows, max(bias.size for bias in biases)), np.float32)
        room = values, room_for_bits(max(layer.inputs for layer in self._layers)), *_lists(self._layers[-1].units - 1)
        return Compiled(weights, biases, 1 / self.temperature, *room)


def check_layers(arrays: dict[str, Floats], features: int, actions: int, name: object) -> None:
    misfit = BadInput(f"the layers of {name} do not lead from this game's features to its actions")
    width = features
    for depth in range(len(arrays) // 2):
        weight, bias = arrays.get(f"weight{depth}"), arrays.get(f"bias{depth}")
        if weight is None or bias is None or bias.ndim != 1 or weight.shape != (len(bias), width):
            raise misfit
        width = len(bias)
    if not arrays or width != actions + 1:
        raise misfit
    if not all(array.dtype == np.float32 and np.isfinite(array).all() for array in arrays.values()):
        raise BadInput(f"{name} holds weights that are not finite float32 numbers")
