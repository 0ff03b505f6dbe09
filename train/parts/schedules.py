"""Settings that run linearly from one value to another, while the budget may change under them."""

from dataclasses import dataclass, field

from pubzoo.train.config import TrainConfig

SCHEDULES = ("learning_rate", "entropy", "entropy_reward", "log_barrier", "margin_bonus", "imitation")
LATEST_RESTART = 0.75  # so that even a little more budget finds a quarter of the learning rate


@dataclass
class Schedules:
    positions: dict[str, float] = field(default_factory=lambda: dict.fromkeys(SCHEDULES, 0.0))  # each from 0 to 1
    progress: float = 0  # the share of the budget that was spent when they last moved

    def value(self, name: str, config: TrainConfig) -> float:
        first, last = getattr(config, name)
        return first + (last - first) * self.positions[name]

    def advance(self, progress: float) -> None:
        """What is left of each schedule is spread over what is left of the budget."""
        left = (1 - progress) / (1 - self.progress)
        self.positions = {name: 1 - (1 - position) * left for name, position in self.positions.items()}
        self.progress = progress

    def refit(self, before: TrainConfig, after: TrainConfig, progress: float) -> None:
        """A new schedule starts from its first value, and a larger budget winds the learning rate back to suit it."""
        self.positions |= {name: 0.0 for name in SCHEDULES if getattr(before, name) != getattr(after, name)}
        if (before.steps, before.seconds) != (after.steps, after.seconds):
            if progress < self.progress:
                self.positions["learning_rate"] = min(self.positions["learning_rate"], progress, LATEST_RESTART)
            self.progress = progress

    def rewind(self) -> None:
        self.positions = {name: min(position, self.progress) for name, position in self.positions.items()}
