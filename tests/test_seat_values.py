"""A value for every seat, and the other setting that reaches inside the default network."""

import numpy as np
import pytest
import torch

import pubzoo
from pubzoo.agents.policy_file import read_policy
from pubzoo.train.config import resolve
from pubzoo.train.gae import credit_by_seat, seats_by_place
from tests.training import SMALL

SEATS = SMALL | {"critic": "seats"}


def test_a_choice_is_judged_by_its_seats_value_at_the_very_next_one():
    """Seat 0 chooses, the crowd's seat 1 moves, and seat 2 chooses twice. Then seat 0 wins."""
    seats, dones = np.array([[0], [-1], [2], [2]]), np.array([[False], [False], [False], [True]])
    values = np.array([[[0.1, 9, 0.3]], [[9, 9, 9]], [[0.4, 0.2, 9]], [[0.5, 0.7, 9]]], np.float32)
    rewards = np.zeros((4, 1, 3), np.float32)
    rewards[1, 0, 2], rewards[3, 0] = 0.25, (1, -0.5, -0.5)
    by_place = seats_by_place(np.array([[True, False, True]]), np.array([3]), 3)
    deltas = credit_by_seat(seats, values, rewards, dones, by_place, 1, 0).advantages[:, 0]
    np.testing.assert_allclose(deltas, [[0.1, 0, 0.35], [0, 0, 0], [0.1, 0.5, 0], [-1, 0.3, 0]], atol=1e-6)
    whole = credit_by_seat(seats, values, rewards, dones, by_place, 1, 1).advantages + values
    np.testing.assert_allclose(whole[0, 0], [1, 9, -0.25], atol=1e-6)
    halved = credit_by_seat(seats, values, rewards, dones, by_place, 0.5, 1).advantages + values
    assert halved[0, 0, 0] == pytest.approx(0.5)  # the discount falls only after the seat's own choices


def test_a_smaller_table_has_fewer_places():
    learners = np.array([[True, True, False, False]])
    assert seats_by_place(learners, np.array([2]), 4)[0, :2].tolist() == [[0, 1, -1, -1], [1, 0, -1, -1]]


def test_the_values_learn_and_resume_and_stay_out_of_the_policy(tmp_path):
    model = pubzoo.SelfPlayPPO("MlpPolicy", "red_or_black", player_counts=[2, 5], **SEATS)
    before = model.critic.weight.clone()
    model.learn(2000).save(tmp_path / "model.zip")
    assert before.shape[0] == 4 and not torch.equal(before, model.critic.weight)
    assert torch.equal(pubzoo.SelfPlayPPO.load(tmp_path / "model.zip").critic.weight, model.critic.weight)
    assert read_policy(tmp_path / "model.zip")[1].keys() == model.policy.state_dict().keys()


def test_they_learn_under_a_users_own_losses_too():
    class Own(pubzoo.SelfPlayPPO):
        def losses(self, batch):
            return (self.policy(batch.observations)[1] - batch.returns).square(), {}

    model = Own("MlpPolicy", "red_or_black", weight_decay=0, **SEATS)
    before = model.critic.weight.clone()
    assert not torch.equal(before, model.learn(2000).critic.weight)


def test_the_activity_penalty_idles_units():
    def firing(penalty):
        model = pubzoo.SelfPlayPPO("MlpPolicy", "red_or_black", activity_penalty=penalty, **SMALL).learn(30_000)
        observations = model.buffer.observations.flatten(0, 1)
        return (observations @ model.policy.weight0.T + model.policy.bias0 > 0).float().mean()

    assert firing(0.1) < 0.7 * firing(0)


@pytest.mark.parametrize("setting", [{"critic": "seats"}, {"activity_penalty": 0.1}])
def test_another_network_goes_without_unless_it_was_asked_for(setting, tmp_path):
    for game in ("four_pints", "red_or_black"):
        config = resolve({"env": game, "network": "gru"})
        assert (config.critic, config.activity_penalty) == ("observation", 0)
    file = tmp_path / "mine.toml"
    file.write_text('network = "gru"\n' + "".join(f"{key} = {value!r}\n" for key, value in setting.items()))
    for given in (({"network": "gru"} | setting, None), ({}, file)):
        with pytest.raises(pubzoo.BadInput, match="needs the network mlp"):
            resolve({"env": "four_pints"} | given[0], given[1])
