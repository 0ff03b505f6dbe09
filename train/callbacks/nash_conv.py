"""A callback that logs the policy's exact NashConv, where the game is small enough to solve."""

import contextlib

from stable_baselines3.common.callbacks import BaseCallback

from pubzoo.agents.loader import Player
from pubzoo.agents.search.game_tree import GameTree
from pubzoo.envs.core.errors import BadInput
from pubzoo.evaluate.exact import tabulate
from pubzoo.train.ppo import SelfPlayPPO
from pubzoo.train.runs.run_files import NASH_CONV


class LogNashConv(BaseCallback):
    """It measures the policy that would be stored, as often as the win rate is checked."""

    model: SelfPlayPPO

    def _on_training_start(self) -> None:
        model, self._checks = self.model, -1
        self._tree: GameTree | None = None
        # A network with memory would have to be walked to each information set, which takes seconds.
        if model.variant.game.deals and len(model.variant.members) == 1 and not model.recurrent:
            with contextlib.suppress(BadInput):  # the tree is too large
                self._tree = GameTree(model.variant.members[0])

    def _on_step(self) -> bool:
        return True

    def _on_rollout_end(self) -> None:
        due = int(self.model.progress * self.model.config.checks)
        if self._tree and due > self._checks:
            self._checks, policy = due, tabulate(self._tree, Player("policy", self.model.as_policy()))
            self.logger.record(NASH_CONV, sum(self._tree.gains(policy)))
