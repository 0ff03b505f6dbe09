"""The algorithm's arithmetic, and its life as a Stable-Baselines3 algorithm."""

import dataclasses
import functools
import pickle
import zipfile

import numpy as np
import pytest
import torch
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from stable_baselines3.common import callbacks
from stable_baselines3.common.callbacks import BaseCallback, CheckpointCallback

import pubzoo
from pubzoo.agents.loader import find_player
from pubzoo.agents.networks.modules import as_policy
from pubzoo.agents.networks.optimizers import WARM_UP_STEPS, new_optimizer
from pubzoo.train.buffer import Sequences
from pubzoo.train.runs.checkpoint import save_model
from pubzoo.train.runs.run_files import read_progress
from tests.training import SMALL

SELF_PLAY = SMALL | {"opponent_share": 0, "league_share": 0, "margin_bonus": 0, "keep_share": 1}


def model_for(game="red_or_black", policy="MlpPolicy", **settings):
    return pubzoo.SelfPlayPPO(policy, game, **SELF_PLAY | settings)


def advantages_by_definition(seats, values, rewards, dones, gamma, gae_lambda):
    """For one table: each choice's weighted sum of its seat's later deltas, by step."""
    deltas, following = {}, {}
    for step, seat in enumerate(seats):
        for later in range(step, len(seats)) if seat >= 0 else ():
            earned = rewards[step : later + 1, seat].sum()
            if dones[later]:
                deltas[step] = earned - values[step]
                break
            if later + 1 < len(seats) and seats[later + 1] == seat:
                deltas[step], following[step] = earned + gamma * values[later + 1] - values[step], later + 1
                break

    def advantage(step):
        return deltas[step] + gamma * gae_lambda * advantage(following.get(step)) if step in deltas else 0

    return {step: advantage(step) for step in deltas}


@pytest.mark.parametrize(("gamma", "gae_lambda"), [(1, 1), (0.9, 0.7), (0.5, 0), (0, 1)])
def test_credit_goes_to_the_same_seats_next_choice(gamma, gae_lambda):
    rng = np.random.default_rng(0)
    seats, values, rewards = rng.integers(-1, 3, (40, 6)), rng.normal(size=(40, 6)), rng.normal(size=(40, 6, 3))
    dones = rng.random((40, 6)) < 0.1
    advantages, usable = pubzoo.compute_gae(seats, values, rewards, dones, gamma, gae_lambda)
    for table in range(6):
        columns = (array[:, table] for array in (seats, values, rewards, dones))
        wanted = advantages_by_definition(*columns, gamma, gae_lambda)
        assert {step: advantages[step, table] for step in np.flatnonzero(usable[:, table])} == pytest.approx(
            wanted, abs=1e-5
        )


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"seats": np.full((2, 3), 4)}, "seats must be from"),
        ({"seats": np.zeros((2, 3))}, "whole numbers"),
        ({"values": np.full((2, 3), np.nan)}, "NaN"),
        ({"rewards": np.zeros((2, 3))}, "shape"),
        ({"rewards": np.zeros((2, 3, 14))}, "at most 13"),
        ({"dones": [[0], [0, 1]]}, "array of numbers"),
        ({"gamma": 2}, "from 0 to 1"),
    ],
)
def test_compute_gae_refuses_odd_arrays(change, message):
    sound = {"seats": np.zeros((2, 3), int), "rewards": np.zeros((2, 3, 4))}
    sound |= dict.fromkeys(("values", "dones"), np.zeros((2, 3)))
    with pytest.raises(pubzoo.BadInput, match=message):
        pubzoo.compute_gae(**sound | change)


def test_a_choice_left_open_is_learned_from_once_in_a_later_rollout():
    """With λ = 0, short rollouts must give the very advantages of one long one."""

    def learned(rollouts, length):
        model, found = model_for(rollout=length, reward="score"), []
        for _ in range(rollouts):
            model.collect_rollouts(model._init_callback(None))
            advantages, usable = model.buffer.compute_gae(0.9, 0)
            rows = (usable.nonzero()[1], model.buffer.actions[usable], model.buffer.logprobs[usable])
            found += zip(*rows, model.buffer.observations.numpy()[usable].sum(1), advantages[usable], strict=True)
        return np.array(sorted(found))

    whole = learned(1, 60)
    assert len(whole) > 32 * 50
    np.testing.assert_allclose(learned(20, 3), whole, atol=1e-5)


def a_minibatch(model):
    model.collect_rollouts(model._init_callback(None))
    advantages, usable = model.buffer.compute_gae(1, 1)
    sequences = model.buffer.sequences(usable, 4 if model.recurrent else 1)
    assert sorted(sequences.places[sequences.places >= 0]) == np.flatnonzero(usable).tolist()
    return model.buffer.minibatch(sequences, advantages, model.buffer.values)


