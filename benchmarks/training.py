"""The speed of training at 4 Pints: by workers, by network, and beside another checkout.

python benchmarks/training.py [RELEASE_FOLDER]

Each run is a process of its own, in self-play with two layers of 128.
"""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from stable_baselines3.common.callbacks import BaseCallback

import pubzoo
from pubzoo.train import job
from pubzoo.train.config import resolve

HERE = Path(__file__).parents[1]
SELF_PLAY = {"env": "four_pints", "opponent_share": 0, "league_share": 0, "hidden": [128, 128], "final_games": 2}
ROUNDS, SPEED_SECONDS, WARM_UP_SECONDS = 3, 8, 2
SEEDS, TARGET, CHECK_GAMES = (0, 1, 2), 0.30, 4000
FIRST_CHECK_SECONDS, CHECK_GROWTH = 12, 1.15


class Timed(BaseCallback):
    """Stops the default run early, and counts its choices after the first seconds."""

    model: Any
    figures: dict[str, float]
    _start: tuple[float, int, float] | None = None

    def _on_rollout_start(self) -> None:
        now = (time.perf_counter(), self.model.choices, self.model.team.seconds)
        if self._start:
            seconds, choices, waiting = (late - early for late, early in zip(now, self._start, strict=True))
            self.figures = {"choices_a_second": choices / seconds, "communication": waiting / seconds}
        elif self.model.seconds > WARM_UP_SECONDS:
            self._start = now

    def _on_step(self) -> bool:
        return not self._start or time.perf_counter() < self._start[0] + SPEED_SECONDS


class Race(BaseCallback):
    """Stops the default run when it first wins TARGET against `expert`. The trainer's clock stands still meanwhile."""

    model: Any

    def __init__(self) -> None:
        super().__init__()
        self.figures, self._due, self._paused = {"seconds": 0.0, "win_rate": 0.0}, float(FIRST_CHECK_SECONDS), 0.0
        self._clock = clock = time.perf_counter
        time.perf_counter = lambda: clock() - self._paused

    def _on_rollout_start(self) -> None:
        if self.model.seconds >= self._due:
            started, policy = self._clock(), self.model.as_policy
            win_rate = pubzoo.compare("four_pints", policy(), "expert", CHECK_GAMES, self.n_calls).win_rate
            self.figures, self._due = {"seconds": self.model.seconds, "win_rate": win_rate}, self._due * CHECK_GROWTH
            self._paused += self._clock() - started

    def _on_step(self) -> bool:
        return self.figures["win_rate"] < TARGET


def one_run(kind: str, settings: dict[str, Any]) -> dict[str, float]:
    callback = Race() if kind == "race" else Timed()
    with tempfile.TemporaryDirectory() as folder:
        job.train(resolve(SELF_PLAY | settings), Path(folder), quiet=True, callbacks=[callback])
    return callback.figures


def python_in(checkout: Path, *words: str) -> str:
    environment = os.environ | {"PYTHONPATH": str(checkout)}
    command = [sys.executable, "-P", *words]
    return subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE, text=True).stdout


def run_in(checkout: Path, kind: str, **settings: Any) -> dict[str, float]:
    return json.loads(python_in(checkout, __file__, kind, json.dumps(settings)))


def speeds(release: Path | None) -> None:
    """The runs take turns, so that a machine's slow spells fall on all alike."""
    runs: dict[str, tuple[Path, dict[str, Any]]] = {
        "the default": (HERE, {}),
        "one worker": (HERE, {"workers": 1}),
        "gru": (HERE, {"network": "gru"}),
    }
    runs |= {"the release": (release, {})} if release else {}
    rounds = [{name: run_in(where, "speed", **own) for name, (where, own) in runs.items()} for _ in range(ROUNDS)]
    for name in runs:
        speed, waiting = (statistics.median(one[name][key] for one in rounds) for key in rounds[0][name])
        print(f"{name}: {speed:,.0f} choices a second, {waiting:.1%} of the time in communication", flush=True)


def races(checkouts: dict[str, Path]) -> None:
    for seed in SEEDS:
        for name, checkout in checkouts.items():
            found = run_in(checkout, "race", seed=seed)
            print(f"{name}, seed {seed}: {found['win_rate']:.1%} after {found['seconds']:.0f} s", flush=True)


def matches(checkouts: dict[str, Path]) -> None:
    """The whole command, for 20,000 games of `pretrained:1` against itself."""

    def seconds(checkout: Path, games: int) -> float:
        agent, started = "pretrained:1", time.perf_counter()
        command = f"-m pubzoo compare --env four_pints --agent {agent} --against {agent} --games {games}"
        python_in(checkout, *command.split())
        return time.perf_counter() - started

    for checkout in checkouts.values():
        seconds(checkout, 2)  # compiles
    rounds = [{name: seconds(checkout, 20_000) for name, checkout in checkouts.items()} for _ in range(ROUNDS)]
    for name in checkouts:
        print(f"{name}: a match in {statistics.median(one[name] for one in rounds):.1f} s", flush=True)


def main(release: Path | None = None) -> None:
    checkouts = {"the default": HERE} | ({"the release": release} if release else {})
    speeds(release)
    matches(checkouts)
    races(checkouts)


if __name__ == "__main__":
    if len(sys.argv) == 3:
        print(json.dumps(one_run(sys.argv[1], json.loads(sys.argv[2]))))
    else:
        main(*(Path(folder).resolve() for folder in sys.argv[1:]))
