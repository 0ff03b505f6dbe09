"""The workers of one run, which add up their gradients through `torch.distributed`.

The main worker, rank 0, is the process that the user started, and it sends the others their work. It starts them
itself, unless `torchrun` has.
"""

import contextlib
import itertools
import os
import pickle
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from datetime import timedelta
from typing import Any

import numpy as np
import torch
import torch.distributed as dist

from pubzoo.envs.core.errors import BadInput
from pubzoo.processes import Died, Worker
from pubzoo.train.config import launcher_size
from pubzoo.workers.pool import WorkerLost
from pubzoo.workers.serialization import SentError, dumps

SILENCE = timedelta(seconds=15)  # after which a worker on another machine counts as lost
ARRIVAL = timedelta(minutes=5)  # for every machine to start
PATIENCE = timedelta(days=7)  # for a worker that is alive but busy, as in a slow callback
HEARTBEAT_SECONDS, GRACE_SECONDS, POLL_SECONDS = 1.0, 3.0, 0.01
HOW_TO_GO_ON = "go on from the last checkpoint with --resume"

_launches = itertools.count()


class WorkerGroup:
    """One worker's end of the group. `seconds` is its time in sums, waiting for the slowest included."""

    def __init__(self, backend: Any = None) -> None:
        self._backend, self.seconds = backend, 0.0
        self.rank: int = backend.rank() if backend else 0
        self.size: int = backend.size() if backend else 1
        self.is_main = self.rank == 0

    def all_reduce(self, tensor: torch.Tensor, patience: timedelta = PATIENCE) -> torch.Tensor:
        """Replace `tensor` with its sum over the workers."""
        if self.size > 1:
            started, options = time.perf_counter(), dist.AllreduceOptions()
            options.timeout = patience
            try:
                self._backend.allreduce([on_cpu := tensor.cpu()], options).wait()  # Gloo knows few devices
            except RuntimeError as error:
                raise WorkerLost("another worker died, or its machine cannot be reached") from error
            tensor.copy_(on_cpu)
            self.seconds += time.perf_counter() - started
        return tensor

    def sum_numbers(self, *numbers: Any) -> list[float]:
        """Each number's sum over the workers."""
        return self.all_reduce(torch.tensor([float(number) for number in numbers], dtype=torch.float64)).tolist()

    def standardize(self, values: np.ndarray, count: int) -> np.ndarray:
        """To mean 0 and variance 1 over all workers. Each has `count` values that matter, and zeros for the rest."""
        total, squares, number = self.sum_numbers(values.sum(), np.square(values).sum(), count)
        mean = total / number
        return (values - mean) / (max(squares / number - mean**2, 0) ** 0.5 + 1e-8)

    def broadcast_bytes(self, message: bytes = b"") -> bytes:
        """The one message that some worker gives."""
        room = bytearray(message.ljust(int(self.sum_numbers(len(message))[0]), b"\0"))
        self.all_reduce(torch.frombuffer(room, dtype=torch.uint8))
        return bytes(room)

    @torch.no_grad()
    def broadcast(self, content: Any, net: torch.nn.Module) -> Any:
        """Returns the main worker's `content`, and gives `net` the weights and frozen layers that it has there."""
        if self.size == 1:
            return content
        trains = [parameter.requires_grad for parameter in net.parameters()]
        content, trains = pickle.loads(self.broadcast_bytes(pickle.dumps((content, trains)) if self.is_main else b""))
        for parameter, own in zip(net.parameters(), trains, strict=True):
            parameter.requires_grad_(own)
        tensors = [tensor for tensor in net.state_dict().values() if tensor.dtype == torch.float32]
        vector = torch.cat([tensor.flatten() for tensor in tensors])
        parts = self.all_reduce(vector if self.is_main else vector.zero_()).split(
            [tensor.numel() for tensor in tensors]
        )
        for tensor, part in zip(tensors, parts, strict=True):
            tensor.copy_(part.view(tensor.shape))
        return content

    def close(self) -> None:
        self._backend = None  # which closes its connections


@contextlib.contextmanager
def _polite_threads() -> Iterator[None]:
    """Threads started here never cut in on a running one. Gloo's would then spin on a lock that the other holds."""
    with contextlib.ExitStack() as undo:
        with contextlib.suppress(AttributeError, OSError):  # only Linux has this, and a sandbox may refuse it
            if os.sched_getscheduler(0) == os.SCHED_OTHER:
                os.sched_setscheduler(0, os.SCHED_BATCH, os.sched_param(0))
                undo.callback(os.sched_setscheduler, 0, os.SCHED_OTHER, os.sched_param(0))
        yield


