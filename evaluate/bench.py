"""Decisions a second under random legal play, with the observation and mask made at every decision."""

import contextlib
import os
import statistics
import time
import tracemalloc
from collections.abc import Iterator, Sequence
from typing import Any

from pubzoo.envs.aec import make
from pubzoo.envs.batch import Batch, make_batch
from pubzoo.evaluate.comparison import RESULT_FORMAT
from pubzoo.evaluate.peers import TABLES, Work, aec_games, peers
from pubzoo.evaluate.printing import print_table, say

REPEATS = 3
THREADED_TABLES = 16_384
FEW_TABLES, MANY_TABLES = 10_000, 100_000
FORCED_STEPS = 1000


def rate(work: Work, seconds: float) -> float:
    """The median of three timed runs, after one that is not counted."""

    def run(length: float) -> float:
        decisions, start = 0, time.perf_counter()
        while True:
            decisions += work()
            if (elapsed := time.perf_counter() - start) >= length:
                return decisions / elapsed

    run(min(seconds, 0.2))
    return statistics.median(run(seconds) for _ in range(REPEATS))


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


def _one_core_figures(name: str, seconds: float) -> dict[str, float]:
    batch, forced = make_batch(name, TABLES, seed=0), 0
    for _ in range(FORCED_STEPS):
        forced += int((batch.masks.sum(1) == 1).sum())
        batch.step(batch.random_actions())
    return {
        "batched": rate(batch_steps(batch), seconds),
        "aec": rate(aec_games(make(name)), seconds),
        "forced_share": forced / (FORCED_STEPS * TABLES),
    }


def _scaling_figures(name: str, seconds: float) -> dict[str, float]:
    one, two = (rate(batch_steps(make_batch(name, THREADED_TABLES, 0, threads=n)), seconds) for n in (1, 2))
    rates, sizes = [], []
    for tables in (FEW_TABLES, MANY_TABLES):
        tracemalloc.start()
        batch = make_batch(name, tables, seed=0)
        sizes.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
        rates.append(rate(batch_steps(batch), seconds))
    return {
        "two_threads": two / one,
        "time_ratio": MANY_TABLES / FEW_TABLES * rates[0] / rates[1],
        "memory_ratio": sizes[1] / sizes[0],
        "bytes_a_table": sizes[1] / MANY_TABLES,
    }


def measure(names: Sequence[str], seconds: float, scaling: bool) -> dict[str, Any]:
    with one_core():
        games = {name: _one_core_figures(name, seconds) for name in names}
    for name in names if scaling else ():
        games[name] |= _scaling_figures(name, seconds)
    with one_core():  # last, since JAX leaves threads behind
        others = {name: build and rate(build(), seconds) for name, build in peers().items()}
    return {"format": RESULT_FORMAT, "games": games, "peers": others}


def print_figures(figures: dict[str, Any]) -> None:
    games, others = figures["games"], figures["peers"]
    means = {kind: statistics.geometric_mean(game[kind] for game in games.values()) for kind in ("batched", "aec")}

    def cells(game: dict[str, float]) -> Iterator[str]:
        for kind, peer in (("batched", "pgx"), ("aec", "pettingzoo")):
            yield f"{game[kind]:,.0f}"
            yield f"{game[kind] / others[peer]:.1f}×" if others[peer] else "-"
        yield f"{game['forced_share']:.0%}" if "forced_share" in game else ""

    rows = [[name, *cells(game)] for name, game in (games | {"geometric mean": means}).items()]
    header = ["game", "batched", "over pgx", "AEC loop", "over PettingZoo", "one legal move"]
    print_table("Decisions a second on one core", header, rows)
    rates = [[name, f"{speed:,.0f}" if speed else "not installed"] for name, speed in others.items()]
    print_table("Peers, each at its Leduc hold'em, which is a different game", ["peer", "decisions a second"], rates)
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
