"""A callback that checks the win rate and draws the progress bar."""

from typing import Self

from stable_baselines3.common.callbacks import BaseCallback

from pubzoo.agents.loader import Player
from pubzoo.envs.core.errors import plain
from pubzoo.envs.core.rng import derive_seed
from pubzoo.evaluate.compare import Comparison, play_match, result_in_words
from pubzoo.terminal import progress_bar, say
from pubzoo.train.ppo import SelfPlayPPO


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