@_polite_threads()
def _on_loopback(store: Any, rank: int, size: int) -> WorkerGroup:
    options = dist.ProcessGroupGloo._Options()  # type: ignore[attr-defined]
    options._devices, options._timeout = [dist.ProcessGroupGloo.create_device("127.0.0.1")], SILENCE
    return WorkerGroup(dist.ProcessGroupGloo(store, rank, size, options))  # type: ignore[call-arg]


def _work_locally(request: bytes) -> bytes:
    """What a process started by the main worker does. It replies with its error, if any."""
    try:
        path, rank, size, packed = pickle.loads(request)
        work, store = pickle.loads(packed), dist.FileStore(path)
        store.set(f"ready {rank}", "")
        group = _on_loopback(store, rank, size)
        try:
            work(group)
        finally:
            group.close()
    except Exception as error:
        return dumps(SentError(error))
    return dumps(None)


def _first_failure(others: list[Future[bytes]]) -> BaseException | None:
    """A worker's death or own error, rather than the others' complaints about it."""
    for rank, other in enumerate(others, 1):
        if other.done():
            if isinstance(other.exception(), Died):
                return WorkerLost(f"worker {rank} died ({other.exception()})")
            if (error := pickle.loads(other.result())) and not isinstance(error, WorkerLost):
                return error
    return None


@contextlib.contextmanager
def _local_group(size: int, packed: bytes) -> Iterator[WorkerGroup]:
    with contextlib.ExitStack() as cleanup:
        path = f"{cleanup.enter_context(tempfile.TemporaryDirectory())}/store"
        workers = [Worker(_work_locally) for _ in range(1, size)]  # before any thread, so that they can be forks
        threads = cleanup.enter_context(ThreadPoolExecutor(size))
        others = []
        for rank, worker in enumerate(workers, 1):
            cleanup.callback(worker.stop)
            others.append(threads.submit(worker.ask, pickle.dumps((path, rank, size, packed))))
        store = dist.FileStore(path)
        while not store.check([f"ready {rank}" for rank in range(1, size)]):
            wait(others, POLL_SECONDS)
            if failure := _first_failure(others):
                raise failure
        try:
            group = _on_loopback(store, 0, size)
        except RuntimeError as error:
            raise _first_failure(others) or WorkerLost(f"the workers could not connect: {error}") from error
        cleanup.callback(group.close)
        try:
            yield group
        except WorkerLost as lost:
            group.close()
            wait(others, GRACE_SECONDS)
            raise _first_failure(others) or lost from None


def _heartbeat(group: WorkerGroup, leaving: threading.Event) -> None:
    """A machine that vanishes closes no connection, so the others would wait in a sum for ever."""
    try:
        while not group.all_reduce(torch.tensor([int(leaving.wait(HEARTBEAT_SECONDS))]), SILENCE).item():
            pass
    except WorkerLost as lost:
        if not leaving.wait(GRACE_SECONDS):
            print(f"pubzoo: {lost}; {HOW_TO_GO_ON}", file=sys.stderr, flush=True)
            os._exit(1)


@contextlib.contextmanager
def _launched_group() -> Iterator[WorkerGroup]:
    name = f"pubzoo {os.environ.get('TORCHELASTIC_RESTART_COUNT')} {next(_launches)}"
    try:
        store, rank, size = next(dist.rendezvous("env://", timeout=ARRIVAL))
        with _polite_threads():
            group, heartbeat = (
                WorkerGroup(dist.ProcessGroupGloo(dist.PrefixStore(f"{name} {use}", store), rank, size, ARRIVAL))
                for use in ("sums", "heartbeat")
            )
    except RuntimeError as error:
        raise WorkerLost(f"the workers could not connect: {error}") from error
    thread = threading.Thread(target=_heartbeat, args=(heartbeat, leaving := threading.Event()), daemon=True)
    thread.start()
    try:
        yield group
    finally:
        leaving.set()
        group.close()
        thread.join()


@contextlib.contextmanager
def start_group(size: int, work: Callable[[WorkerGroup], Any], asked_for: bool) -> Iterator[WorkerGroup]:
    """Have the other workers each run `work`, while the caller does its own share.

    Workers that nobody asked for are done without where they cannot start, as when the work holds an open file.
    """
    with contextlib.ExitStack() as cleanup:
        try:
            if size == 1:
                group = WorkerGroup()
            elif launcher_size():
                group = cleanup.enter_context(_launched_group())
                group.broadcast_bytes(dumps(work))
            else:
                group = cleanup.enter_context(_local_group(size, dumps(work)))
        except Exception as error:
            if isinstance(error, WorkerLost) and (asked_for or launcher_size()):
                raise
            if asked_for or launcher_size():
                raise BadInput(f"this run cannot start other workers ({error}); set workers=1") from error
            group = WorkerGroup()
        yield group


def work_for_main() -> Any:
    """Under `torchrun`: wait for rank 0's work, and return what it returns."""
    with _launched_group() as group:
        return pickle.loads(group.broadcast_bytes())(group)
