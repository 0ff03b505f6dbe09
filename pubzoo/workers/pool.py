"""Running jobs on local processes or on a Ray cluster. Jobs and results travel by value: no disk is shared."""

import contextlib
import itertools
import logging
import math
import os
import pickle
import queue
import socket
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, Protocol

import threadpoolctl

from pubzoo.envs.core.errors import BadInput, check_range, missing_extra
from pubzoo.processes import Died, Worker
from pubzoo.workers.parcels import SentError, dumps

RETRIES = 3
MAX_WORKERS = 1024
CONNECT_SECONDS = 5
WATCH_SECONDS = 0.1
_QUOTA_FILES = {"/sys/fs/cgroup": ["cpu.max"], "/sys/fs/cgroup/cpu": ["cpu.cfs_quota_us", "cpu.cfs_period_us"]}
_IN_A_WORKER = "PUBZOO_IN_A_WORKER"

Job = Callable[[], Any]
Results = Generator[tuple[int, Any], None, None]  # each job's number and result


class Watcher(Protocol):
    """Has a say about the local worker of one job."""

    def is_stuck(self) -> bool:
        """Asked often while the job runs. True kills its worker."""

    def note_death(self, how: str) -> bool:
        """True if the cause is known and will be avoided, so that the next try is not counted."""


class WorkerLost(BadInput):
    """Every worker that took the job died."""


class _NotSent(BadInput):
    """The job holds something that cannot leave its process, such as a lock or an open file."""


def _describe(error: BaseException) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).split()):.300}"


def _run(job: Job) -> Any:
    """On one thread, so that a result does not depend on where it ran. A BadInput is a result like any other."""
    with threadpoolctl.threadpool_limits(1):
        try:
            return job()
        except BadInput as error:
            return error


def _pack(job: Job) -> bytes:
    try:
        return dumps(job)
    except Exception as error:
        raise _NotSent(f"it cannot be sent to a worker: {_describe(error)}") from error


def _run_packed(packed: bytes) -> bytes:
    """What a worker does. The reply is whether the job raised, and its result or error."""
    os.environ[_IN_A_WORKER] = "1"
    try:
        try:
            job = pickle.loads(packed)
        except Exception as error:
            raise _NotSent(f"a worker cannot load it: {_describe(error)}") from error
        result = _run(job)
        return dumps((False, SentError(result) if isinstance(result, BadInput) else result))
    except BaseException as error:
        return dumps((True, SentError(error)))


def _unpack(reply: bytes) -> Any:
    raised, result = pickle.loads(reply)
    if raised:
        raise result
    return result


def _run_locally(jobs: Sequence[Job], count: int, watchers: Sequence[Watcher], on_wait: Callable[[], None]) -> Results:
    idle, finished = queue.SimpleQueue[Worker](), queue.SimpleQueue[Future[Any]]()
    busy: dict[Worker, Watcher | None] = {}

    def attempt(job: Job, watcher: Watcher | None) -> Any:
        worker, deaths = idle.get(), 0
        busy[worker] = watcher
        try:
            while True:
                try:
                    return _unpack(worker.ask(_pack(job)))
                except Died as death:
                    deaths += worker.stopped or not (watcher and watcher.note_death(str(death)))
                    if deaths > RETRIES:
                        return WorkerLost(f"its worker died {deaths} times ({death})")
        finally:
            del busy[worker]
            idle.put(worker)

    with contextlib.ExitStack() as cleanup:
        threads = cleanup.enter_context(ThreadPoolExecutor(count))
        for _ in range(count):
            idle.put(worker := Worker(_run_packed))
            cleanup.callback(worker.stop)
        cleanup.callback(threads.shutdown, wait=False, cancel_futures=True)
        numbers = {threads.submit(attempt, *pair): n for n, pair in enumerate(itertools.zip_longest(jobs, watchers))}
        for future in numbers:
            future.add_done_callback(finished.put)
        while numbers:
            for worker, watcher in list(busy.items()):
                if watcher and watcher.is_stuck():
                    worker.kill()
            try:
                number = numbers.pop(future := finished.get(timeout=WATCH_SECONDS))
            except queue.Empty:
                on_wait()
                continue
            yield number, _run(jobs[number]) if isinstance(future.exception(), _NotSent) else future.result()


