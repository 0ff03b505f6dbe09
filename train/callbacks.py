"""What happens between updates: checks of the win rate, logs, the progress bar and checkpoints."""

import csv
import numbers
import signal
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import KVWriter, Logger, TensorBoardOutputFormat, filter_excluded_keys

from pubzoo.agents.loader import Player
from pubzoo.envs.core.errors import plain
from pubzoo.envs.core.rng import derive_seed
from pubzoo.evaluate.compare import Comparison, play_match
from pubzoo.outputs import write_csv
from pubzoo.terminal import progress_bar, say
from pubzoo.train.base import Learner
from pubzoo.train.run_files import DECISIONS, PROGRESS, TENSORBOARD, read_progress
from pubzoo.workers.process import STOP_SIGNALS

FIRST_COLUMNS = (DECISIONS, "time/choices", "time/seconds", "eval/win_rate", "eval/margin")


class AppendingCsv(KVWriter):
    """SB3's own CSV writer would empty the log of a resumed run. This one keeps numbers; TensorBoard gets the rest."""

    def __init__(self, path: Path, kept: list[dict[str, Any]]) -> None:
        self._path = path
        self._rewrite(kept)

    def _rewrite(self, rows: list[dict[str, Any]]) -> None:
        self._columns = list(dict.fromkeys([*FIRST_COLUMNS, *(name for row in rows for name in row)]))
        cells = ([_shortest(row.get(column)) for column in self._columns] for row in rows)
        write_csv(self._path, [self._columns, *cells], "utf-8")

    def write(self, key_values: dict[str, Any], key_excluded: Any, step: int = 0) -> None:
        shown = {DECISIONS: step} | filter_excluded_keys(key_values, key_excluded, "csv")
        row = {name: float(value) for name, value in shown.items() if isinstance(value, numbers.Real)}
        if row.keys() - set(self._columns):
            self._rewrite([*read_progress(self._path.parent), row])
            return
        with self._path.open("a", newline="") as file:
            csv.writer(file).writerow([_shortest(row.get(column)) for column in self._columns])

    def close(self) -> None:
        """The file is open only during a write."""


def _shortest(number: float | None) -> float | None:
    """Whole numbers are written as such, and NaN as an empty cell."""
    if number is None or number != number:
        return None
    return int(number) if number.is_integer() else number


def open_logs(folder: Path, decisions: int) -> Logger:
    """Rows written after the checkpoint that a run resumes from are dropped."""
    earlier = read_progress(folder) if (folder / PROGRESS).exists() else []
    kept = [row for row in earlier if row.get(DECISIONS, 0) <= decisions]
    return Logger(
        str(folder), [AppendingCsv(folder / PROGRESS, kept), TensorBoardOutputFormat(str(folder / TENSORBOARD))]
    )


class Monitor(BaseCallback):
    """Measures the win rate now and then, and draws the bar."""

    model: Learner

    def __init__(self, quiet: bool) -> None:
        super().__init__()
        self._quiet = quiet
        self._latest: Comparison | None = None
        self._checks = 0
        self.bar = progress_bar(quiet)
        self._task = self.bar.add_task("", total=1)

    def _on_step(self) -> bool:
        return True

    def _on_rollout_end(self) -> None:
        model, config = self.model, self.model.config
        due = int(model.progress * config.checks)
        checked = False
        if due > self._checks or self._latest is None:
            checked = True
            self._checks, seed = due, derive_seed(config.seed, "progress", model.updates)
            learner = Player("policy", model.as_policy())
            self._latest = play_match(model.variant, learner, model.agent(config.watch), config.check_games, seed)
            self.logger.record("eval/win_rate", self._latest.win_rate)
            self.logger.record("eval/margin", self._latest.margin)
        speed = f"{model.num_timesteps / model.seconds:,.0f} decisions/s"
        line = f"{speed}, wins {self._latest.win_rate:.0%} against {plain(config.watch)}"
        self.bar.update(self._task, completed=model.progress, description=line)
        if checked and self.bar.disable and not self._quiet:
            say(f"{model.progress:4.0%}  {line}")


class Checkpoints(BaseCallback):
    """Saves now and then, and at the end. A signal stops the run at its next move, and a second Ctrl-C at once."""

    model: Learner

    def __init__(self, save: Callable[[], None]) -> None:
        super().__init__()
        self._save = save
        self._handlers: dict[int, Any] = {}
        self.stopped = False

    def __enter__(self) -> "Checkpoints":
        if threading.current_thread() is threading.main_thread():
            unhandled = [number for number in STOP_SIGNALS if signal.getsignal(number) == signal.SIG_DFL]
            self._handlers = {number: signal.signal(number, self._stop) for number in (signal.SIGINT, *unhandled)}
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._handlers.items():
            signal.signal(number, handler)

    def _stop(self, *_: object) -> None:
        self.stopped = True
        signal.signal(signal.SIGINT, self._handlers[signal.SIGINT])

    def _on_training_start(self) -> None:
        self._saved_at = self.model.seconds
        self._save()

    def _on_rollout_start(self) -> None:
        if self.model.seconds - self._saved_at > self.model.config.checkpoint_seconds:
            self._on_training_start()

    def _on_step(self) -> bool:
        return not self.stopped

    def _on_training_end(self) -> None:
        self._save()