@pytest.mark.parametrize(("ratio", "advantage", "loss", "learns"), [
    (1.1, 1, -1.1, True), (1.5, 1, -1.2, False), (0.5, 1, -0.5, True), (0.5, -1, 0.8, False), (1.5, -1, 1.5, True),
])  # fmt: skip
def test_the_objective_is_clipped(ratio, advantage, loss, learns):
    model = model_for(entropy=0, log_barrier=0, value_weight=0, clip_range=0.2)
    batch = a_minibatch(model)
    changed = {"logprobs": batch.logprobs - np.log(ratio), "advantages": torch.full_like(batch.returns, advantage)}
    losses, figures = model.losses(dataclasses.replace(batch, **changed))
    losses.sum().backward()
    assert losses.tolist() == pytest.approx([loss] * len(losses), abs=1e-5)
    assert any(parameter.grad.any() for parameter in model.policy.parameters()) == learns
    assert figures["clip_fraction"] == (abs(ratio - 1) > 0.2)
    assert figures["approx_kl"] == pytest.approx(ratio - 1 - np.log(ratio), abs=1e-5)


@pytest.mark.parametrize("policy", ["MlpPolicy", "GruPolicy"])
@pytest.mark.parametrize("shift", [0, -1000])
def test_learning_sees_the_probabilities_that_playing_used_at_any_scale_of_logits(policy, shift):
    model = model_for("ninety_nine", policy, rollout=40)
    with torch.no_grad():
        *_, weight, bias = model.policy.parameters()
        weight.mul_(100)
        bias[:-1] += shift
    losses, figures = model.losses(a_minibatch(model))
    assert figures["approx_kl"] < 1e-6 and losses.isfinite().all()


def test_the_torch_and_compiled_networks_agree():
    model, tables = (
        model_for(hidden=[70, 9], averaging=0, temperature=0.5).learn(2000),
        pubzoo.make_batch("red_or_black", 50, seed=0),
    )
    for _ in range(20):
        tables.step(tables.random_actions())
    compiled, in_torch = (
        policy.probabilities(tables.observations, tables.masks)
        for policy in (model.as_policy(), as_policy(model.policy, model.variant, 0.5))
    )
    np.testing.assert_allclose(compiled, in_torch, atol=1e-5)


def test_filtering_keeps_the_largest_advantages_without_bias_where_luck_is_lopsided():
    rng = np.random.default_rng(0)
    advantages = np.where(np.arange(100_000) % 10, 1.0, -9.0)  # their mean is 0, and that of the largest quarter -3
    kept = Sequences(np.arange(100_000)[:, None], np.ones(100_000)).sampled(np.abs(advantages), 0.25, rng)
    assert (advantages[kept.places] < 0).sum() == 10_000
    assert np.mean(advantages[kept.places[:, 0]] * kept.weights) == pytest.approx(0, abs=0.03)
    model = model_for(keep_share=0.25).learn(3000)
    assert model.choices_learned_from == pytest.approx(model.choices / 4, rel=0.15)


@pytest.mark.parametrize("policy", ["MlpPolicy", "GruPolicy"])
def test_save_load_and_predict(policy, tmp_path, monkeypatch):
    model, tables = model_for(policy=policy, critic="state").learn(1000), pubzoo.make_batch("red_or_black", 9, seed=0)
    model.save(tmp_path / "model")
    with monkeypatch.context() as patch:
        for module, name in ((pickle, "load"), (pickle, "loads"), (torch, "load")):
            patch.setattr(module, name, None)
        loaded = pubzoo.SelfPlayPPO.load(tmp_path / "model")
    assert loaded.num_timesteps == model.num_timesteps
    ours, theirs = (
        m.predict(tables.observations, action_masks=tables.masks, deterministic=True) for m in (model, loaded)
    )
    np.testing.assert_equal(ours, theirs)
    tables.step(model.predict(tables.observations, action_masks=tables.masks)[0])
    assert model.predict(tables.observations[0], action_masks=tables.masks[0])[0].shape == ()
    assert loaded.learn(1000, reset_num_timesteps=False).num_timesteps >= model.num_timesteps + 1000
    assert pubzoo.compare("red_or_black", pubzoo.sb3_agent(loaded), games=8).games == 8


def test_a_file_that_is_not_a_saved_model_gets_one_line(tmp_path):
    with zipfile.ZipFile(tmp_path / "stock.zip", "w") as archive:
        archive.writestr("data", "{}")
    (tmp_path / "text.zip").write_text("hello")
    for name in ("stock", "text.zip", "missing"):
        with pytest.raises(pubzoo.BadInput, match=name):
            pubzoo.SelfPlayPPO.load(tmp_path / name)


