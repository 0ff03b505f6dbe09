"""A callback that fills the run folder, and saves it when the run is told to stop."""

import contextlib
import signal
import threading
from pathlib import Path
from typing import Self

from stable_baselines3.common.callbacks import BaseCallback

from pubzoo.processes import STOP_SIGNALS
from pubzoo.terminal import say
from pubzoo.train.callbacks.logs import open_logs, without_tensorboards_traceback
from pubzoo.train.config import TrainConfig, with_flags
from pubzoo.train.ppo import SelfPlayPPO
from pubzoo.train.runs import run_folder
from pubzoo.train.runs.checkpoint import save_model
from pubzoo.train.runs.run_files import REPORT, SUMMARY
from pubzoo.workers.pool import WorkerLost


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
        self._cleanup.enter_context(without_tensorboards_traceback())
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
