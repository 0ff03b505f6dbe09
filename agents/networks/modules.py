"""Networks as torch modules: the contract, the two built-in ones, and a module as a policy.

A network is `Net(features, actions)`, whose `forward(observations)` takes [rows, features] and returns
`logits` [rows, actions] and `values` [rows]. It never sees the mask.

A recurrent network also has `memory_size`. Its `forward(observations, memory)` takes and returns, third, a
`memory` [rows, memory_size]: one row for each seat, which is zero at that seat's first choice of a game.
"""

import contextlib
import copy
import itertools
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import threadpoolctl
import torch
from torch import Tensor, nn
from torch.overrides import TorchFunctionMode

from pubzoo.agents.networks.mlp import Network, masked_softmax
from pubzoo.agents.networks.policy_file import BUILT_IN_NETWORKS, GRU, MLP, Header
from pubzoo.agents.policy import MemoryPolicy, Policy, Turns, checked_inputs
from pubzoo.agents.user_bot import find_class, is_bot_name
from pubzoo.envs.core.errors import BadInput, unknown
from pubzoo.envs.core.records import Doubles, Floats, Mask
from pubzoo.envs.variant import Variant

RELU_GAIN = 2**0.5
OUTPUT_GAIN = 0.01  # so that play starts near uniform
WIDEST_LAYER = 4096


def through_layers(observations: Tensor, parameters: Sequence[Tensor]) -> list[Tensor]:
    """Each hidden layer's units, and then the outputs. `parameters` has each layer's weight and then its bias."""
    layers = [observations]
    for weight, bias in zip(parameters[:-2:2], parameters[1::2], strict=False):
        layers.append(nn.functional.linear(layers[-1], weight, bias).relu_())
    return [*layers[1:], nn.functional.linear(layers[-1], parameters[-2], parameters[-1])]


class Mlp(nn.Module):
    """The default network as a torch module, to train in a loop of your own: ReLU layers of the widths `hidden`.

    It takes observations [rows, features], and gives logits [rows, actions] and values [rows]. It is taken as it is
    wherever an agent is, by `export`, and as the `init` of a run.
    """

    def __init__(self, features: int, actions: int, hidden: Sequence[int] = (128, 128)) -> None:
        super().__init__()
        self._depth, self._features, self._actions = len(hidden), features, actions
        for depth, (inputs, outputs) in enumerate(itertools.pairwise([features, *hidden, actions + 1])):
            gain = RELU_GAIN if depth < len(hidden) else OUTPUT_GAIN
            weight = nn.init.orthogonal_(torch.empty(outputs, inputs), gain)
            self.register_parameter(f"weight{depth}", nn.Parameter(weight))
            self.register_parameter(f"bias{depth}", nn.Parameter(torch.zeros(outputs)))

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        names = [f"{kind}{depth}" for depth in range(self._depth + 1) for kind in ("weight", "bias")]
        outputs = through_layers(observations, [getattr(self, name) for name in names])[-1]
        logits, values = outputs.split([self._actions, 1], 1)
        return logits, values.squeeze(1)

    def as_policy(self, temperature: float = 1) -> Policy:
        """An agent with the weights as they are now. At a `temperature` of 0 it always plays its likeliest move."""
        if type(self).forward is not Mlp.forward:
            return TorchPolicy(cpu_copy(self), self._features, self._actions, temperature)
        return Network({name: array.astype(np.float32) for name, array in weights_of(self).items()}, temperature)


