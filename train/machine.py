"""What a run takes from the machine: a device, threads, torch's generator and memory."""

import contextlib
import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import psutil
import threadpoolctl
import torch

from pubzoo.envs.core.errors import BadInput
from pubzoo.train.config import TrainConfig, launcher_size

FLOAT_BYTES = 4
BYTES_A_CHOICE = 100  # its action, seat, value, advantage and the like
COPIES_OF_A_WEIGHT = 6  # itself, its gradient, the optimizer's two, and those being saved
COPIES_OF_AN_ACTIVATION = 3
_CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")


def checked_device(name: str) -> torch.device:
    """SB3 would fall back to the CPU in silence."""
    available = torch.accelerator.current_accelerator(check_available=True)
    valid = ["cpu", "auto"]
    if available:
        valid += [available.type, *(f"{available.type}:{n}" for n in range(torch.accelerator.device_count()))]
    if name not in valid:
        raise BadInput(f"device {name!r} is not available; choose from: {', '.join(valid)}")
    return (available or torch.device("cpu")) if name == "auto" else torch.device(name)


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


@contextlib.contextmanager
def torch_seeded(seed: int) -> Iterator[None]:
    """For first weights and dropout. The caller's own generator is put back."""
    with torch.random.fork_rng([]):
        torch.manual_seed(seed % 2**63)
        yield


def free_memory() -> int:
    limits = [psutil.virtual_memory().available]
    if sys.platform == "linux":
        process = psutil.Process()
        if (address_space := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
            limits.append(address_space - process.memory_info().vms)
        with contextlib.suppress(OSError, ValueError):
            limits.append(int(_CONTAINER_LIMIT.read_text()) - process.memory_info().rss)
    return min(limits)


def check_memory(config: TrainConfig, parameters: Iterable[torch.Tensor], memory_size: int) -> None:
    """Refuse settings whose arrays plainly cannot fit."""
    variant, parameters = config.variant(), list(parameters)
    seats = max(config.player_counts or [variant.players])
    floats = variant.features * (seats if config.critic == "state" else 1) + memory_size
    choice = FLOAT_BYTES * (floats + seats) + variant.actions + BYTES_A_CHOICE
    table = (config.rollout + seats + 1) * choice + variant.game.state.dtype.itemsize
    rows = max(min(config.minibatch, config.tables * config.rollout), config.tables)
    activations = rows * (floats + sum(len(weight) for weight in parameters if weight.ndim > 1))
    copies = COPIES_OF_A_WEIGHT + (config.league_size if config.league_share else 1)
    weights = config.worker_count() * copies * sum(parameter.numel() for parameter in parameters)
    needed = config.tables * table + FLOAT_BYTES * (COPIES_OF_AN_ACTIVATION * activations + weights)
    needed //= max(launcher_size(), 1)
    if needed > (free := free_memory()):
        raise BadInput(
            f"these settings need about {needed / 1e9:.1f} GB of memory, and {free / 1e9:.1f} GB is free; "
            "lower tables, rollout, minibatch or hidden"
        )
