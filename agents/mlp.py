"""The default network, run with NumPy, so that playing it needs no torch."""

import math

import numpy as np

from pubzoo.agents.policy import Policy, checked_inputs
from pubzoo.envs.core.compiled import entry, kernel
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.records import Doubles, Floats, Longs, Mask
from pubzoo.envs.core.rng import weighted


@entry
def _add_and_rectify(layer: Floats, bias: Floats) -> None:
    """One pass, several times faster than NumPy's two."""
    for row in range(len(layer)):
        for unit in range(len(bias)):
            total = layer[row, unit] + bias[unit]
            layer[row, unit] = np.float32(0) if total < 0 else total


@kernel
def _softmax(logits: Floats, mask: Mask, probs: Doubles) -> None:
    highest, total = -math.inf, 0.0
    for action in range(len(mask)):
        highest = max(highest, logits[action] if mask[action] else -math.inf)
    for action in range(len(mask)):
        probs[action] = math.exp(logits[action] - highest) if mask[action] else 0.0
        total += probs[action]
    if not total > 0:
        raise BadInput("the network's output is not finite; in training, lower the learning_rate")
    share = 1 / total
    for action in range(len(mask)):
        probs[action] *= share


@entry
def _softmax_rows(logits: Floats, masks: Mask, probs: Doubles) -> None:
    for row in range(len(masks)):
        _softmax(logits[row], masks[row], probs[row])


def masked_softmax(logits: Floats, masks: Mask) -> Doubles:
    probs = np.empty(masks.shape)
    _softmax_rows(logits, masks, probs)
    return probs


@entry
def _sample_rows(logits: Floats, masks: Mask, rng: Longs, probs: Doubles, actions: Longs, logprobs: Floats) -> None:
    for row in range(len(masks)):
        _softmax(logits[row], masks[row], probs)
        actions[row] = weighted(rng, probs)
        logprobs[row] = math.log(probs[actions[row]])


def sample_actions(logits: Floats, masks: Mask, rng: Longs) -> tuple[Longs, Floats]:
    """A legal action for each row of `logits`, and its log-probability."""
    if logits.shape != masks.shape:
        raise BadInput(f"the network's logits must have shape {masks.shape}, not {logits.shape}")
    actions, logprobs = np.empty(len(masks), np.int64), np.empty(len(masks), np.float32)
    _sample_rows(logits, masks, rng, np.empty(masks.shape[1]), actions, logprobs)
    return actions, logprobs


class Network(Policy):
    """ReLU layers. The last gives a logit for each action, and then the value."""

    def __init__(self, arrays: dict[str, Floats]) -> None:
        self.arrays = arrays
        self._layers = [(arrays[f"weight{n}"].T.copy(), arrays[f"bias{n}"]) for n in range(len(arrays) // 2)]

    @property
    def hidden(self) -> list[int]:
        return [len(bias) for _, bias in self._layers[:-1]]

    def probabilities(self, observations: Floats, masks: Mask) -> Doubles:
        *hidden, (last_weight, last_bias) = self._layers
        layer, masks = checked_inputs(observations, masks, len(self._layers[0][0]), len(last_bias) - 1)
        for weight, bias in hidden:
            _add_and_rectify(layer := layer @ weight, bias)
        return masked_softmax(layer @ last_weight + last_bias, masks)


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
