"""Batched decisions a second on one core, in this checkout and in another, such as a release.

git worktree add ../released COMMIT
python benchmarks/beside.py ../released [GAME ...]
"""

import contextlib
import os
import statistics
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import pubzoo
from pubzoo.bench.peers import TABLES
from pubzoo.bench.speed import one_core
from pubzoo.terminal import print_table

ROUNDS = 15
STEPS = 100  # a round

# Each checkout plays in a process of its own, through names that every release has.
TIMER = f"""
import functools, sys, time, pubzoo
batch_of = functools.cache(lambda name: pubzoo.make_batch(name, {TABLES}, seed=0))
for line in sys.stdin:
    batch = batch_of(line.strip())
    start = time.process_time()
    for _ in range({STEPS}):
        batch.step(batch.random_actions())
    print({STEPS * TABLES} / (time.process_time() - start), flush=True)
"""


def _start_timer(checkout: Path) -> subprocess.Popen[str]:
    command, environment = [sys.executable, "-c", TIMER], os.environ | {"PYTHONPATH": str(checkout)}
    return subprocess.Popen(
        command, cwd=checkout, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    )


def _rate(timer: subprocess.Popen[str], name: str) -> float:
    assert timer.stdin and timer.stdout
    print(name, file=timer.stdin, flush=True)
    return float(timer.stdout.readline())


def measure(checkouts: Sequence[Path], names: Sequence[str]) -> dict[str, list[float]]:
    """For each game, each checkout's median. They take turns, so that a machine's slow spells fall on all alike."""
    with one_core(), contextlib.ExitStack() as stack:
        timers = [stack.enter_context(_start_timer(checkout)) for checkout in checkouts]
        rounds = {name: [[_rate(timer, name) for timer in timers] for _ in range(ROUNDS)] for name in names}
    return {name: [statistics.median(rates) for rates in zip(*timed, strict=True)] for name, timed in rounds.items()}


def main(other: Path, names: Sequence[str]) -> None:
    if not (other / "pubzoo").is_dir():
        sys.exit(f"{other} is no checkout of pubzoo")
    rates = measure([other.resolve(), Path(__file__).resolve().parents[1]], names or pubzoo.games())
    rates["geometric mean"] = [statistics.geometric_mean(column) for column in zip(*rates.values(), strict=True)]
    rows = [[name, f"{there:,.0f}", f"{here:,.0f}", f"{here / there:.2f}×"] for name, (there, here) in rates.items()]
    print_table("Batched decisions a second on one core", ["game", other.name, "this checkout", "ratio"], rows)


if __name__ == "__main__":
    if len(sys.argv) < 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]), sys.argv[2:])
