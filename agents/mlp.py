"""The default network, compiled, so that playing it needs no torch."""

import math
from functools import cached_property
from typing import NamedTuple

import numpy as np

from pubzoo.agents.policy import Policy, checked_inputs
from pubzoo.envs.core.compiled import entry, kernel
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.records import Doubles, Floats, Ints, Longs, Mask
from pubzoo.envs.core.rng import weighted
from pubzoo.envs.core.vectors import least, show, vector

BLOCK = 64  # units whose sums fit in the processor's registers
TILE = 32  # rows that use a block's weights while those are in the cache
_BLOCKS = np.dtype([("units", np.float32, BLOCK)])
_CACHE_LINE = 64  # bytes


@entry
def _apply_layer(
    inputs: Floats, weights: Floats, biases: Floats, rectifies: bool, active: Ints, counts: Ints, outputs: np.ndarray
) -> None:
    """Most inputs are zero, so passing over them beats a matrix product. No row depends on the others."""
    for first in range(0, len(inputs), TILE):
        rows = min(TILE, len(inputs) - first)
        for row in range(rows):
            count = np.uint64(0)
            for index in range(weights.shape[1]):
                active[row, count] = index
                count += np.uint64(inputs[first + row, index] != 0)
            counts[row] = count
        for block in range(len(weights)):
            for row in range(rows):
                given, total = inputs[first + row], vector(biases[block], BLOCK)
                for index in active[row, : counts[row]]:
                    total = total + vector(weights[block, index], BLOCK) * given[index]
                show(total - least(total, total * 0) if rectifies else total, outputs[first + row, block]["units"])


class _Layer:
    """Its units are padded to whole blocks, and its weights are [blocks, inputs, BLOCK]."""

    def __init__(self, weight: Floats, bias: Floats) -> None:
        self.units, self.inputs = weight.shape
        padding = -self.units % BLOCK
        self.biases = np.pad(bias, (0, padding)).reshape(-1, BLOCK)
        blocks = np.pad(weight, ((0, padding), (0, 0))).reshape(-1, BLOCK, self.inputs).transpose(0, 2, 1)
        space = np.empty(blocks.nbytes + _CACHE_LINE, np.uint8)
        self.weights = np.ndarray(blocks.shape, np.float32, space, -space.ctypes.data % _CACHE_LINE)
        self.weights[:] = blocks

    def apply(self, inputs: Floats, rectifies: bool) -> Floats:
        outputs = np.empty((len(inputs), len(self.biases)), _BLOCKS)
        active, counts = np.empty((TILE, self.inputs), np.uint32), np.empty(TILE, np.uint32)
        _apply_layer(inputs, self.weights, self.biases, rectifies, active, counts, outputs)
        return outputs.view(np.float32)


@kernel
def _softmax(logits: Floats, mask: Mask, sharpness: float, probs: Doubles) -> None:
    highest, total = -math.inf, 0.0
    for action in range(len(mask)):
        highest = max(highest, logits[action] if mask[action] else -math.inf)
    for action in range(len(mask)):
        probs[action] = math.exp((logits[action] - highest) * sharpness) if mask[action] else 0.0
        total += probs[action]
    if not total > 0:
        raise BadInput("the network's output is not finite; in training, lower the learning_rate")
    share = 1 / total
    for action in range(len(mask)):
        probs[action] *= share


@entry
def _softmax_rows(logits: Floats, masks: Mask, sharpness: float, probs: Doubles) -> None:
    for row in range(len(masks)):
        _softmax(logits[row], masks[row], sharpness, probs[row])


def masked_softmax(logits: Floats, masks: Mask, temperature: float = 1) -> Doubles:
    probs = np.empty(masks.shape)
    _softmax_rows(logits, masks, 1 / (temperature or 1), probs)
    return probs if temperature else np.eye(masks.shape[1])[probs.argmax(1)]  # 0 is greedy


@entry
def _sample_rows(logits: Floats, masks: Mask, rng: Longs, probs: Doubles, actions: Longs, logprobs: Floats) -> None:
    for row in range(len(masks)):
        _softmax(logits[row], masks[row], 1.0, probs)
        actions[row] = weighted(rng, probs)
        logprobs[row] = math.log(probs[actions[row]])


def sample_actions(logits: Floats, masks: Mask, rng: Longs) -> tuple[Longs, Floats]:
    """A legal action for each row of `logits`, and its log-probability."""
    if logits.shape != masks.shape:
        raise BadInput(f"the network's logits must have shape {masks.shape}, not {logits.shape}")
    actions, logprobs = np.empty(len(masks), np.int64), np.empty(len(masks), np.float32)
    _sample_rows(logits, masks, rng, np.empty(masks.shape[1]), actions, logprobs)
    return actions, logprobs


class Compiled(NamedTuple):
    """A network as compiled code takes it, with room for its work. Layers write to the two halves in turn."""

    weights: tuple[Floats, ...]
    biases: tuple[Floats, ...]
    sharpness: float
    blocks: np.ndarray  # [2, rows, blocks]
    values: Floats  # the same memory, as [2, rows, units]
    active: Ints
    counts: Ints


@kernel
def answer(network: Compiled, observations: Floats, masks: Mask, probs: Doubles) -> None:
    """`Network.probabilities`, for compiled code."""
    values, last = observations, len(network.weights) - 1
    for depth in range(last + 1):
        weights, biases, outputs = network.weights[depth], network.biases[depth], network.blocks[depth % 2]
        _apply_layer(values, weights, biases, depth < last, network.active, network.counts, outputs)
        values = network.values[depth % 2][: len(observations)]
    for row in range(len(observations)):
        _softmax(values[row], masks[row], network.sharpness, probs[row])


class Layers:
    """ReLU layers, from arrays named weight0, bias0, weight1 and so on."""

    def __init__(self, arrays: dict[str, Floats]) -> None:
        self.arrays = arrays

    def __getstate__(self) -> dict[str, object]:
        """A copy lays out its own weights."""
        return {name: value for name, value in vars(self).items() if name != "_layers"}

    @cached_property
    def _layers(self) -> list[_Layer]:
        return [_Layer(self.arrays[f"weight{n}"], self.arrays[f"bias{n}"]) for n in range(len(self.arrays) // 2)]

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
        blocks = np.empty((2, rows, max(map(len, biases))), _BLOCKS)
        active = np.empty((TILE, max(layer.inputs for layer in self._layers)), np.uint32)
        room = blocks, blocks.view(np.float32), active, np.empty(TILE, np.uint32)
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
