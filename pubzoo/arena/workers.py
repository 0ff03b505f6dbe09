"""Running jobs on local processes or on a Ray cluster. Jobs and results travel by value: no disk is shared."""

import logging
import multiprocessing
import os
import queue
import signal
import socket
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor, as_completed
from concurrent.futures.process import BrokenProcessPool
from typing import Any

import threadpoolctl

from pubzoo.envs.core.errors import BadInput, check_range, missing_extra

RETRIES = 3
MAX_WORKERS = 1024
CONNECT_SECONDS = 5

Job = Callable[[], Any]


class WorkerLost(BadInput):
    def __str__(self) -> str:
        return f"its worker died {RETRIES + 1} times"


def _run(job: Job) -> Any:
    """On one thread, so that a result does not depend on where it ran. A BadInput is a result like any other."""
    with threadpoolctl.threadpool_limits(1):
        try:
            return job()
        except BadInput as error:
            return error


def _new_process() -> ProcessPoolExecutor:
    """A pool of one, so that a worker's death takes no other job with it."""
    return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), signal.signal, (signal.SIGINT, signal.SIG_IGN))


def _run_locally(jobs: Sequence[Job], workers: int) -> Iterator[tuple[int, Any]]:
    idle: queue.SimpleQueue[ProcessPoolExecutor] = queue.SimpleQueue()
    for _ in range(workers):
        idle.put(_new_process())
    before, stopping = set(multiprocessing.active_children()), False

    def attempt(job: Job) -> Any:
        process = idle.get()
        try:
            for _ in range(RETRIES + 1):
                try:
                    return None if stopping else process.submit(_run, job).result()
                except BrokenProcessPool:
                    process = _new_process()
            return WorkerLost()
        finally:
            idle.put(process)

    with ThreadPoolExecutor(workers) as threads:
        try:
            numbers = {threads.submit(attempt, job): number for number, job in enumerate(jobs)}
            for finished in as_completed(numbers):
                yield numbers[finished], finished.result()
        finally:
            stopping = True
            for child in set(multiprocessing.active_children()) - before:
                child.kill()


def _run_on_ray(jobs: Sequence[Job], address: str) -> Iterator[tuple[int, Any]]:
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
    except (ConnectionError, ray.exceptions.RayError) as error:
        raise BadInput(f"cannot join the Ray cluster at {address}: {error}") from None
    try:
        remote = ray.remote(num_cpus=1, max_retries=RETRIES)(_run)
        numbers = {remote.remote(job): number for number, job in enumerate(jobs)}
        while numbers:
            (finished,), _ = ray.wait(list(numbers))
            try:
                result = ray.get(finished)
            except (
                ray.exceptions.WorkerCrashedError,
                ray.exceptions.NodeDiedError,
                ray.exceptions.ObjectLostError,
            ):
                result = WorkerLost()
            yield numbers.pop(finished), result
    finally:
        ray.shutdown()


def count_workers(workers: int | None) -> int:
    """`None` means one for each core that this process may use."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return check_range("workers", cores if workers is None else workers, 0, MAX_WORKERS)


def run_jobs(jobs: Sequence[Job], workers: int | None, ray_address: str | None = None) -> Iterator[tuple[int, Any]]:
    """Each job's number and result, as it finishes. With `workers=0` they run in this process."""
    workers = count_workers(workers)
    if ray_address and jobs:
        return _run_on_ray(jobs, ray_address)
    if workers and jobs:
        return _run_locally(jobs, min(workers, len(jobs)))
    return enumerate(map(_run, jobs))
