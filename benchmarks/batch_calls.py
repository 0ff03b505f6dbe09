"""The time of each call on a batch, as a multiple of a step's: python -m pubzoo.benchmarks.batch_calls [GAME ...]"""

import sys
from collections.abc import Callable
from typing import Any

import pubzoo
from pubzoo.bench.peers import TABLES, Work
from pubzoo.bench.speed import batch_steps, rates
from pubzoo.terminal import print_table

SECONDS = 0.01
OPENING_STEPS = 100


def _counted(call: Callable[[], Any]) -> Work:
    def work() -> int:
        call()
        return TABLES

    return work


def measure(name: str) -> dict[str, float]:
    """Nanoseconds a table. A step includes picking its random action."""
    stepped, tables, dealt = (pubzoo.make_batch(name, TABLES, seed=0) for _ in range(3))
    for _ in range(OPENING_STEPS):
        tables.step(tables.random_actions())
    saved, seeds = tables.snapshot(), list(range(TABLES))
    calls: dict[str, Callable[[], Any]] = {
        "reset": dealt.reset,
        "with seeds": lambda: dealt.reset(seeds=seeds),
        "observe": lambda: tables.observe(1),
        "state": tables.state,
        "snapshot": tables.snapshot,
        "restore": lambda: tables.restore(saved),
        "resample": lambda: tables.resample(1, 0),
        "fields": tables.fields,
    }
    works = {"step": batch_steps(stepped)} | {label: _counted(call) for label, call in calls.items()}
    return {label: 1e9 / rate for label, rate in rates(works, SECONDS).items()}


def main(names: list[str]) -> None:
    rows = []
    for name in names:
        times = measure(name)
        step = times.pop("step")
        rows.append([name, f"{step:.0f}", *(f"{time / step:.1f}×" for time in times.values())])
    print_table(f"Each call's time over a step's, at {TABLES:,} tables", ["game", "step, ns", *times], rows)


if __name__ == "__main__":
    main(sys.argv[1:] or pubzoo.games())
