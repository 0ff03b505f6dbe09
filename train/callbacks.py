"""What happens between updates: checks of the win rate, logs, the progress bar and checkpoints."""

import csv
import signal
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import KVWriter, Logger, TensorBoardOutputFormat

from pubzoo.agents.loader import Player
from pubzoo.envs.core.errors import plain
from pubzoo.envs.core.rng import derive_seed
from pubzoo.evaluate.comparison import Comparison, play_match
from pubzoo.evaluate.printing import progress_bar, say, write_csv
from pubzoo.evaluate.run_files import PROGRESS, TENSORBOARD, read_progress
from pubzoo.train.learner import LOSSES, SelfPlayPPO


class AppendingCsv(KVWriter):
    """SB3's own CSV writer would empty the log of a resumed run."""

    def __init__(self, path: Path, columns: list[str], kept: list[dict[str, float]]) -> None:
        self._path, self._columns = path, columns
        write_csv(path, [columns, *([row.get(column) for column in columns] for row in kept)], "utf-8")

    def write(self, key_values: dict[str, Any], key_excluded: Any, step: int = 0) -> None:
        with self._path.open("a", newline="") as file:
            csv.DictWriter(file, self._columns).writerow(key_values)

    def close(self) -> None:
        """The file is open only during a write."""


def open_logs(folder: Path, model: SelfPlayPPO) -> Logger:
    """Rows written after the checkpoint that a run resumes from are dropped."""
    habits = model.variant.game.habits(model.variant.named(model.rollout.room.states))
    columns = ["time/decisions", "time/choices", "time/seconds", "eval/win_rate", "eval/margin"]
    columns += [f"train/{name}" for name in LOSSES] + [f"play/{name}" for name in (*habits, "truncated")]
    earlier = read_progress(folder) if (folder / PROGRESS).exists() else []
    kept = [row for row in earlier if row.get("time/decisions", 0) <= model.num_timesteps]
    writers = [
        AppendingCsv(folder / PROGRESS, columns, kept),
        TensorBoardOutputFormat(str(folder / TENSORBOARD)),
    ]
    return Logger(str(folder), writers)


class Monitor(BaseCallback):
    """Measures the win rate now and then, writes the logs and draws the bar."""

    model: SelfPlayPPO

    def __init__(self, quiet: bool) -> None:
        super().__init__()
        self._quiet = quiet
        self._latest: Comparison | None = None
        self._checks = 0
        self.bar = progress_bar(quiet)
        self._task = self.bar.add_task("", total=1)

    def _on_step(self) -> bool:
        model, config = self.model, self.model.config
        due = int(model.progress * config.checks)
        checked = due > self._checks or self._latest is None
        if checked or self._latest is None:
            self._checks, seed = due, derive_seed(config.seed, "progress", model.updates)
            learner = Player("policy", model.snapshot())
            self._latest = play_match(model.variant, learner, model.cast[config.watch], config.check_games, seed)
            self.logger.record("eval/win_rate", self._latest.win_rate)
            self.logger.record("eval/margin", self._latest.margin)
        self.logger.record("time/decisions", model.num_timesteps)
        self.logger.record("time/choices", model.choices)
        self.logger.record("time/seconds", round(model.seconds, 3))
        self.logger.dump(model.num_timesteps)
        speed = f"{model.num_timesteps / model.seconds:,.0f} decisions/s"
        line = f"{speed}, wins {self._latest.win_rate:.0%} against {plain(config.watch)}"
        self.bar.update(self._task, completed=model.progress, description=line)
        if checked and self.bar.disable and not self._quiet:
            say(f"{model.progress:4.0%}  {line}")
        return True


class Checkpoints(BaseCallback):
    """Saves now and then, and at the end. Ctrl-C or SIGTERM lets the update finish; a second does not."""

    model: SelfPlayPPO

    def __init__(self, save: Callable[[], None]) -> None:
        super().__init__()
        self._save = save
        self._handlers: dict[int, Any] = {}
        self.stopped = False

    def __enter__(self) -> "Checkpoints":
        if threading.current_thread() is threading.main_thread():
            self._handlers = {number: signal.signal(number, self._stop) for number in (signal.SIGINT, signal.SIGTERM)}
        return self

    def __exit__(self, *_: object) -> None:
        for number, handler in self._handlers.items():
            signal.signal(number, handler)

    def _stop(self, *_: object) -> None:
        self.stopped = True
        self.__exit__()

    def _on_training_start(self) -> None:
        self._saved_at = self.model.seconds
        self._save()

    def _on_step(self) -> bool:
        if self.model.seconds - self._saved_at >= self.model.config.checkpoint_seconds:
            self._on_training_start()
        return not self.stopped

    def _on_training_end(self) -> None:
        self._save()