class Gru(nn.Module):
    """One ReLU layer feeds a GRU of half its width. The other layers see both."""

    def __init__(self, features: int, actions: int, hidden: Sequence[int] = (128, 128)) -> None:
        super().__init__()
        self.memory_size = max(hidden[0] // 2, 1)
        self.encoder = nn.Linear(features, hidden[0])
        nn.init.orthogonal_(self.encoder.weight, RELU_GAIN)
        nn.init.zeros_(self.encoder.bias)
        self.cell = nn.GRUCell(hidden[0], self.memory_size)
        self.head = Mlp(hidden[0] + self.memory_size, actions, hidden[1:])

    def forward(self, observations: Tensor, memory: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        seen = self.encoder(observations).relu_()
        memory = self.cell(seen, memory)
        return *self.head(torch.cat((seen, memory), 1)), memory


class Critic(Mlp):
    """A value network for training alone. It sees every seat's view, and so the cards that each one hides."""

    def __init__(self, features: int, players: int, hidden: Sequence[int]) -> None:
        super().__init__(features * players, 0, hidden)

    def forward(self, observations: Tensor, others_views: Tensor) -> Tensor:  # type: ignore[override]
        return super().forward(torch.cat((observations, others_views), 1))[1]


def memory_size(net: nn.Module) -> int:
    return getattr(net, "memory_size", 0)


def find_network(name: str) -> Any:
    """The class that "FILE.py:Class" names."""
    if not is_bot_name(name):
        raise unknown("network", name, [*BUILT_IN_NETWORKS, "FILE.py:Class"])
    return find_class(name, "network", lambda kind: issubclass(kind, nn.Module), "that is a torch module")


def new_network(network: Any, features: int, actions: int, hidden: Sequence[int]) -> nn.Module:
    """`network` is a built-in's name, "FILE.py:Class", or a class. A user's is tried against the contract."""
    if network in BUILT_IN_NETWORKS:
        return {MLP: Mlp, GRU: Gru}[network](features, actions, hidden)
    make = find_network(network) if isinstance(network, str) else network
    name = getattr(make, "class_name", None) or getattr(make, "__name__", type(make).__name__)
    if isinstance(make, nn.Module) or not callable(make):
        raise BadInput(f"network must be a name or a torch module's class, not an instance of {type(make).__name__}")
    rows = 3
    try:
        net = make(features, actions)
        memory = [torch.zeros(rows, memory_size(net))] * bool(memory_size(net))
        with torch.no_grad():
            shapes = [tuple(output.shape) for output in net.eval()(torch.zeros(rows, features), *memory)]
    except (Exception, SystemExit) as error:
        trial = f"{name}(features, actions) and its forward(observations)"
        raise BadInput(f"{trial} failed: {type(error).__name__}: {error}") from error
    if shapes != (wanted := [(rows, actions), (rows,), *(tuple(given.shape) for given in memory)]):
        outputs = "logits, values and memory" if memory else "logits and values"
        raise BadInput(f"for {rows} rows, {name} must return {outputs} of shapes {wanted}, not {shapes}")
    return net


@contextlib.contextmanager
def torch_threads(threads: int) -> Iterator[None]:
    """NumPy's idle threads would spin on the cores that torch needs."""
    before = torch.get_num_threads()
    with threadpoolctl.threadpool_limits(1, "blas"):
        torch.set_num_threads(threads)
        try:
            yield
        finally:
            torch.set_num_threads(before)


def weights_of(net: nn.Module) -> dict[str, np.ndarray]:
    return {name: tensor.cpu().numpy().copy() for name, tensor in net.state_dict().items()}


def load_weights(net: nn.Module, arrays: dict[str, np.ndarray], name: object) -> None:
    stored, wanted = ({key: tuple(value.shape) for key, value in own.items()} for own in (arrays, net.state_dict()))
    for key in sorted(stored.keys() | wanted.keys()):
        if stored.get(key) != wanted.get(key):
            shapes = f"{key} is {stored.get(key, 'missing')} there and {wanted.get(key, 'missing')} here"
            raise BadInput(f"{name} holds other layers than {type(net).__name__}: {shapes}")
    if any(np.isnan(array).any() for array in arrays.values()):
        raise BadInput(f"{name} holds weights that are NaN")
    net.load_state_dict({key: torch.tensor(array) for key, array in arrays.items()})


def widened(arrays: dict[str, np.ndarray], net: nn.Module) -> dict[str, np.ndarray]:
    """`arrays`, with the further units of an `Mlp` that is wider. No old unit listens to those, so it plays alike."""
    wide = weights_of(net)
    if type(net) is not Mlp or wide.keys() != arrays.keys():
        return arrays
    for name, old in arrays.items():
        if np.less(wide[name].shape, old.shape).any():
            return arrays
        wide[name][: len(old)] = 0
        wide[name][tuple(map(slice, old.shape))] = old
    return wide


def freeze_layers(net: nn.Module, count: int) -> None:
    """A layer is a matrix of weights and the parameters that follow it, in the order of `parameters()`."""
    parameters = list(net.parameters())
    firsts = [place for place, parameter in enumerate(parameters) if parameter.ndim > 1]
    if count and count >= len(firsts):
        raise BadInput(f"frozen_layers must leave one of the network's {len(firsts)} layers to train, not {count}")
    for parameter in parameters[: firsts[count]] if count else ():
        parameter.requires_grad_(False)


class _Detaching(TorchFunctionMode):
    """Torch refuses to copy a tensor that is part of a graph, such as an activation that a network has kept."""

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        if func is Tensor.__deepcopy__ and not args[0].is_leaf:
            return args[0].detach().clone()
        return func(*args, **(kwargs or {}))


def cpu_copy(net: nn.Module, arrays: dict[str, np.ndarray] | None = None) -> nn.Module:
    """A copy on the CPU, with these weights if any are given."""
    with _Detaching():
        twin = copy.deepcopy(net).cpu()
    twin.zero_grad()
    if arrays:
        load_weights(twin, arrays, "a snapshot")
    return twin


class TorchPolicy(Policy):
    """A frozen network on the CPU."""

    def __init__(self, net: nn.Module, features: int, actions: int, temperature: float = 1) -> None:
        self.net, self._sizes, self.temperature = net.eval(), (features, actions), temperature

    @property
    def arrays(self) -> dict[str, np.ndarray]:
        return weights_of(self.net)

    def _forward(self, observations: Floats, masks: Mask, *memory: Floats) -> tuple[Doubles, list[Tensor]]:
        observations, masks = checked_inputs(observations, masks, *self._sizes)
        with torch.inference_mode():
            logits, _, *remembered = self.net(*map(torch.tensor, (observations, *memory)))
        if logits.shape != masks.shape:
            raise BadInput(f"the network's logits must have shape {masks.shape}, not {tuple(logits.shape)}")
        return masked_softmax(logits.float().contiguous().numpy(), masks, self.temperature), remembered

    def probabilities(self, observations: Floats, masks: Mask) -> Doubles:
        return self._forward(observations, masks)[0]


class RecurrentPolicy(MemoryPolicy, TorchPolicy):
    def allocate(self, tables: int, players: int, rng: np.random.Generator) -> None:
        self._memory = np.zeros((tables, players, memory_size(self.net)), np.float32)

    def probabilities_at(self, observations: Floats, masks: Mask, turns: Turns) -> Doubles:
        memory = self._memory[turns.tables, turns.seats]
        memory[turns.starts] = 0
        probs, (remembered,) = self._forward(observations, masks, memory)
        self._memory[turns.tables, turns.seats] = remembered.numpy()
        return probs


def as_policy(net: nn.Module, variant: Variant, temperature: float = 1) -> TorchPolicy:
    return (RecurrentPolicy if memory_size(net) else TorchPolicy)(net, variant.features, variant.actions, temperature)


def stored_policy(header: Header, arrays: dict[str, Floats], variant: Variant, name: object, network: Any) -> Policy:
    if header.network == GRU:
        if not header.hidden or not all(0 < width <= WIDEST_LAYER for width in header.hidden):
            raise BadInput(f"{name} gives no sound widths for its layers")
        network = GRU
    elif network is None:
        raise BadInput(
            f"{name} holds the weights of the network {header.network}, whose code runs only if you name it: "
            "add --network FILE.py:Class, write NAME@FILE.py:Class, or call pubzoo.load_run(run, network=Class)"
        )
    with torch.random.fork_rng([]):  # the first weights must not move the caller's generator
        net = new_network(network, variant.features, variant.actions, header.hidden)
    load_weights(net, arrays, name)
    return as_policy(net, variant, header.temperature)
