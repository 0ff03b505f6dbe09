"""Running jobs on local processes or on a Ray cluster. Jobs and results travel by value: no disk is shared."""

import contextlib
import itertools
import logging
import math
import os
import pickle
import socket
from collections import deque
from collections.abc import Callable, Generator, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any, Protocol

import threadpoolctl

from pubzoo.envs.core.errors import BadInput, check_range, missing_extra
from pubzoo.processes import Died, Worker
from pubzoo.workers.serialization import SentError, dumps

RETRIES = 3
MAX_WORKERS = 1024
CONNECT_SECONDS = 5
WATCH_SECONDS = 0.1
NEXT, _NO_MORE = b"", object()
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


def _run(job: Job) -> Iterator[Any]:
    """A job's result, or each that it yields. A BadInput is a result like any other.

    It runs on one thread, so that a result does not depend on where it ran.
    """
    with threadpoolctl.threadpool_limits(1):
        try:
            result = job()
            yield from result if isinstance(result, Generator) else [result]
        except BadInput as error:
            yield error


def _pack(job: Job) -> bytes:
    try:
        return dumps(job)
    except Exception as error:
        raise _NotSent(f"it cannot be sent to a worker: {_describe(error)}") from error


def _replies(packed: bytes) -> Iterator[bytes]:
    """What a worker does. Each reply is whether the job raised, and a result or the error."""
    os.environ[_IN_A_WORKER] = "1"
    try:
        try:
            job = pickle.loads(packed)
        except Exception as error:
            raise _NotSent(f"a worker cannot load it: {_describe(error)}") from error
        for result in _run(job):
            yield dumps((False, SentError(result) if isinstance(result, BadInput) else result))
    except BaseException as error:
        yield dumps((True, SentError(error)))


def _all_replies(packed: bytes) -> list[bytes]:
    return list(_replies(packed))


class _NextReply:
    """A local worker's answer to a job, or to NEXT. After a job's last reply it is NEXT."""

    def __call__(self, request: bytes) -> bytes:
        if request != NEXT:
            self._replies = _replies(request)
        return next(self._replies, NEXT)


def _unpack(reply: bytes) -> Any:
    raised, result = pickle.loads(reply)
    if raised:
        raise result
    return result


def _on_worker(worker: Worker, job: Job, watcher: Watcher | None) -> Iterator[Any]:
    """After a death, the job starts again."""
    request, deaths = _pack(job), 0
    while deaths <= RETRIES:
        try:
            if (reply := worker.ask(request)) == NEXT:
                return
        except Died as death:
            deaths += worker.stopped or not (watcher and watcher.note_death(str(death)))
            request, lost = _pack(job), WorkerLost(f"its worker died {deaths} times ({death})")
        else:
            request = NEXT
            yield _unpack(reply)
    yield lost


def _run_locally(jobs: Sequence[Job], count: int, watchers: Sequence[Watcher]) -> Results:
    """A worker is at most one result ahead of the caller."""
    waiting = deque(enumerate(itertools.zip_longest(jobs, watchers)))
    busy: dict[Future[Any], tuple[int, Worker, Watcher | None, Iterator[Any]]] = {}

    def go_on(number: int, worker: Worker, watcher: Watcher | None, results: Iterator[Any]) -> None:
        busy[threads.submit(next, results, _NO_MORE)] = number, worker, watcher, results

    def start(worker: Worker) -> None:
        if waiting:
            number, (job, watcher) = waiting.popleft()
            go_on(number, worker, watcher, _on_worker(worker, job, watcher))

    with contextlib.ExitStack() as cleanup:
        threads = cleanup.enter_context(ThreadPoolExecutor(count))
        workers = []
        for _ in range(count):  # all before any thread, so that they can be forks
            workers.append(Worker(_NextReply()))
            cleanup.callback(workers[-1].stop)
        for worker in workers:
            start(worker)
        while busy:
            for _, worker, watcher, _ in busy.values():
                if watcher and watcher.is_stuck():
                    worker.kill()
            for future in wait(busy, WATCH_SECONDS, FIRST_COMPLETED).done:
                number, worker, *_ = task = busy.pop(future)
                if isinstance(future.exception(), _NotSent):
                    start(worker)
                    yield from _run_here({number: jobs[number]})
                elif (result := future.result()) is _NO_MORE:
                    start(worker)
                else:
                    go_on(*task)
                    yield number, result


def _run_here(jobs: Mapping[int, Job]) -> Results:
    for number, job in jobs.items():
        for result in _run(job):
            yield number, result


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
        remote, numbers = ray.remote(num_cpus=1, num_gpus=gpus, max_retries=RETRIES)(_all_replies), {}
        for number, job in enumerate(jobs):
            try:
                numbers[remote.remote(_pack(job))] = number
            except _NotSent as error:
                yield number, error
        while numbers:
            (finished,), _ = ray.wait(list(numbers))
            try:
                results = list(map(_unpack, ray.get(finished)))
            except _NotSent as error:
                results = [error]
            except ray.exceptions.RayTaskError as error:  # a job's own errors come as replies
                results = [BadInput(f"a worker cannot run pubzoo; is this version there? {_describe(error.cause)}")]
            except ray.exceptions.RayError as error:
                results = [WorkerLost(f"its worker died ({_describe(error)})")]
            yield from zip(itertools.repeat(numbers.pop(finished)), results)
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
) -> Results:
    """Each job's number and result, as it finishes. A job's BadInput is its result; its other errors are raised here.

    A job that is a generator has several results, and gives its first ones again if its worker dies.
    With `workers=0` the jobs run in this process, as does any that cannot be sent to a local worker. Ray is asked
    for `gpus` a job. The workers end when the iterator is exhausted or closed.
    """
    workers = count_workers(workers)
    if ray_address and jobs:
        return _run_on_ray(jobs, ray_address, gpus)
    if workers and jobs:
        return _run_locally(jobs, min(workers, len(jobs)), watchers)
    return _run_here(dict(enumerate(jobs)))
