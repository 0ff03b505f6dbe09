"""How fast pubzoo is: python benchmarks/timing.py decisions | calls | lists | bots | steps | training | matches

The last three also time another checkout, such as a release, if you name one:

git worktree add ../released COMMIT
python benchmarks/timing.py training ../released
"""

import contextlib
import functools
import json
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer

import pubzoo
from pubzoo.bench.peers import TABLES
from pubzoo.bench.speed import ROUNDS, batch_steps, in_turns, measure, one_core, rates, speed_table
from pubzoo.benchmarks.pages.markdown import ROOT, markdown_table, write_block
from pubzoo.terminal import print_table

Other = Annotated[Path | None, typer.Argument(exists=True, file_okay=False, help="Another checkout.")]
Games = Annotated[list[str] | None, typer.Option("--env", help="Only this game; may be repeated.")]
CALL_SECONDS, OPENING_STEPS, STEPS_A_ROUND = 0.01, 100, 100
SLOW_ROUNDS, MATCH_GAMES = 3, 20_000
DRAWN_LISTS, BOT_GAMES, ENTRANTS = 1000, 400, 20
BOTS = ROOT / "examples" / "my_bots.py"
SAME_RUN = {"hidden": [64, 128, 64], "keep_share": 0.3, "opponent_share": 0.4}  # whatever a checkout's recipe says

# These run in each checkout, so they use only names that every release has.
STEPPER = f"""
import functools, sys, time, pubzoo
batch_of = functools.cache(lambda name: pubzoo.make_batch(name, {TABLES}, seed=0))
for line in sys.stdin:
    batch = batch_of(line.strip())
    start = time.process_time()
    for _ in range({STEPS_A_ROUND}):
        batch.step(batch.random_actions())
    print({STEPS_A_ROUND * TABLES} / (time.process_time() - start), flush=True)
"""
TRAINER = """
import json, sys, pubzoo
model, marks = pubzoo.SelfPlayPPO("MlpPolicy", "four_pints", **json.loads(sys.argv[1])), {}
def mark(*_):  # the first 6 seconds warm up, and the next 6 are timed
    if model.seconds > 6:
        marks.setdefault(model.seconds, model.choices)
    return model.seconds < 12
model.learn(callback=mark)
(began, first), *_, (ended, last) = marks.items()
print(json.dumps([(last - first) / (ended - began), model.seconds_in_sums / model.seconds]))
"""

app = typer.Typer(help=__doc__, add_completion=False)


def _checkouts(other: Path | None) -> dict[str, Path]:
    if other and not (other / "pubzoo").is_dir():
        raise typer.BadParameter(f"{other} is no checkout of pubzoo")
    return {"this checkout": ROOT} | ({str(other): other.resolve()} if other else {})