def _join_ray(address: str) -> Any:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    try:
        import ray
    except ModuleNotFoundError:
        raise missing_extra("--ray-address", "ray") from None
    if address != "auto":  # Ray itself would go on trying for minutes
        host, _, port = address.removeprefix("ray://").rpartition(":")
        try:
            socket.create_connection((host.strip("[]"), int(port)), CONNECT_SECONDS).close()
        except (OSError, ValueError, OverflowError) as error:
            raise BadInput(f"no Ray cluster answers at {address!r}, which should be HOST:PORT ({error})") from None
    try:
        ray.init(address, log_to_driver=False, logging_level=logging.ERROR)
    except (OSError, RuntimeError, ValueError, ray.exceptions.RayError) as error:  # RuntimeError: another version
        raise BadInput(f"cannot join the Ray cluster at {address}: {_describe(error)}") from error
    return ray


def _run_on_ray(jobs: Sequence[Job], address: str, gpus: int) -> Results:
    ray = _join_ray(address)
    try:
        remote, numbers = ray.remote(num_cpus=1, num_gpus=gpus, max_retries=RETRIES)(_run_packed), {}
        for number, job in enumerate(jobs):
            try:
                numbers[remote.remote(_pack(job))] = number
            except _NotSent as error:
                yield number, error
        while numbers:
            (finished,), _ = ray.wait(list(numbers))
            try:
                result = _unpack(ray.get(finished))
            except _NotSent as error:
                result = error
            except ray.exceptions.RayTaskError as error:  # a job's own errors come as replies
                result = BadInput(f"a worker cannot run pubzoo; is this version there? {_describe(error.cause)}")
            except ray.exceptions.RayError as error:
                result = WorkerLost(f"its worker died ({_describe(error)})")
            yield numbers.pop(finished), result
    except ray.exceptions.RayError as error:
        raise BadInput(f"lost the Ray cluster at {address}: {_describe(error)}") from error
    finally:
        ray.shutdown()


def usable_cores() -> int:
    """This job's share of the machine. loky reads the affinity and the root cgroup, but not a job's own cgroup."""
    import loky  # few calls need it

    cores = loky.cpu_count()
    with contextlib.suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            own = Path(line.split(":", 2)[2].lstrip("/"))
            for group in (own, *own.parents):
                for folder, files in _QUOTA_FILES.items():
                    with contextlib.suppress(OSError, ValueError):  # no such group, or no quota
                        words = " ".join(Path(folder, group, file).read_text() for file in files).split()
                        quota, period = map(int, words)
                        cores = min(cores, math.ceil(quota / period)) if quota > 0 else cores
    return min(cores, MAX_WORKERS)


def in_a_worker() -> bool:
    return _IN_A_WORKER in os.environ


def count_workers(workers: int | None) -> int:
    """`None` means one for each core that this process may use, and none inside a worker."""
    if workers is None:
        return 0 if in_a_worker() else usable_cores()
    return check_range("workers", workers, 0, MAX_WORKERS)


def run_jobs(
    jobs: Sequence[Job],
    workers: int | None,
    ray_address: str | None = None,
    gpus: int = 0,
    watchers: Sequence[Watcher] = (),
    on_wait: Callable[[], None] = lambda: None,
) -> Results:
    """Each job's number and result, as it finishes. A job's BadInput is its result; its other errors are raised here.

    With `workers=0` the jobs run in this process, as does any that cannot be sent to a local worker. Ray is asked
    for `gpus` a job. The workers end when the iterator is exhausted or closed.
    """
    workers = count_workers(workers)
    if ray_address and jobs:
        return _run_on_ray(jobs, ray_address, gpus)
    if workers and jobs:
        return _run_locally(jobs, min(workers, len(jobs)), watchers, on_wait)
    return ((number, _run(job)) for number, job in enumerate(jobs))
