"""Self-play PPO with action masks: one network plays every seat, and learns from all of them.

    python train/ppo.py --env four_pints        # the same as `pubzoo train`; see --help

`act` samples an action, and `tables.step` hands it to the game's `step` through pubzoo/arena/room_loops.py. The choice
waits in the buffer, gets its advantage in `train`, and its gradient from `losses`.

The settings are in config.py, and each game's recipe in configs/. base/ has the networks, workers and callbacks.
A copy of this file runs too. For a PPO that stands alone, see examples/single_file_ppo.py.
"""

if __name__ == "__main__":  # before the imports, so that a mistyped flag need not wait for torch
    try:
        from pubzoo.script import run_trainer
    except ModuleNotFoundError as missing:
        raise SystemExit(f"{missing}: run `pip install -e .` in the checkout first") from None
    run_trainer(__file__)


import numpy as np
import torch
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.utils import explained_variance
from torch import Tensor

from pubzoo.agents.networks.mlp import sample_actions
from pubzoo.envs.core.table import NOBODY
from pubzoo.train.base.hooks import Hooks
from pubzoo.train.base.trainer import Trainer, clip_gradient
from pubzoo.train.buffer import Minibatch
from pubzoo.train.parts.distribution import MaskedCategorical
from pubzoo.train.parts.tables import Rows


