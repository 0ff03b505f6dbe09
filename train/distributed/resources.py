"""What a run takes from the machine: a device, threads, torch's generator and memory."""

import contextlib
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path

import psutil
import torch
from numba.core import event

from pubzoo.envs.core.errors import BadInput, unknown
from pubzoo.train.config import TrainConfig, launcher_size
from pubzoo.workers.pool import count_workers

FLOAT_BYTES = 4
BYTES_A_CHOICE = 100  # its action, seat, value, advantage and the like
COPIES_OF_A_WEIGHT = 6  # itself, its gradient, the optimizer's two, and those being saved
COPIES_OF_AN_ACTIVATION = 3
WORKER_CAP = 4
FEWEST_TABLES_A_WORKER = 256
# By the controllers that /proc/self/cgroup names: version 2 names none.
_MEMORY_LIMITS = {"": ("/sys/fs/cgroup", "memory.max"), "memory": ("/sys/fs/cgroup/memory", "memory.limit_in_bytes")}


def find_device(name: str, rank: int = 0) -> torch.device:
    """A kind without a number, such as "cuda", gives each worker of a machine an accelerator of its own."""
    available = None if name == "cpu" else torch.accelerator.current_accelerator(check_available=True)
    if not available:
        if name not in ("cpu", "auto"):  # SB3 would fall back to the CPU in silence
            raise BadInput(f"device {name!r} is not available: torch finds no accelerator, so choose from: cpu, auto")
        return torch.device("cpu")
    devices = [f"{available.type}:{number}" for number in range(torch.accelerator.device_count())]
    if name in ("auto", available.type):
        name = devices[int(os.environ.get("LOCAL_RANK", rank) if launcher_size() else rank) % len(devices)]
    if name not in devices:
        raise unknown("device", name, ["cpu", "auto", available.type, *devices])
    return torch.device(name)


def worker_count(config: TrainConfig) -> int:
    """By default there is one for each core or accelerator, if each has enough tables to be worth starting."""
    devices = {find_device(config.device, rank) for rank in range(WORKER_CAP)}
    places = WORKER_CAP if devices == {torch.device("cpu")} else len(devices)
    by_default = min(places, count_workers(None) // config.threads, config.tables // FEWEST_TABLES_A_WORKER)
    workers = launcher_size() or config.workers or max(by_default, 1)
    if workers > config.tables:
        raise BadInput(f"{workers} workers need at least as many tables, not {config.tables}")
    return workers


@contextlib.contextmanager
def torch_seeded(seed: int) -> Iterator[None]:
    """For first weights, which are drawn on the CPU. The caller's own generator is put back."""
    with torch.random.fork_rng([], device_type="cpu"):
        torch.default_generator.manual_seed(seed % 2**63)
        yield


@contextlib.contextmanager
def stopwatch(start: float) -> Iterator[Callable[[], float]]:
    """It counts on from `start` seconds, and stands still while anything is being compiled."""
    with event.install_listener("numba:compiler_lock", event.TimingListener()) as compiling:
        began = time.perf_counter() - start
        yield lambda: time.perf_counter() - began - (compiling.duration if compiling.done else 0)


def _cgroup_limits() -> Iterator[int]:
    """The memory limits of this process's group and of those above it, as Slurm, systemd and Docker set them."""
    for line in Path("/proc/self/cgroup").read_text().splitlines():
        _, controllers, group = line.split(":", 2)
        for root, file in (_MEMORY_LIMITS[name] for name in controllers.split(",") if name in _MEMORY_LIMITS):
            for folder in (Path(group), *Path(group).parents):
                with contextlib.suppress(OSError, ValueError):  # no such group here, or no limit
                    yield int(Path(f"{root}{folder}", file).read_text())


def free_memory() -> int:
    limits = [psutil.virtual_memory().available]
    if sys.platform == "linux":
        process = psutil.Process()
        if (address_space := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
            limits.append(address_space - process.memory_info().vms)
        with contextlib.suppress(OSError):
            limits += [limit - process.memory_info().rss for limit in _cgroup_limits()]
    return min(limits)


def check_memory(config: TrainConfig, parameters: Iterable[torch.Tensor], memory_size: int) -> None:
    """Refuse settings whose arrays plainly cannot fit."""
    variant, parameters = config.variant(), list(parameters)
    seats = config.training_variant().players
    floats = variant.features * (seats if config.critic == "state" else 1) + memory_size
    choice = FLOAT_BYTES * (floats + seats) + variant.actions + BYTES_A_CHOICE
    table = (config.rollout + seats + 1) * choice + variant.game.state.dtype.itemsize
    rows = max(min(config.minibatch, config.tables * config.rollout), config.tables)
    activations = rows * (floats + sum(len(weight) for weight in parameters if weight.ndim > 1))
    copies = COPIES_OF_A_WEIGHT + (config.league_size if config.league_share else 1)
    weights = worker_count(config) * copies * sum(parameter.numel() for parameter in parameters)
    needed = config.tables * table + FLOAT_BYTES * (COPIES_OF_AN_ACTIVATION * activations + weights)
    needed //= max(launcher_size(), 1)
    if needed > (free := free_memory()):
        raise BadInput(
            f"these settings need about {needed / 1e9:.1f} GB of memory, and {free / 1e9:.1f} GB is free; "
            "lower tables, rollout, minibatch or hidden"
        )
