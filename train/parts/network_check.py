"""A user's network is tried before the first step, on copies, for all that training will ask of it."""

from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from pubzoo.agents.networks.modules import cpu_copy, load_weights, memory_size, new_network, weights_of
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.drivers.batch import Batch, table_generators
from pubzoo.envs.variant import Variant
from pubzoo.train.distributed.resources import torch_seeded

ROWS, MOVES = 16, 5
NUDGE = 0.1  # of the weights, since a layer that starts at zero hides all before it
TOLERANCE = 1e-3


@dataclass(frozen=True)
class NetworkProperties:
    differs_in_train_mode: bool = False  # as with dropout or batch norm
    brings_weights: bool = False  # its first weights do not come from the seed, so it may have been trained before


def _outputs(net: nn.Module, observations: Tensor) -> Tensor:
    """The logits and values side by side; for a recurrent network, those of a second choice."""
    memory = [torch.zeros(len(observations), memory_size(net))] * bool(memory_size(net))
    for _ in range(1 + len(memory)):
        logits, values, *memory = net(observations.clone(), *memory)
    return torch.cat((logits, values[:, None]), 1)


def _alike(one: Tensor, other: Tensor) -> bool:
    return torch.allclose(one, other, TOLERANCE, TOLERANCE)


def _try(net: nn.Module, twin: nn.Module, observations: Tensor) -> NetworkProperties:
    pairs = list(zip(net.parameters(), twin.parameters(), strict=True))
    brings_weights = any(len(own.unique()) > 2 and torch.equal(own, other) for own, other in pairs)
    for own, _ in pairs:
        if own.requires_grad:
            if own.dtype != torch.float32:
                raise BadInput(f"its parameters are {own.dtype}, not float32")
            own.data += NUDGE * torch.randn_like(own) / max(own.shape[1:].numel(), 1) ** 0.5
    learning = _outputs(net, observations)
    if not learning.isfinite().all():
        raise BadInput("its outputs are not finite")
    if not learning.requires_grad:
        raise BadInput("its outputs depend on no parameter that can be trained")
    learning.sum().backward()
    load_weights(twin, weights_of(cpu_copy(net)), "it")
    with torch.no_grad():
        if not _alike(learning, _outputs(net, observations)):
            raise BadInput("in eval() mode it answers the same observations differently, which skews PPO's ratio")
        if not _alike(learning[: ROWS // 2], _outputs(net, observations[: ROWS // 2])):
            raise BadInput("its answer for one row depends on the other rows, which are other seats' secrets")
        if not _alike(learning, _outputs(twin, observations)):
            raise BadInput("a new one with the same state_dict plays differently; make its random tensors buffers")
        return NetworkProperties(not _alike(learning, _outputs(net.train(), observations)), brings_weights)


def check_network(network: Any, name: str, variant: Variant) -> NetworkProperties:
    if network is None:
        return NetworkProperties()
    tables = Batch(variant, table_generators(ROWS, 0, None), threads=1, auto_reset=True)
    for _ in range(MOVES):
        tables.step(tables.random_actions())
    with torch_seeded(0):
        try:
            net, twin = (cpu_copy(new_network(network, variant.features, variant.actions, ())) for _ in range(2))
            return _try(net, twin, torch.tensor(tables.observations))
        except Exception as error:
            cause = error if isinstance(error, BadInput) else f"{type(error).__name__}: {error}"
            raise BadInput(f"the network {name} cannot be trained: {cause}") from error


@torch.no_grad()
def refresh_statistics(net: nn.Module, observations: Tensor, memory: Tensor) -> None:
    """A network that learns in eval() mode gets one pass in train() mode an update, for batch norm's running means."""
    if len(observations) > 1:
        for module in net.train().modules():
            if (own := list(module.parameters())) and not any(parameter.requires_grad for parameter in own):
                module.eval()
        net(observations, *[memory] * bool(memory_size(net)))
        net.eval()
