"""Running jobs on local processes or on a Ray cluster. Jobs and results travel by value: no disk is shared."""

import contextlib
import logging
import math
import os
import pickle
import queue
import socket
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path
from typing import Any

import threadpoolctl

from pubzoo.envs.core.errors import BadInput, check_range, missing_extra
from pubzoo.workers.parcels import SentError, dumps
from pubzoo.workers.process import Died, Worker

RETRIES = 3
MAX_WORKERS = 1024
CONNECT_SECONDS = 5
_CPU_QUOTA = Path("/sys/fs/cgroup/cpu.max")
_IN_A_WORKER = "PUBZOO_IN_A_WORKER"

Job = Callable[[], Any]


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


def _run_locally(jobs: Sequence[Job], count: int) -> Iterator[tuple[int, Any]]:
    idle: queue.SimpleQueue[Worker] = queue.SimpleQueue()

    def attempt(job: Job) -> Any:
        packed, worker = _pack(job), idle.get()
        try:
            for _ in range(RETRIES + 1):
                try:
                    return _unpack(worker.ask(packed))
                except Died as death:
                    how = str(death)
            return WorkerLost(f"its worker died {RETRIES + 1} times ({how})")
        finally:
            idle.put(worker)

    with contextlib.ExitStack() as cleanup:
        threads = cleanup.enter_context(ThreadPoolExecutor(count))
        for _ in range(count):
            idle.put(worker := Worker(_run_packed))
            cleanup.callback(worker.stop)
        cleanup.callback(threads.shutdown, wait=False, cancel_futures=True)
        numbers = {threads.submit(attempt, job): number for number, job in enumerate(jobs)}
        for finished in as_completed(numbers):
            number = numbers.pop(finished)
            yield number, _run(jobs[number]) if isinstance(finished.exception(), _NotSent) else finished.result()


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


def _run_on_ray(jobs: Sequence[Job], address: str) -> Iterator[tuple[int, Any]]:
    ray = _join_ray(address)
    try:
        remote, numbers = ray.remote(num_cpus=1, max_retries=RETRIES)(_run_packed), {}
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


def _usable_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with contextlib.suppress(OSError, ValueError):  # a container may see more cores than it is allowed
        quota, period = map(int, _CPU_QUOTA.read_text().split())
        cores = min(cores, math.ceil(quota / period))
    return min(cores, MAX_WORKERS)


def count_workers(workers: int | None) -> int:
    """`None` means one for each core that this process may use, and none inside a worker."""
    if workers is None:
        return 0 if os.environ.get(_IN_A_WORKER) else _usable_cores()
    return check_range("workers", workers, 0, MAX_WORKERS)


def run_jobs(jobs: Sequence[Job], workers: int | None, ray_address: str | None = None) -> Iterator[tuple[int, Any]]:
    """Each job's number and result, as it finishes. A job's BadInput is its result; its other errors are raised here.

    With `workers=0` the jobs run in this process, as does any that cannot be sent to a local worker.
    The workers end when the iterator is exhausted or closed.
    """
    workers = count_workers(workers)
    if ray_address and jobs:
        return _run_on_ray(jobs, ray_address)
    if workers and jobs:
        return _run_locally(jobs, min(workers, len(jobs)))
    return enumerate(map(_run, jobs))
