"""Self-play PPO with action masks: one network plays every seat, and learns from all of them.

    python train/ppo.py --env four_pints        # the same as `pubzoo train`; see --help

This file is the algorithm. Its parts are in gae.py (credit by seat), buffer.py, tables.py (who plays whom),
team.py (workers), base.py (networks and schedules) and algorithm.py (Stable-Baselines3's interface).
"""

if __name__ == "__main__":  # before the imports, so that a mistyped flag need not wait for torch
    try:
        from pubzoo.cli import main
    except ModuleNotFoundError as missing:
        raise SystemExit(f"{missing}: run `pip install -e .` in the checkout first") from None
    from pubzoo.cli.training import refuse_an_edited_copy

    refuse_an_edited_copy(__file__)
    main("train")

import numpy as np
import torch
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.utils import explained_variance
from torch import Tensor

from pubzoo.agents.mlp import sample_actions
from pubzoo.envs.core.errors import BadInput
from pubzoo.train.algorithm import SelfPlayAlgorithm
from pubzoo.train.buffer import Minibatch
from pubzoo.train.tables import Rows

ILLEGAL = -1e30  # added to a logit, it leaves a probability of exactly 0; -inf would make the entropy NaN


class SelfPlayPPO(SelfPlayAlgorithm):
    """PPO for a table of several seats, as a Stable-Baselines3 algorithm.

    `SelfPlayPPO("MlpPolicy", "bullshit", seed=0).learn(1_000_000)` trains by the game's recipe. `policy` may also be
    "GruPolicy" or a network's class, and any setting may be given by name. `num_timesteps` counts every decision at
    the tables, and `choices` the learner's own.
    """

    def run(self, callback: BaseCallback) -> None:
        """Play, then learn from what was played, until the budget is spent. Every worker runs this."""
        while self.progress < 1:
            self.advance_schedules()
            callback.on_rollout_start()
            goes_on = self.collect_rollouts(callback)
            if not self.all_go_on(goes_on):
                break
            callback.on_rollout_end()
            self.follow_the_lead()
            self.train()
            self.end_update()

    def collect_rollouts(self, callback: BaseCallback) -> bool:  # type: ignore[override]
        """Make `n_steps` moves at every table. Returns False if a callback says stop."""
        tables, buffer = self.tables, self.buffer
        self.policy.eval()
        buffer.start_rollout()
        for step in buffer.steps:
            rows = tables.learners_rows()  # at the other tables, an opponent is to move
            actions = None if rows is None else self.act(step, rows)
            rewards, dones = tables.step(rows, actions, self.scheduled(self.config.margin_bonus))
            buffer.add_outcomes(step, rewards, dones)
            if entropy_reward := self.scheduled(self.config.entropy_reward):
                buffer.pay_movers(step, -entropy_reward * buffer.logprobs[step])
            self.num_timesteps += tables.take_decisions()
            callback.update_locals({"actions": actions, "rewards": rewards, "dones": dones, "infos": [{}] * len(dones)})
            if not callback.on_step():
                return False
        return True

    @torch.no_grad()
    def act(self, step: int, rows: Rows) -> np.ndarray:
        """Sample an action at each of these tables, and keep what learning will need."""
        buffer = self.buffer
        observations, others_views = buffer.add_observations(step, self.tables, rows)
        if self.recurrent:
            logits, values, memory = self.policy(observations, buffer.recall(step, rows))
            buffer.remember(step, rows, memory)
        else:
            logits, values = self.policy(observations)
        if self.critic:
            values = self.critic(observations, others_views)
        actions, logprobs = sample_actions(logits.cpu().numpy(), self.tables.masks[rows], self.sampler)
        buffer.add_choices(step, rows, actions, logprobs, values.cpu().numpy())
        return actions

    def train(self) -> None:
        """Take gradient steps on the latest rollout."""
        buffer, config = self.buffer, self.config
        self.policy.train()

        # A choice's advantage looks ahead to the same seat's next choice, not to the next row.
        advantages, usable = buffer.compute_gae(self.gamma, self.gae_lambda)
        returns = advantages + buffer.values
        if config.value_lambda is not None:  # values are better for a longer view, and advantages for less luck
            returns = buffer.compute_gae(self.gamma, config.value_lambda)[0] + buffer.values

        # A recurrent network learns from runs of one seat's choices.
        sequences = buffer.sequences(usable, config.sequence_length if self.recurrent else 1)
        # Choices whose advantage is near zero teach little, so a few of them can stand for the rest.
        sequences = sequences.sampled(np.abs(advantages), config.keep_share, self.rng)

        choices, kept, total, squares = self.team.sum_numbers(
            usable.sum(), sequences.choices, advantages[usable].sum(), np.square(advantages[usable]).sum()
        )
        self.choices += int(choices)
        if kept < 2:
            return
        self.choices_learned_from += int(kept)
        if self.normalize_advantage:
            mean = total / choices
            advantages = (advantages - mean) / (max(squares / choices - mean**2, 0) ** 0.5 + 1e-8)

        self.optimizer.param_groups[0]["lr"] = self.scheduled(self.learning_rate)
        minibatches, statistics = max(round(kept / self.batch_size), 1), []
        for _ in range(self.n_epochs):
            for part in sequences.minibatches(minibatches, self.rng):
                self.gradient.zero_()
                if part.choices:  # a worker without any still joins in the sum
                    batch = buffer.minibatch(part, advantages, returns)
                    losses, figures = self.losses(batch)
                    ((losses * batch.weights).sum() * (minibatches / kept)).backward()
                    statistics.append(figures)
                self.team.sum(self.gradient)
                norm = self.gradient.norm().item()
                if not np.isfinite(norm):
                    raise BadInput("training diverged: the gradient is not finite; lower the learning_rate")
                self.gradient.mul_(min(self.max_grad_norm / (norm + 1e-6), 1))
                self.optimizer.step()

        if statistics:
            for name in statistics[0]:
                self.logger.record(f"train/{name}", torch.stack([own[name] for own in statistics]).mean().item())
            self.logger.record("train/explained_variance", explained_variance(buffer.values[usable], returns[usable]))

    def losses(self, batch: Minibatch) -> tuple[Tensor, dict[str, Tensor]]:
        """Each choice's loss, [rows], and the figures to log."""
        logits, values = self.forward(batch)
        all_logprobs = (logits + (1 - batch.masks) * ILLEGAL).log_softmax(1) * batch.masks  # 0 where illegal
        log_ratio = all_logprobs.gather(1, batch.actions[:, None]).squeeze(1) - batch.logprobs
        ratio = log_ratio.exp()

        clip_range = self.scheduled(self.clip_range)
        clipped = ratio.clamp(1 - clip_range, 1 + clip_range)
        policy_loss = -torch.minimum(ratio * batch.advantages, clipped * batch.advantages)
        value_loss = (values - batch.returns).square()
        entropy = -(all_logprobs.exp() * all_logprobs).sum(1)
        losses = policy_loss + self.vf_coef * value_loss - self.scheduled(self.ent_coef) * entropy

        if log_barrier := self.scheduled(self.config.log_barrier):  # unlike entropy's, its pull on a rare action lasts
            losses = losses - log_barrier * all_logprobs.sum(1) / batch.masks.sum(1)
        if self.critic:  # its values made the advantages; the policy's own value head goes on as an extra task
            value_loss = (self.critic(batch.observations, batch.others_views) - batch.returns).square()
            losses = losses + self.vf_coef * value_loss
        if imitation := self.scheduled(self.config.imitation, self.config.imitation_span):
            losses = losses - imitation * (self.teachers_probs(batch) * all_logprobs).sum(1)

        figures = {
            "policy_loss": policy_loss,
            "value_loss": value_loss,
            "entropy": entropy,
            "approx_kl": ratio - 1 - log_ratio,
            "clip_fraction": (ratio != clipped).float(),
        }
        return losses, {name: figure.detach() @ batch.weights / len(losses) for name, figure in figures.items()}

    def forward(self, batch: Minibatch) -> tuple[Tensor, Tensor]:
        """Logits and values. A recurrent network is unrolled from the memory that it had when it played."""
        if not self.recurrent:
            return self.policy(batch.observations)
        outputs, memory = [], batch.memory
        for observations in batch.observations.split(batch.rows_a_step):
            logits, values, memory = self.policy(observations, memory[: len(observations)])
            outputs.append((logits, values))
        all_logits, all_values = zip(*outputs, strict=True)
        return torch.cat(all_logits), torch.cat(all_values)