class OwnMetric(BaseCallback):
    def _on_step(self):
        self.logger.record("custom/steps", self.n_calls)
        self.logger.record("custom/word", "text")
        return self.n_calls < 20


def test_stock_callbacks_and_a_callbacks_own_keys(tmp_path):
    evaluation = MaskableEvalCallback(
        pubzoo.make_sb3("red_or_black", 4), eval_freq=10, best_model_save_path=tmp_path, verbose=0
    )
    stock = [OwnMetric(), CheckpointCallback(10, tmp_path / "saved"), evaluation]
    run = pubzoo.learn("red_or_black", out=tmp_path / "run", steps=10**6, callback=stock, quiet=True, **SELF_PLAY)
    log = read_progress(run)
    assert [row["custom/steps"] for row in log if "train/approx_kl" in row] == [8, 16]
    assert {"train/clip_fraction", "train/explained_variance", "eval/mean_reward"} <= {
        key for row in log for key in row
    }
    saved = [*(tmp_path / "saved").iterdir(), tmp_path / "best_model.zip"]
    assert len(saved) == 3 and all(pubzoo.SelfPlayPPO.load(path).num_timesteps for path in saved)


def test_what_self_play_cannot_do_is_refused_by_name():
    for attempt, message in (
        (lambda: pubzoo.SelfPlayPPO("MlpPolicy", pubzoo.make_sb3("red_or_black", 2)), "game's name"),
        (lambda: model_for(target_kl=0.1), "target_kl"),
        (lambda: model_for(policy="CnnPolicy"), "CnnPolicy"),
        (lambda: model_for().learn(10, use_masking=False), "use_masking"),
        (lambda: model_for(policy="GruPolicy", network="mlp"), "network"),
        (lambda: model_for(teacher="casual"), "teacher does nothing without imitation"),
        (lambda: model_for(sequence_length=4), "sequence_length does nothing"),
        (lambda: model_for(lerning_rate=0.1), "did you mean 'learning_rate'"),
        (lambda: pubzoo.learn("red_or_black", rewind=True), "rewind goes with resume"),
        (lambda: model_for().predict(np.zeros((2, 5))), "features"),
    ):
        with pytest.raises(pubzoo.BadInput, match=message):
            attempt()


def test_a_saved_model_keeps_changed_settings_its_agents_and_its_class(tmp_path):
    class MyPPO(pubzoo.SelfPlayPPO):
        pass

    model = MyPPO("MlpPolicy", "red_or_black", **SELF_PLAY)
    model.gamma, model.learning_rate = 0.5, 1e-5
    model.save(tmp_path / "model")
    loaded = MyPPO.load(tmp_path / "model")
    assert (loaded.gamma, loaded.learning_rate) == (0.5, 1e-5)
    with pytest.raises(pubzoo.BadInput, match="trained by MyPPO"):
        pubzoo.SelfPlayPPO.load(tmp_path / "model")
    for name in ("random", "expert"):  # the second is also the one that it watches
        assert MyPPO.load(tmp_path / "model", opponents=[name]).learn(100).provenance.met == {name}
    assert MyPPO.load(tmp_path / "model", custom_objects={"n_steps": 4}, verbose=0).n_steps == 4


def test_a_finished_model_goes_on_learning_and_a_new_schedule_starts_at_its_first_value():
    model, rates = model_for(learning_rate=(0.004, 0), margin_bonus=(1, 0)).learn(10_000), []

    def note(*_):
        rates.append((model.scheduled("learning_rate"), model.scheduled("margin_bonus")))
        return True

    model.learn(1000, callback=note, reset_num_timesteps=False)
    assert rates[0][0] == pytest.approx(0.001) and rates[0][1] < 0.1
    model.learning_rate, before = (0.002, 0.001), len(rates)
    model.learn(5000, callback=note, reset_num_timesteps=False)
    assert (rates[before][0], rates[-1][0]) == pytest.approx((0.002, 0.001), rel=0.1)


def test_the_progress_bar_and_the_episodes_are_as_in_sb3(monkeypatch):
    bars, tqdm = [], callbacks.tqdm
    monkeypatch.setattr(callbacks, "tqdm", lambda **given: bars.append(tqdm(**given)) or bars[-1])
    model = model_for(opponents=["random"], opponent_share=1, reward="win", reward_scale=7).learn(
        5000, progress_bar=True
    )
    assert bars[0].n == model.num_timesteps >= bars[0].total == 5000
    returns = [episode["r"] for episode in model.ep_info_buffer]
    assert (min(returns), max(returns)) == pytest.approx((-1 / 3, 1))
    assert all(episode["l"] >= 16 for episode in model.ep_info_buffer)


