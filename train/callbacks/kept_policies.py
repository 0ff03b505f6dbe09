"""A callback that keeps a run's earlier policies, evenly spaced over its budget."""

from pathlib import Path

from stable_baselines3.common.callbacks import BaseCallback

from pubzoo.train.ppo import SelfPlayPPO
from pubzoo.train.runs.checkpoint import save_stored_policy
from pubzoo.train.runs.run_files import POLICIES

DIGITS = 12  # so that the names sort by age


class KeepPolicies(BaseCallback):
    """Each file is named by its decisions. An update gives at most one, and the last is the run's own policy."""

    model: SelfPlayPPO

    def __init__(self, folder: Path, command: str) -> None:
        super().__init__()
        self._folder, self._command = folder / POLICIES, command

    def _due(self) -> int:
        return int(self.model.progress * self.model.config.keep_policies)

    def _on_training_start(self) -> None:
        files = [file for file in self._folder.glob("*.safetensors") if file.stem.isdecimal()]
        lost = [file for file in files if int(file.stem) > self.model.num_timesteps]
        for file in lost:  # a killed run wrote these after the checkpoint that it goes on from
            file.unlink()
        # A run that was stopped as one fell due still owes it.
        self._kept = self._due() - (len(files) - len(lost) < self._due())

    def _on_rollout_start(self) -> None:
        if self._kept < self._due():
            self._keep()

    def _on_step(self) -> bool:
        return True

    def _on_training_end(self) -> None:
        if self.model.progress == 1 and self.model.config.keep_policies:
            self._keep()

    def _keep(self) -> None:
        self._kept += 1
        name = f"{self.model.num_timesteps:0{DIGITS}}.safetensors"
        save_stored_policy(self._folder / name, self.model, self._command)
