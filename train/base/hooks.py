"""The callbacks that every run has, in every worker. They come after the user's own."""

from collections.abc import Callable, Sequence
from typing import Any

from stable_baselines3.common.callbacks import BaseCallback, CallbackList, ProgressBarCallback

from pubzoo.agents.provenance import lasting_name
from pubzoo.train.config import SNAPSHOT


class Hook(BaseCallback):
    """A callback that also hears when an update's gradient steps are done."""

    model: Any  # a Trainer, which stands above this file

    def _on_step(self) -> bool:
        return True

    def on_update_end(self) -> None:
        pass


class RecordProvenance(Hook):
    """Notes whom the policy is about to meet. A user's callback may just have loaded other weights."""

    def _on_training_start(self) -> None:
        model, config, meets = self.model, self.model.config, set()
        model.notice_other_weights()
        if model.provenance.met is not None and model.progress < 1:
            meets = {lasting_name(player, model.variant) for player in model.opponents}
            if config.teacher != SNAPSHOT and max(model.scheduled("imitation"), config.imitation[1]):
                meets.add(config.teacher)
        model.provenance.start_learning(meets)


class Broadcast(Hook):
    """A user's callbacks run in the main worker alone, so the others take its settings and weights."""

    def _broadcast(self) -> None:
        model = self.model
        model.config, model.schedules = model.group.broadcast((model.config, model.schedules), model.networks())

    _on_training_start = _on_rollout_end = _broadcast

    def on_update_end(self) -> None:
        if self.model.properties.differs_in_train_mode:  # each worker has its own running statistics
            self._broadcast()


class ChooseStoredPolicy(Hook):
    """Averages the weights, unless they have diverged, and now and then picks the form that plays best."""

    def on_update_end(self) -> None:
        model = self.model
        model.check_not_diverged()
        model.stored.update(model.policy, model.config, model.updates)
        if model.group.is_main and model.stored.is_due(model.updates):
            model.stored.choose(model.policy, model.config, model.opponents, model.num_timesteps, final=False)


class LogUpdate(Hook):
    def on_update_end(self) -> None:
        model = self.model
        model.ep_info_buffer.extend({**episode, "t": model.seconds} for episode in model.tables.take_episodes())
        model._current_progress_remaining = 1 - model.progress
        for habit, rate in model.tables.take_habits().items():
            self.logger.record(f"play/{habit}", rate)
        self.logger.record("train/learning_rate", model.scheduled("learning_rate"))
        if model.updates % model.log_interval == 0:
            model.dump_logs()


class Hooks(CallbackList):
    """All the callbacks of one worker."""

    model: Any
    clock: Callable[[], float]  # the run's seconds

    def __init__(self, users: Sequence[BaseCallback]) -> None:
        self._own = [RecordProvenance(), Broadcast(), ChooseStoredPolicy(), LogUpdate()]
        super().__init__([*users, *self._own])

    def _on_rollout_start(self) -> None:
        super()._on_rollout_start()
        self._steps_before = self.model.num_timesteps

    def any_worker_stops(self, stops: bool) -> bool:
        """After a rollout, the workers agree on this, and on the steps and seconds that are spent."""
        model = self.model
        own = (stops, model.num_timesteps - self._steps_before, self.clock() * model.group.is_main)
        stopping, steps, model.seconds = model.group.sum_numbers(*own)
        model.num_timesteps = self._steps_before + int(steps)
        return bool(stopping)

    def on_update_end(self) -> None:
        for hook in self._own:
            hook.on_update_end()


class ProgressBar(ProgressBarCallback):
    """SB3's counts a decision for each table and step, and the opponents make more."""

    def _on_training_start(self) -> None:
        self._before = self.model.num_timesteps
        super()._on_training_start()
        self.pbar.total = self.pbar.total if self.pbar.total > 0 else None  # a budget in seconds has none

    def _on_step(self) -> bool:
        self.pbar.update(self.model.num_timesteps - self._before - self.pbar.n)
        return True

    def _on_training_end(self) -> None:
        self._on_step()
        super()._on_training_end()
