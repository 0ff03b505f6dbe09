"""So many games against the same opponents, with memories kept."""

import json
import runpy

import numpy as np
import pytest

import pubzoo
from pubzoo.agents.loader import find_player
from pubzoo.train.config import resolve
from pubzoo.train.parts.tables import TrainingTables
from tests.helpers import ROOT
from tests.test_command_line import run  # noqa: F401
from tests.test_failures import Last, first_move

GAME = "red_or_black"


class Counter(pubzoo.MemoryPolicy):
    def __init__(self):
        self.seen = []

    def allocate(self, tables, players, rng):
        pass

    def probabilities_at(self, observations, masks, turns):
        self.seen += zip(turns.games.tolist(), turns.starts.tolist(), strict=True)
        return masks


def test_each_series_has_new_bots_that_see_every_game_end():
    made = []

    class Watcher(Last):
        def __init__(self, seat):
            super().__init__(seat)
            self.wins = []
            made.append(self)

        def finish(self):
            assert not self.seat.legal_moves() and len(self.wins) == self.games - 1
            self.wins.append(self.seat.name in self.seat.winners())

    result = pubzoo.compare(GAME, Watcher, "casual", 40, series=5)
    assert [bot.wins for bot in made] == (result.per_game["win"] > 0).reshape(8, 5).tolist()
    assert result.per_game["seat"].reshape(8, 5).tolist() == [[series % 4] * 5 for series in range(8)]
    assert np.allclose(result.by_game, result.per_game["win"].reshape(8, 5).mean(0))
    assert result.second_half == pytest.approx(result.by_game[2:].mean())
    made.clear()
    pubzoo.compare(GAME, Watcher, "casual", 40)
    assert [len(bot.wins) for bot in made] == [10] * 4


@pytest.mark.parametrize("against", ["casual", Last])
def test_a_policys_memory_is_cleared_once_a_series(against):
    pubzoo.compare(GAME, policy := Counter(), against, 24, series=3)
    assert [game for game, starts in policy.seen if starts] == [0] * 8
    assert {game for game, _ in policy.seen} == {0, 1, 2}


def test_a_language_model_hears_of_earlier_games_only_in_its_series():
    prompts = []
    model = pubzoo.text_agent(lambda prompt: prompts.append("Earlier games" in prompt) or first_move(prompt), at_once=1)
    pubzoo.compare(GAME, model, games=8)
    assert not any(prompts)
    prompts.clear()
    pubzoo.compare(GAME, model, games=16, series=2)
    assert np.count_nonzero(np.diff(prompts)) == 3 and not prompts[0]  # two waves of four series


def test_intervals_take_a_series_as_their_unit():
    class Moody(pubzoo.MemoryPolicy):
        """Plays well or badly for a whole series."""

        def allocate(self, tables, players, rng):
            self.good, self.rng = np.zeros(tables, bool), rng

        def probabilities_at(self, observations, masks, turns):
            self.good[turns.tables[turns.starts]] = self.rng.random(turns.starts.sum()) < 0.5
            return np.where(self.good[turns.tables, None], expert.probabilities(observations, masks), masks / 1.0)

    expert = pubzoo.load_policy("expert", pubzoo.make_batch(GAME, 1))
    result = pubzoo.compare(GAME, Moody(), "casual", 3000, series=50, versus="casual")
    means = result.per_game["margin"].reshape(60, 50).mean(1)
    assert np.ptp(result.margin_ci) == pytest.approx(4 * means.std(ddof=1) / 60**0.5, rel=0.05)
    assert np.ptp(result.margin_ci) > 1.3 * 4 * result.per_game["margin"].std() / 3000**0.5
    assert result.second_half_difference == pytest.approx(result.second_half - result.versus.second_half)


def test_training_tables_hold_the_crowds_traits_for_a_series():
    config = resolve({"series": 3, "env": "blind_mans_bluff", "tables": 16, "opponents": ["crowd"], "league_share": 0})
    crowd = find_player("crowd", config.variant())
    tables, games = TrainingTables(config, [crowd], crowd, 0, 0, 1), np.zeros(16, int)
    for _ in range(40):
        before = tables.room._traits.copy()
        dones = tables.step(slice(None), tables.masks.argmax(1), 0)[1]
        games += dones
        assert np.array_equal(tables.series_ended(dones), dones & (games % 3 == 0))
        assert np.array_equal((tables.room._traits != before).any((1, 2)), tables.series_ended(dones))
    assert games.min() > 6


def test_the_command_gives_the_curve(run, tmp_path):  # noqa: F811
    words = f"compare --env {GAME} --agent expert --against crowd --versus casual --series 4"
    status, out, _ = run(f"{words} --games 400 --json s.json")
    saved = json.loads((tmp_path / "s.json").read_text())
    assert (status, len(saved["by_game"]), len(saved["by_game_ci"])) == (0, 4, 4)
    assert f"{saved['by_game'][3]:.1%}" in out and f"second half {100 * saved['second_half_difference']:+.2f}" in out
    assert "multiple of the series' 4" in run(f"{words} --games 10")[2][0]


def test_the_adapting_example_gains_by_its_memory_alone(capsys):
    example = runpy.run_path(str(ROOT / "examples/adapting.py"))
    result = example["main"](games=1200)
    assert result.second_half_difference_ci[0] > 0 and "Gain in points" in capsys.readouterr().out
    plain = pubzoo.compare("bullshit", "lynx", "crowd", 1200, seed=1, series=20)
    assert np.array_equal(result.versus.per_game["win"], plain.per_game["win"])


def test_the_belief_head_example_learns_about_hidden_cards():
    example = runpy.run_path(str(ROOT / "examples/belief_head.py"))
    quick = {"tables": 64, "workers": 1, "optimizer": "adam", "keep_share": 1, "minibatch": 256}
    model = example["BeliefPPO"](example["Believer"], "bullshit", critic="state", seed=0, **quick)
    before, _ = example["guessing_errors"](model.policy)
    after, _ = example["guessing_errors"](model.learn(20_000).policy)
    assert after < 0.8 * before