def test_the_stored_policy_is_the_moving_average_of_the_weights(tmp_path):
    model, seen = model_for(averaging=0.1), []
    train = model.train
    model.train = lambda: (train(), seen.append(model.policy.bias1.detach().numpy().copy()))
    model.learn(2000).save(tmp_path / "model")
    wanted = functools.reduce(lambda average, latest: 0.1 * average + 0.9 * latest, seen)
    for own in (model, pubzoo.SelfPlayPPO.load(tmp_path / "model")):
        np.testing.assert_allclose(own.as_policy().arrays["bias1"], wanted, atol=1e-8)
        np.testing.assert_array_equal(own.policy.bias1.detach(), seen[-1])
    assert not np.allclose(wanted, seen[-1], atol=1e-8)


@pytest.mark.parametrize("policy", ["MlpPolicy", "GruPolicy"])
def test_the_temperature_sharpens_the_stored_policy_and_leaves_training_alone(policy, tmp_path):
    plain, sharp = (model_for(policy=policy, temperature=own).learn(2000) for own in (1, 0.5))
    save_model(tmp_path, sharp, "")
    tables = pubzoo.make_batch("red_or_black", 20, seed=0)

    def probs(agent):
        checked = find_player(agent, plain.variant).checked(plain.variant, 20)
        return checked.answer(tables.observations, tables.masks, tables.seats, np.arange(20))

    squared = probs(plain.as_policy()) ** 2
    for agent in (sharp.as_policy(), tmp_path):
        np.testing.assert_allclose(probs(agent), squared / squared.sum(1, keepdims=True), atol=1e-9)
    assert not np.allclose(probs(tmp_path), probs(plain.as_policy()), atol=1e-4)


def test_the_log_barrier_revives_an_action_that_entropy_has_lost():
    def pull_on_red(**bonus):
        model = model_for(**{"entropy": 0, "log_barrier": 0, "value_weight": 0} | bonus)
        *_, bias = model.policy.parameters()
        bias.data[0] = -30
        batch = a_minibatch(model)
        losses, _ = model.losses(dataclasses.replace(batch, advantages=torch.zeros_like(batch.returns)))
        losses[batch.masks[:, 0] == 1].mean().backward()
        return -bias.grad[0].item()

    assert (pull_on_red(log_barrier=1), pull_on_red(entropy=1)) == pytest.approx((0.5, 0), abs=1e-5)


def test_the_entropy_reward_pays_each_mover_for_its_own_surprise():
    plain, paid = (model_for(entropy_reward=weight) for weight in (0, 0.5))
    buffers = []
    for model in (plain, paid):
        model.train = lambda model=model: buffers.append(model.buffer)
        model.learn(1)
    before, after = buffers
    is_mover = after.seats[..., None] == np.arange(after.rewards.shape[-1])
    surprise = -after.logprobs[..., None] * is_mover
    assert surprise.max() > 0
    np.testing.assert_allclose(after.rewards - before.rewards, 0.5 * surprise, atol=1e-6)


def test_values_may_learn_with_another_lambda_than_advantages():
    class Checked(pubzoo.SelfPlayPPO):
        def train(self):
            buffer, minibatch = self.buffer, self.buffer.minibatch
            self.wanted = buffer.compute_gae(1, 0)[0], buffer.compute_gae(1, 1)[0] + buffer.values
            buffer.minibatch = lambda part, *given: (setattr(self, "given", given), minibatch(part, *given))[1]
            super().train()

    settings = {"gamma": 1, "gae_lambda": 0, "value_lambda": 1, "normalize_advantage": False}
    model = Checked("MlpPolicy", "red_or_black", **SELF_PLAY | settings).learn(1)
    for given, wanted in zip(model.given, model.wanted, strict=True):
        np.testing.assert_array_equal(given, wanted)


@pytest.mark.parametrize("optimizer", ["adam", "soap"])
def test_weight_decay_shrinks_a_weight_that_has_no_gradient(optimizer):
    weight = torch.nn.Parameter(torch.ones(2, 2))
    weight.grad, stepper = torch.zeros(2, 2), new_optimizer(optimizer, [weight], weight_decay=0.5)
    stepper.param_groups[0]["lr"] = 0.1
    stepper.state[weight]["step"].fill_(WARM_UP_STEPS)
    stepper.step()
    np.testing.assert_allclose(weight.detach(), 0.95, rtol=1e-6)