def _python_in(checkout: Path, *words: str) -> subprocess.Popen[str]:
    command, environment = [sys.executable, "-P", *words], os.environ | {"PYTHONPATH": str(checkout)}
    return subprocess.Popen(command, env=environment, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def _output(checkout: Path, *words: str) -> str:
    printed, _ = (process := _python_in(checkout, *words)).communicate()
    if process.returncode:
        raise typer.Exit(process.returncode)
    return printed


@app.command()
def decisions() -> None:
    """`pubzoo bench --scaling`, for the docs. It needs the `peers` extra."""
    figures = measure(pubzoo.games(), seconds=0.2, scaling=True)
    if missing := [name for name, speed in figures["peers"].items() if not speed]:
        sys.exit(f"{', '.join(missing)} could not be measured: install the peers extra")
    header, rows = speed_table(figures)
    for row, game in zip(rows, [*figures["games"].values(), None], strict=True):
        row.extend([f"{game['two_threads']:.2f}×", f"{game['bytes_a_table']:,.0f}"] if game else ["", ""])
    peers = ", ".join(f"{name} {speed:,.0f}" for name, speed in figures["peers"].items())
    times, sizes = ([game[ratio] for game in figures["games"].values()] for ratio in ("time_ratio", "memory_ratio"))
    scaling = f"Ten times the tables take {min(times):.0f} to {max(times):.0f} times as long"
    scaling += f", and {max(sizes):.0f} times the memory."
    table = markdown_table([*header, "`threads=2` over 1", "bytes a table"], rows)
    write_block("decisions", f"{table}\n\nThe peers, in the same run: {peers}.\n\n{scaling}")


def _call_times(name: str) -> dict[str, float]:
    """Nanoseconds a table. A step includes picking its random action."""
    stepped, tables, dealt = (pubzoo.make_batch(name, TABLES, seed=0) for _ in range(3))
    for _ in range(OPENING_STEPS):
        tables.step(tables.random_actions())
    saved, seeds = tables.snapshot(), list(range(TABLES))
    calls: dict[str, Callable[[], Any]] = {
        "step": batch_steps(stepped),
        "reset": dealt.reset,
        "with seeds": lambda: dealt.reset(seeds=seeds),
        "observe": lambda: tables.observe(1),
        "state": tables.state,
        "snapshot": tables.snapshot,
        "restore": lambda: tables.restore(saved),
        "resample": lambda: tables.resample(1, 0),
        "fields": tables.fields,
    }

    def work(label: str) -> int:
        calls[label]()
        return TABLES

    speeds = rates({label: functools.partial(work, label) for label in calls}, CALL_SECONDS)
    return {label: 1e9 / speed for label, speed in speeds.items()}


@app.command()
def calls(games: Games = None) -> None:
    """The time of each call on a batch, as a multiple of a step's. With all games, it is written into the docs."""
    rows = []
    for name in games or pubzoo.games():
        times = _call_times(name)
        step = times.pop("step")
        rows.append([name, f"{step:.0f}", *(f"{own / step:.1f}×" for own in times.values())])
    header = ["game", "step, ns", *times]
    if games:
        print_table(f"Each call's time over a step's, at {TABLES:,} tables", header, rows)
    else:
        write_block("calls", markdown_table(header, rows))


@app.command()
def lists() -> None:
    """What a batch of 4 Pints loses in speed by playing many card lists, for the docs."""
    choices = {"default": None, "drawn": pubzoo.random_variants("four_pints", DRAWN_LISTS, seed=0)}
    batches = {name: pubzoo.make_batch("four_pints", TABLES, seed=0, variants=own) for name, own in choices.items()}
    speeds = rates({name: batch_steps(batch) for name, batch in batches.items()}, 0.2)
    loss = 1 - speeds["drawn"] / speeds["default"]
    drawn = f"With {DRAWN_LISTS:,} [drawn lists](variants.md)"
    write_block("drawn lists", f"{drawn}, a batch of 4 Pints is {loss:.0%} slower than with the default list.")


@app.command()
def bots() -> None:
    """A match and a tournament of the tutorial's bot, for the docs."""

    def seconds(work: Callable[[], Any]) -> float:
        started = time.perf_counter()
        work()
        return time.perf_counter() - started

    bot = f"{BOTS}:Cautious"
    match = functools.partial(pubzoo.compare, "four_pints", bot, "expert", BOT_GAMES, workers=0)
    match()  # compiles
    a_game = seconds(match) / BOT_GAMES
    entrants = {f"bot {number}": bot for number in range(ENTRANTS)}
    whole = seconds(lambda: pubzoo.tournament("four_pints", entrants, 16, workers=2))
    rows = [
        [f"one game against three of `expert`, as a mean of {BOT_GAMES} with `workers=0`", f"{1000 * a_game:.1f} ms"],
        [f"a tournament of {ENTRANTS} such bots, with 16 games a match, on two cores", f"{whole:.0f} s"],
    ]
    write_block("bots", markdown_table(["the tutorial's bot, at 4 Pints", "time"], rows))


@app.command()
def steps(other: Other = None, games: Games = None) -> None:
    """Batched decisions a second of CPU time, on one core."""

    def rate(stepper: subprocess.Popen[str], name: str) -> float:
        assert stepper.stdin and stepper.stdout
        print(name, file=stepper.stdin, flush=True)
        return float(stepper.stdout.readline())

    checkouts, speeds = _checkouts(other), {}
    with one_core(), contextlib.ExitStack() as stack:
        steppers = [stack.enter_context(_python_in(checkout, "-c", STEPPER)) for checkout in checkouts.values()]
        for name in games or pubzoo.games():
            speeds[name] = [*in_turns({own: functools.partial(rate, own, name) for own in steppers}, ROUNDS).values()]
    speeds["geometric mean"] = [statistics.geometric_mean(column) for column in zip(*speeds.values(), strict=True)]
    rows = [[name, *(f"{speed:,.0f}" for speed in own)] for name, own in speeds.items()]
    print_table("Batched decisions a second on one core", ["game", *checkouts], rows)


@app.command()
def training(other: Other = None) -> None:
    """The learner's choices a second at 4 Pints. Without another checkout, it writes them into the docs."""

    def run(checkout: Path, settings: dict[str, Any]) -> list[float]:
        return json.loads(_output(checkout, "-c", TRAINER, json.dumps(SAME_RUN | settings)))

    runs = {"two workers": (ROOT, 2), "one worker": (ROOT, 1)}
    runs |= {f"{name}, two workers": (checkout, 2) for name, checkout in [*_checkouts(other).items()][1:]}
    timed = {name: functools.partial(run, where, {"workers": workers}) for name, (where, workers) in runs.items()}
    rows = [[name, f"{speed:,.0f}", f"{waits:.1%}"] for name, (speed, waits) in in_turns(timed, SLOW_ROUNDS).items()]
    header = ["run", "learner's choices a second", "time in communication"]
    if other:
        print_table("Training at 4 Pints", header, rows)
    else:
        write_block("training speed", markdown_table(header, rows))


@app.command()
def matches(other: Other = None) -> None:
    """The whole command, for a match of 4 Pints between networks."""

    def seconds(checkout: Path, games: int) -> float:
        command = f"-m pubzoo compare --env four_pints --agent pretrained:1 --against pretrained:1 --games {games}"
        started = time.perf_counter()
        _output(checkout, *command.split())
        return time.perf_counter() - started

    checkouts = _checkouts(other)
    for checkout in checkouts.values():
        seconds(checkout, 2)  # compiles
    timed = {name: functools.partial(seconds, checkout, MATCH_GAMES) for name, checkout in checkouts.items()}
    rows = [[name, f"{own:.1f}"] for name, own in in_turns(timed, SLOW_ROUNDS).items()]
    print_table(f"{MATCH_GAMES:,} games of pretrained:1 against itself", ["checkout", "seconds"], rows)


if __name__ == "__main__":
    app()
