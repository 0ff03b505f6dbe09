"""A trained policy, run with NumPy, and its file."""

import math
from pathlib import Path
from typing import Any

import numpy as np

from pubzoo.agents.policy import Policy
from pubzoo.agents.stored import load_arrays, save_arrays
from pubzoo.envs.core.compiled import entry
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.options import Options, Settings
from pubzoo.envs.core.records import Doubles, Floats, Mask
from pubzoo.envs.variant import Variant

POLICY_FORMAT = 1
POLICY_FILE = "policy.safetensors"


@entry
def _add_and_rectify(flow: Floats, bias: Floats) -> None:
    """One pass, several times faster than NumPy's two."""
    for row in range(len(flow)):
        for unit in range(len(bias)):
            total = flow[row, unit] + bias[unit]
            flow[row, unit] = np.float32(0) if total < 0 else total


@entry
def _softmax_rows(logits: Floats, masks: Mask, chances: Doubles) -> None:
    for row in range(len(masks)):
        highest, total = -math.inf, 0.0
        for action in range(masks.shape[1]):
            highest = max(highest, logits[row, action] if masks[row, action] else -math.inf)
        for action in range(masks.shape[1]):
            if masks[row, action]:
                chances[row, action] = math.exp(logits[row, action] - highest)
                total += chances[row, action]
        if not total > 0:
            raise BadInput("the network's output is not finite; in training, lower the learning_rate")
        share = 1 / total
        for action in range(masks.shape[1]):
            chances[row, action] *= share


def masked_softmax(logits: Floats, masks: Mask) -> Doubles:
    chances = np.zeros(masks.shape)
    _softmax_rows(logits, masks, chances)
    return chances


class _Header(Settings):
    format: int
    game: str
    options: dict[str, Any]
    layout: str
    command: str
    decisions: int


class Network(Policy):
    """ReLU layers. The last gives a logit for each action, and then the value."""

    def __init__(self, arrays: dict[str, Floats]) -> None:
        self.arrays = arrays
        self._layers = [(arrays[f"weight{n}"].T.copy(), arrays[f"bias{n}"]) for n in range(len(arrays) // 2)]

    @property
    def hidden(self) -> list[int]:
        return [len(bias) for _, bias in self._layers[:-1]]

    def probabilities(self, observations: Floats, masks: Mask) -> Doubles:
        flow = observations.astype(np.float32, copy=False)
        for weight, bias in self._layers[:-1]:
            _add_and_rectify(flow := flow @ weight, bias)
        weight, bias = self._layers[-1]
        return masked_softmax(flow @ weight + bias, masks)

    def save(self, path: Path, variant: Variant, command: str, decisions: int) -> None:
        header = _Header(
            format=POLICY_FORMAT,
            game=variant.game.id,
            options=variant.option_values(),
            layout=variant.layout,
            command=command,
            decisions=decisions,
        )
        save_arrays(path, header.model_dump(), self.arrays)


def read_policy(path: Path) -> tuple[_Header, dict[str, Floats]]:
    header, arrays = load_arrays(path, POLICY_FORMAT)
    return _Header.check(header, f"{path} is not a policy"), arrays


def load_network(path: Path, variant: Variant, name: object) -> Network:
    """The policy in a file, if it fits the variant. `name` stands for it in errors."""
    header, arrays = read_policy(path)
    if header.game != variant.game.id:
        raise BadInput(f"{name} was trained on {header.game}, not {variant.game.id}")
    options = variant.option_values()
    # Seats, rewards and the step limit change what is best, but not what the features mean.
    for option, trained in header.options.items():
        if option not in Options.model_fields and options.get(option) != trained:
            now = options.get(option)
            detail = f"other {option}" if isinstance(trained, dict) else f"{option}={trained!r}, not {now!r}"
            raise BadInput(f"{name} was trained with {detail}")
    if header.layout != variant.layout:
        raise BadInput(f"{name} was trained on observation layout {header.layout}, not {variant.layout}")
    check_layers(arrays, variant, name)
    return Network(arrays)


def check_layers(arrays: dict[str, Floats], variant: Variant, name: object) -> None:
    misfit = BadInput(f"the layers of {name} do not lead from this game's features to its actions")
    width = variant.features
    for depth in range(len(arrays) // 2):
        weight, bias = arrays.get(f"weight{depth}"), arrays.get(f"bias{depth}")
        if weight is None or bias is None or bias.ndim != 1 or weight.shape != (len(bias), width):
            raise misfit
        width = len(bias)
    if not arrays or width != variant.actions + 1:
        raise misfit
    if not all(array.dtype == np.float32 and np.isfinite(array).all() for array in arrays.values()):
        raise BadInput(f"{name} holds weights that are not finite float32 numbers")
