"""Decisions a second under random legal play, with the observation and mask made at every decision."""

import contextlib
import os
import statistics
import time
import tracemalloc
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np

from pubzoo.arena.batch import make_batch
from pubzoo.bench.peers import TABLES, Work, aec_games, peers
from pubzoo.envs.drivers.aec import make
from pubzoo.envs.drivers.batch import Batch
from pubzoo.evaluate.compare import RESULT_FORMAT
from pubzoo.terminal import Table, print_table, say

Key = TypeVar("Key")

ROUNDS = 15
THREADED_TABLES = 16_384
FEW_TABLES, MANY_TABLES = 10_000, 100_000
FORCED_STEPS = 1000


def _rate(work: Work, seconds: float) -> float:
    decisions, start = 0, time.perf_counter()
    while True:
        decisions += work()
        if (elapsed := time.perf_counter() - start) >= seconds:
            return decisions / elapsed


def in_turns(measurements: Mapping[Key, Callable[[], Any]], rounds: int) -> dict[Key, Any]:
    """Each one's median, of a number or of several. They take turns, so that slow spells fall on all alike."""
    found = [{key: measure() for key, measure in measurements.items()} for _ in range(rounds)]
    return {key: np.median([own[key] for own in found], axis=0).tolist() for key in measurements}


def rates(works: dict[Key, Work], seconds: float) -> dict[Key, float]:
    timed = {key: partial(_rate, work, seconds) for key, work in works.items()}
    in_turns(timed, 1)  # to warm up
    return in_turns(timed, ROUNDS)


def batch_steps(batch: Batch) -> Work:
    def one_step() -> int:
        return len(batch.step(batch.random_actions())[0])

    return one_step


@contextlib.contextmanager
def one_core() -> Iterator[None]:
    """Where the system allows it; JAX would otherwise use them all."""
    if not hasattr(os, "sched_setaffinity"):
        yield
        return
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def _forced_share(batch: Batch) -> float:
    forced = 0
    for _ in range(FORCED_STEPS):
        forced += int((batch.masks.sum(1) == 1).sum())
        batch.step(batch.random_actions())
    return forced / (FORCED_STEPS * len(batch))


def _scaling_figures(name: str, seconds: float) -> dict[str, float]:
    threaded = rates({n: batch_steps(make_batch(name, THREADED_TABLES, 0, threads=n)) for n in (1, 2)}, seconds)
    works, sizes = {}, {}
    for tables in (FEW_TABLES, MANY_TABLES):
        tracemalloc.start()
        works[tables] = batch_steps(make_batch(name, tables, seed=0))
        sizes[tables] = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
    speeds = rates(works, seconds)
    return {
        "two_threads": threaded[2] / threaded[1],
        "time_ratio": MANY_TABLES / FEW_TABLES * speeds[FEW_TABLES] / speeds[MANY_TABLES],
        "memory_ratio": sizes[MANY_TABLES] / sizes[FEW_TABLES],
        "bytes_a_table": sizes[MANY_TABLES] / MANY_TABLES,
    }


def measure(names: Sequence[str], seconds: float, scaling: bool) -> dict[str, Any]:
    batches = {name: make_batch(name, TABLES, seed=0) for name in names}
    games = {name: {"forced_share": _forced_share(batch)} for name, batch in batches.items()}
    for name in names if scaling else ():  # first, since JAX leaves threads behind
        games[name] |= _scaling_figures(name, seconds)
    with one_core():
        builders = peers()
        works = {(name, "batched"): batch_steps(batch) for name, batch in batches.items()}
        works |= {(name, "aec"): aec_games(make(name)) for name in names}
        works |= {(name, "peer"): build() for name, build in builders.items() if build}
        speeds = rates(works, seconds)
    for name in names:
        games[name] |= {kind: speeds[name, kind] for kind in ("batched", "aec")}
    return {"format": RESULT_FORMAT, "games": games, "peers": {name: speeds.get((name, "peer")) for name in builders}}


def speed_table(figures: dict[str, Any]) -> Table:
    games, others = figures["games"], figures["peers"]
    means = {kind: statistics.geometric_mean(game[kind] for game in games.values()) for kind in ("batched", "aec")}

    def cells(game: dict[str, float]) -> Iterator[str]:
        for kind, peer in (("batched", "pgx"), ("aec", "pettingzoo")):
            yield f"{game[kind]:,.0f}"
            yield f"{game[kind] / others[peer]:.1f}×" if others[peer] else "-"
        yield f"{game['forced_share']:.0%}" if "forced_share" in game else ""

    rows = [[name, *cells(game)] for name, game in (games | {"geometric mean": means}).items()]
    return ["game", "batched", "over pgx", "AEC loop", "over PettingZoo", "one legal move"], rows


def print_figures(figures: dict[str, Any]) -> None:
    games, others = figures["games"], figures["peers"]
    print_table("Decisions a second on one core", *speed_table(figures))
    rows = [[name, f"{speed:,.0f}" if speed else "not installed"] for name, speed in others.items()]
    print_table("Peers, each at its Leduc hold'em, which is a different game", ["peer", "decisions a second"], rows)
    if not all(others.values()):
        say('To measure every peer: in the checkout, run pip install ".[peers]"')
    if scaled := [(name, game) for name, game in games.items() if "two_threads" in game]:
        header = ["game", "two threads", "time, 10× tables", "memory, 10× tables", "bytes a table"]
        ratios = ("two_threads", "time_ratio", "memory_ratio")
        rows = [[name, *(f"{g[key]:.2f}×" for key in ratios), f"{g['bytes_a_table']:,.0f}"] for name, g in scaled]
        print_table(
            f"Two threads at {THREADED_TABLES:,} tables; {MANY_TABLES:,} tables over {FEW_TABLES:,}",
            header,
            rows,
        )
