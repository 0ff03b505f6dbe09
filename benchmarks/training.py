"""The speed of training at 4 Pints: by workers, and beside another checkout.

python benchmarks/training.py [RELEASE_FOLDER]

Each run is a process of its own, with the same network, share of choices kept and share of the crowd.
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

from pubzoo.train import job
from pubzoo.train.config import resolve

HERE = Path(__file__).parents[1]
SAME = {"env": "four_pints", "hidden": [64, 128, 64], "keep_share": 0.3, "opponent_share": 0.4, "final_games": 2}
ROUNDS, SPEED_SECONDS, WARM_UP_SECONDS = 3, 6, 6


class Timed(BaseCallback):
    """Stops the default run early, and counts its choices after the first seconds."""

    model: Any
    figures: dict[str, float]
    _start: tuple[float, int, float] | None = None

    def _on_rollout_start(self) -> None:
        now = (time.perf_counter(), self.model.choices, self.model.group.seconds)
        if self._start:
            seconds, choices, waiting = (late - early for late, early in zip(now, self._start, strict=True))
            self.figures = {"choices_a_second": choices / seconds, "communication": waiting / seconds}
        elif self.model.seconds > WARM_UP_SECONDS:
            self._start = now

    def _on_step(self) -> bool:
        return not self._start or time.perf_counter() < self._start[0] + SPEED_SECONDS


def one_run(settings: dict[str, Any]) -> dict[str, float]:
    callback = Timed()
    with tempfile.TemporaryDirectory() as folder:
        job.train(resolve(SAME | settings), Path(folder), quiet=True, callbacks=[callback])
    return callback.figures


def python_in(checkout: Path, *words: str) -> str:
    environment = os.environ | {"PYTHONPATH": str(checkout)}
    command = [sys.executable, "-P", *words]
    return subprocess.run(command, env=environment, check=True, stdout=subprocess.PIPE, text=True).stdout


def run_in(checkout: Path, **settings: Any) -> dict[str, float]:
    return json.loads(python_in(checkout, __file__, "--run", json.dumps(settings)))


def speeds(release: Path | None) -> None:
    """The runs take turns, so that a machine's slow spells fall on all alike."""
    runs: dict[str, tuple[Path, dict[str, Any]]] = {
        "the default": (HERE, {}),
        "one worker": (HERE, {"workers": 1}),
    }
    runs |= {"the release": (release, {})} if release else {}
    rounds = [{name: run_in(where, **own) for name, (where, own) in runs.items()} for _ in range(ROUNDS)]
    for name in runs:
        speed, waiting = (statistics.median(one[name][key] for one in rounds) for key in rounds[0][name])
        print(f"{name}: {speed:,.0f} choices a second, {waiting:.1%} of the time in communication", flush=True)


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


if __name__ == "__main__":
    if len(sys.argv) == 3:
        print(json.dumps(one_run(json.loads(sys.argv[2]))))
    else:
        main(*(Path(folder).resolve() for folder in sys.argv[1:]))
