"""What happens between updates: checks of the win rate, logs, the progress bar and checkpoints."""

import contextlib
import numbers
import signal
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import KVWriter, Logger, TensorBoardOutputFormat, filter_excluded_keys

from pubzoo.agents.loader import Player
from pubzoo.envs.core.errors import plain
from pubzoo.envs.core.files import write_whole
from pubzoo.envs.core.rng import derive_seed
from pubzoo.evaluate.compare import Comparison, play_match
from pubzoo.evaluate.wording import result_in_words
from pubzoo.outputs import csv_text, drop_spare, spare_for
from pubzoo.processes import STOP_SIGNALS
from pubzoo.terminal import progress_bar, say
from pubzoo.train.config import TrainConfig, with_flags
from pubzoo.train.ppo import SelfPlayPPO
from pubzoo.train.runs import run_folder
from pubzoo.train.runs.checkpoint import save_model
from pubzoo.train.runs.run_files import DECISIONS, PROGRESS, REPORT, SUMMARY, TENSORBOARD, read_progress
from pubzoo.workers.pool import WorkerLost

FIRST_COLUMNS = (DECISIONS, "time/choices", "time/seconds", "eval/win_rate", "eval/margin")


class _LogFile:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._holds: tuple[list[str], int] | None = None  # its columns, and how many rows

    def catch_up(self, columns: list[str], rows: list[dict[str, float]]) -> bool:
        """Returns whether it could. A file that was locked is written anew, since it may have been saved over."""
        held, self._holds = self._holds, None
        start = held[1] if held and held[0] == columns and self.path.exists() else None
        cells = ([_shortest(row.get(column)) for column in columns] for row in rows[start:])
        try:
            with self.path.open("a", newline="") as file:  # which finds a lock before a whole log is put in words
                file.write("" if start is None else csv_text(cells))
            if start is None:
                write_whole(self.path, csv_text([columns, *cells]))
        except PermissionError:
            return False
        self._holds = columns, len(rows)
        return True


class AppendingCsv(KVWriter):
    """SB3's own CSV writer would empty the log of a resumed run. This one keeps numbers; TensorBoard gets the rest."""

    def __init__(self, path: Path, kept: list[dict[str, float]]) -> None:
        self._file, self._spare, self._rows = _LogFile(path), _LogFile(spare_for(path)), kept
        self._columns = list(dict.fromkeys([*FIRST_COLUMNS, *(name for row in kept for name in row)]))
        self._flush()

    def _flush(self) -> None:
        if self._file.catch_up(self._columns, self._rows):
            drop_spare(self._file.path)
        else:
            self._spare.catch_up(self._columns, self._rows)

    def write(self, key_values: dict[str, Any], key_excluded: Any, step: int = 0) -> None:
        shown = {DECISIONS: step} | filter_excluded_keys(key_values, key_excluded, "csv")
        self._rows.append({name: float(value) for name, value in shown.items() if isinstance(value, numbers.Real)})
        self._columns = list(dict.fromkeys([*self._columns, *self._rows[-1]]))
        self._flush()

    def close(self) -> None:
        self._flush()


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

    model: SelfPlayPPO

    def __init__(self, quiet: bool) -> None:
        super().__init__()
        self._quiet = quiet
        self._latest: Comparison | None = None
        self._checks = 0
        self.bar = progress_bar(quiet)
        self._task = self.bar.add_task("", total=1)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.bar.stop()

    def _on_rollout_start(self) -> None:
        self.bar.start()  # not sooner, since its thread would keep the workers from being forks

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
            for measure in dict.fromkeys(("win_rate", "margin", self._latest.measure)):
                self.logger.record(f"eval/{measure}", getattr(self._latest, measure))
        speed = f"{model.num_timesteps / model.seconds:,.0f} decisions/s"
        measure = self._latest.measure
        result = f"{measure.replace('_', ' ')} {result_in_words(self._latest, measure)}"
        line = f"{speed}, {result} against {plain(config.watch)}"
        self.bar.update(self._task, completed=model.progress, description=line)
        if checked and self.bar.disable and not self._quiet:
            say(f"{model.progress:4.0%}  {line}")


class Stopped(KeyboardInterrupt):
    """The run was interrupted, and its checkpoint is saved."""


class Checkpoints(BaseCallback):
    """Fills the run folder now and then. A signal stops the run at its next move, and a second Ctrl-C at once."""

    model: SelfPlayPPO

    def __init__(self, folder: Path, command: str, quiet: bool) -> None:
        super().__init__()
        self._folder, self._command, self._quiet = folder, command, quiet
        self._cleanup, self._stopped = contextlib.ExitStack(), False
        self._saved_at: float | None = None
        self._written: TrainConfig | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _traceback: object) -> None:
        with self._cleanup:
            if isinstance(error, WorkerLost) and self._saved_at is not None:
                self._save()
        if self._stopped and isinstance(error, WorkerLost | None):
            raise Stopped(f"stopped and saved; go on with --resume {self._folder}")

    def _on_training_start(self) -> None:
        model = self.model
        if threading.current_thread() is threading.main_thread():
            self._ctrl_c = signal.getsignal(signal.SIGINT)
            for number in (signal.SIGINT, *(n for n in STOP_SIGNALS if signal.getsignal(n) == signal.SIG_DFL)):
                self._cleanup.callback(signal.signal, number, signal.signal(number, self._stop))
        model.check_not_diverged()  # which deals the tables, so that a refusal leaves the folder as it was
        self._write_config()
        for outdated in (SUMMARY, REPORT) if model.progress < 1 else ():
            (self._folder / outdated).unlink(missing_ok=True)
        self._cleanup.enter_context(_without_tensorboards_traceback())
        model.set_logger(self._cleanup.enter_context(contextlib.closing(open_logs(self._folder, model.num_timesteps))))
        if not self._quiet:
            workers = f", with {model.workers} workers" * (model.workers > 1)
            say(f"Training {model.variant.game.id} in {self._folder}{workers}")

    def _stop(self, *_: object) -> None:
        self._stopped = True
        signal.signal(signal.SIGINT, self._ctrl_c)

    def _write_config(self) -> None:
        if self._written != self.model.config:
            self._written = self.model.config
            run_folder.write_config(self._folder, with_flags(self._written, {"workers": self.model.workers}))

    def _save(self) -> None:
        self.model.check_not_diverged()
        self._write_config()  # a callback may have changed it
        save_model(self._folder, self.model, self._command)
        self._saved_at = self.model.seconds

    def _on_rollout_start(self) -> None:
        if self._saved_at is None or self.model.seconds - self._saved_at > self.model.config.checkpoint_seconds:
            self._save()

    def _on_step(self) -> bool:
        return not self._stopped

    def _on_training_end(self) -> None:
        self._save()


@contextlib.contextmanager
def _without_tensorboards_traceback() -> Iterator[None]:
    """Its thread prints the error of a full disk, and then hands it to ours, which reports it in a line."""
    usual = threading.excepthook
    threading.excepthook = lambda failure: None if "tensorboard" in type(failure.thread).__module__ else usual(failure)
    try:
        yield
    finally:
        threading.excepthook = usual