class SelfPlayPPO(Trainer):
    """PPO for a table of several seats, as a Stable-Baselines3 algorithm.

    `SelfPlayPPO("MlpPolicy", "bullshit", seed=0).learn(1_000_000)` trains by the game's recipe. `policy` may also be
    "GruPolicy" or a network's class, and any setting may be given by name. `num_timesteps` counts every decision at
    the tables, and `choices` the learner's own.
    """

    def run(self, callback: Hooks) -> None:
        """Play, then learn from what was played, until the budget is spent. `learn` calls this in every worker."""
        while self.progress < 1:
            self.schedules.advance(self.progress)
            self.league.rotate(self.config, self.rng)
            callback.on_rollout_start()
            goes_on = self.collect_rollouts(callback)
            if callback.any_worker_stops(not goes_on):
                break
            callback.on_rollout_end()
            self.train()
            self.updates += 1
            callback.on_update_end()
            self.league.update(self.policy, self.config, self.updates)

    def collect_rollouts(self, callback: BaseCallback) -> bool:  # type: ignore[override]
        """Play `n_steps` choices at every table, and the rule-based and forced moves between.

        Returns False if a callback says stop.
        """
        tables, buffer = self.tables, self.buffer
        self.policy.eval()
        buffer.start_rollout()
        for step in buffer.steps:
            rows = tables.learners_rows()  # at the other tables, an opponent is to move
            actions = None if rows is None else self.act(step, rows)
            rewards, dones = tables.step(rows, actions, self.scheduled("margin_bonus"))
            buffer.add_outcomes(step, rewards, dones, tables.series_ended(dones))
            if entropy_reward := self.scheduled("entropy_reward"):
                buffer.pay_movers(step, -entropy_reward * buffer.logprobs[step])
            self.num_timesteps += tables.take_decisions()
            actions = np.where(buffer.seats[step] == NOBODY, NOBODY, buffer.actions[step])
            callback.update_locals({"actions": actions, "rewards": rewards, "dones": dones, "infos": [{}] * len(dones)})
            if not callback.on_step():
                return False
        return True

    @torch.no_grad()
    def act(self, step: int, rows: Rows) -> np.ndarray:
        """Sample an action at each of these tables, and keep what learning will need."""
        logits, values = self.observe(step, rows)
        actions, logprobs = sample_actions(logits.cpu().numpy(), self.tables.masks[rows], self.sampler)
        self.buffer.add_choices(step, rows, actions, logprobs, values.cpu().numpy())
        return actions

    def train(self) -> None:
        """Take gradient steps on the latest rollout."""
        buffer, config = self.buffer, self.config

        # A choice's advantage looks ahead to the same seat's next value, which need not be in the next row.
        advantages, usable = buffer.compute_gae(config.gamma, config.gae_lambda)
        returns = advantages + buffer.values
        if config.value_lambda is not None:  # values are better for a longer view, and advantages for less luck
            returns = buffer.compute_gae(config.gamma, config.value_lambda)[0] + buffer.values

        # A recurrent network learns from runs of one seat's choices.
        sequences = buffer.sequences(usable, config.sequence_length if self.recurrent else 1)
        # Choices whose advantage is near zero teach little, so a few of them can stand for the rest.
        sequences = sequences.sampled(np.abs(advantages), config.keep_share, self.rng)
        kept = self.count_choices(usable.sum(), sequences.choices)
        if kept < 2:
            return
        if config.normalize_advantage:
            advantages = self.group.standardize(advantages, usable.sum())

        gradient, statistics = self.prepare_to_train(), []
        minibatches = max(round(kept / config.minibatch), 1)
        for _ in range(config.epochs):
            for part in sequences.minibatches(minibatches, self.rng):
                gradient.zero_()
                if part.choices:  # a worker without any still joins in the sum
                    batch = buffer.minibatch(part, advantages, returns)
                    losses, figures = self.losses(batch)
                    losses = losses + self.auxiliary_losses(batch)
                    # The mean over all workers' rows. The weights make up for the choices left out.
                    ((losses * batch.weights).sum() * (minibatches / kept)).backward()
                    statistics.append(figures)
                clip_gradient(self.group.all_reduce(gradient), config.max_grad_norm)
                self.optimizer.step()

        if statistics:
            self.update_running_statistics(batch)
            for name in statistics[0]:
                self.logger.record(f"train/{name}", torch.stack([own[name] for own in statistics]).mean().item())
            self.logger.record("train/explained_variance", explained_variance(buffer.values[usable], returns[usable]))

    def losses(self, batch: Minibatch) -> tuple[Tensor, dict[str, Tensor]]:
        """Each choice's loss, [rows], and the figures to log."""
        config, (logits, values) = self.config, self.forward(batch)
        distribution = MaskedCategorical(logits, batch.legal)
        log_ratio = distribution.log_prob(batch.actions) - batch.logprobs
        ratio = log_ratio.exp()

        clipped = ratio.clamp(1 - config.clip_range, 1 + config.clip_range)
        policy_loss = -torch.minimum(ratio * batch.advantages, clipped * batch.advantages)
        value_loss = (values - batch.returns).square()
        entropy = distribution.entropy()
        losses = policy_loss + config.value_weight * value_loss - self.scheduled("entropy") * entropy

        if config.kl_penalty:  # mirror descent's KL(new ‖ old), estimated from the actions that were played
            losses = losses + config.kl_penalty * (ratio * log_ratio - ratio + 1)
        if log_barrier := self.scheduled("log_barrier"):  # unlike entropy's, its pull on a rare action lasts
            losses = losses + log_barrier * distribution.cross_entropy()
        if imitation := self.scheduled("imitation"):
            teachers = self.league.teachers_probs(batch.observations, batch.masks, config)
            losses = losses + imitation * distribution.cross_entropy(teachers)

        figures = {
            "policy_loss": policy_loss,
            "value_loss": value_loss,
            "entropy": entropy,
            "approx_kl": ratio - 1 - log_ratio,
            "clip_fraction": (ratio != clipped).float(),
        }
        return losses, {name: figure.detach() @ batch.weights / len(losses) for name, figure in figures.items()}

    def auxiliary_losses(self, batch: Minibatch) -> Tensor | float:
        """[rows], for what only training has: a critic, and a penalty that keeps most of the default network idle."""
        config = self.config
        losses: Tensor | float = 0
        if config.critic == "state":  # its values made the advantages; the policy's own go on as an extra task
            losses = config.value_weight * (self.critic(batch.observations, batch.others_views) - batch.returns) ** 2
        if config.activity_penalty:
            losses = losses + config.activity_penalty * self.network.activity(batch.observations)
        return losses
