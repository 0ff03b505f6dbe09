"""Habits say which way a choice went and when, in every game, and add up as plain data."""

import json

import numpy as np
import pytest

import pubzoo
from pubzoo.agents.loader import find_player
from pubzoo.envs.parts.questions import HIGHER, LOWER
from pubzoo.envs.variant import Variant
from pubzoo.evaluate.advice.habits import Lapse, habit_of, sum_habits


def test_a_habit_of_4_pints_has_the_direction_the_drunk_cards_and_the_pint():
    env = pubzoo.make("four_pints")
    env.reset(seed=0)
    rng = np.random.default_rng(0)
    while not ("buy Stout" in env.legal_moves() and env.view(env.agent_selection)["one_from_bust"]):
        moves = env.legal_moves()
        env.step(moves.get("draw", rng.choice(list(moves.values()))))
    position = env.unwrapped.position
    assert habit_of(position, "draw", "buy Stout") == "draws with two Drunk cards rather than buy a Stout"
    assert habit_of(position, "pass", "draw") == "passes with two Drunk cards rather than draw"


@pytest.mark.parametrize("game", pubzoo.games())
def test_any_two_moves_make_a_habit_that_names_no_seat_and_tells_its_direction(game):
    env, rng, found = pubzoo.make(game, players=3 if game == "four_pints" else 5), np.random.default_rng(0), set()
    for seed in range(3):
        env.reset(seed=seed)
        for _ in range(100):
            if len(moves := list(env.legal_moves())) > 1:
                one, other = map(str, rng.choice(moves, 2, replace=False))
                texts = habit_of(env.unwrapped.position, one, other), habit_of(env.unwrapped.position, other, one)
                assert texts[0] != texts[1] and "player_" not in texts[0]
                found.add(texts[0])
            if not moves:
                break
            env.step(env.legal_moves()[rng.choice(moves)])
    assert len(found) > 2


def test_stored_lapses_add_up_a_game_with_the_costliest_first():
    small, large = Lapse("small", "buy Ale", "draw", 0.01), Lapse("large", "draw", "buy Stout", 0.05)
    games = [
        [small, small._replace(played="buy IPA"), large],
        [],
        [large._replace(loss=0.07)],
        [Lapse("gain", "a", "b", -1)],
    ]
    first, second = sum_habits(json.loads(json.dumps(games)))
    assert (first.text, first.played, first.instead, first.times) == ("large", "draw", "buy Stout", 0.5)
    assert (first.loss, first.loss_ci, second.played, second.loss) == (pytest.approx(0.03), None, "buy", 0.005)
    assert str(first) == "large, 0.5 times a game"
    assert sum_habits([[large, large]], seats=[2])[0].times == 1 and sum_habits([]) == []


def test_the_interval_is_over_games():
    losses = np.random.default_rng(0).normal(0.05, 0.01, 100)
    (habit,) = sum_habits([[Lapse("own", "a", "b", loss / 2)] * 2 for loss in losses])
    assert np.diff(habit.loss_ci)[0] == pytest.approx(2 * 1.984 * losses.std(ddof=1) / 10, rel=0.02)


def test_a_review_names_a_planted_habit_first_and_finds_none_in_the_reference():
    found = pubzoo.review("red_or_black", Contrary(), games=60, workers=0)
    first = found.habits[0]
    assert (
        first.text
        == "gives the least likely answer when asked for higher or lower rather than give the likeliest answer"
    )
    assert 0.7 < first.times <= 1 and 0 < first.loss_ci[0] < first.loss < first.loss_ci[1]
    assert json.loads(json.dumps(found.as_json()))["habits"][0]["text"] == first.text
    assert sum(habit.times for habit in pubzoo.review("red_or_black", "pretrained@greedy", games=8).habits) < 1


class Contrary(pubzoo.Policy):
    """`pretrained`, but for the wrong answer to the second question."""

    def __init__(self):
        self.variant = Variant("red_or_black", {})
        self.policy = find_player("pretrained", self.variant).source

    def probabilities(self, observations, masks):
        chances = self.variant.views(observations).quiz.chance
        worse = np.eye(masks.shape[1])[HIGHER + (chances[:, HIGHER] > chances[:, LOWER])]
        return np.where(masks[:, [HIGHER]] == 1, worse, self.policy.probabilities(observations, masks))
