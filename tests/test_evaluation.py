"""Comparisons, intervals and tournaments."""

import csv
import json

import numpy as np
import pytest

import pubzoo
from pubzoo.agents.loader import find_player
from pubzoo.envs.variant import Variant
from pubzoo.evaluate.compare import play_match
from pubzoo.evaluate.intervals import share_interval
from tests.helpers import python

BOTS = """
import os

class First:
    games = 0
    def __init__(self, seat): self.seat = seat
    def reset(self): First.games += 1
    def act(self, observation): return next(iter(self.seat.legal_moves().values()))

class Raises(First):
    def act(self, observation): raise KeyError("\\x1b[2J[bold]oops")

class Cheats(First):
    def act(self, observation): return 999

class Dies(First):
    def act(self, observation): os._exit(1)
"""


@pytest.mark.parametrize("name", ["blind_mans_bluff", "red_or_black"])
def test_an_agent_against_itself_covers_par_95_times_in_100(name):
    variant = Variant(name, {})
    casual = find_player("casual", variant)
    results = [play_match(variant, casual, casual, 200, seed) for seed in range(1200)]
    assert 0.925 < np.mean([r.win_rate_ci[0] <= r.par <= r.win_rate_ci[1] for r in results]) < 0.975
    assert 0.925 < np.mean([r.margin_ci[0] <= 0 <= r.margin_ci[1] for r in results]) < 0.975


def test_a_clean_sweep_still_has_an_interval():
    assert share_interval(np.ones(100)) == pytest.approx((0.963, 1), abs=0.001)


def test_a_users_bot_takes_every_seat_and_is_reset_before_each_game():
    seats = []

    class Counting:
        def __init__(self, seat):
            self.seat = seat

        def reset(self):
            seats.append(self.seat.name)

        def act(self, observation):
            return min(self.seat.legal_moves().values())

    result = pubzoo.compare("bullshit", Counting, "paranoid", games=8, max_steps=20)
    assert (result.games, result.truncated) == (8, 8)
    assert sorted(seats) == [f"player_{seat // 2}" for seat in range(8)]


def test_a_bot_and_its_compiled_twin_get_the_same_deals():
    class Paranoid:
        def __init__(self, seat):
            self.seat = seat

        def act(self, observation):
            return int(np.flatnonzero(observation["action_mask"])[0])

    class Batched(pubzoo.agents.policy.Policy):
        def probabilities(self, observations, masks):
            return np.eye(masks.shape[1])[masks.argmax(1)]

    slow, fast = (pubzoo.compare("pyramid", agent, agent, games=50) for agent in (Paranoid, Batched()))
    assert (slow.win_rate, slow.margin) == (fast.win_rate, fast.margin)


def test_ratings_follow_strength_and_do_not_depend_on_the_workers():
    here, apart = (pubzoo.tournament("ninety_nine", ["random", "expert", "random"], 600, workers=n) for n in (0, 2))
    assert here.as_json() == apart.as_json()
    best, second, third = here.ratings()
    assert best.agent == "expert"
    assert best.rating_ci[0] > second.rating_ci[1] > third.rating_ci[0]


def test_a_failing_bot_is_reported_with_a_record_and_the_rest_is_kept(tmp_path):
    (tmp_path / "=[red]bots.py").write_text(BOTS)
    agents = ["random", *(f"=[red]bots.py:{name}" for name in ("First", "Raises", "Cheats"))]
    words = ["--env", "red_or_black", "--games", 8, "--json", "t.json", "--csv", "t.csv", "--agents", *agents]
    done = python("-m", "pubzoo", "tournament", *words, cwd=tmp_path)
    assert (done.returncode, "Traceback" in done.stderr) == (1, False)
    assert "=[red]bots.py:Raises failed" in done.stdout
    assert "\x1b" not in done.stdout
    result = json.loads((tmp_path / "t.json").read_text())
    assert len(result["matches"]) == 2
    assert {failure["agent"] for failure in result["failures"]} == set(agents[2:])
    assert all(pubzoo.replay(failure["record"]).legal_moves() for failure in result["failures"])
    rows = list(csv.DictReader((tmp_path / "t.csv").read_text("utf-8-sig").splitlines()))
    assert {row["agent"] for row in rows} == {"random", "'=[red]bots.py:First"}


def test_a_bot_that_kills_its_worker_loses_only_its_own_matches(tmp_path, monkeypatch):
    monkeypatch.setattr("pubzoo.workers.pool.RETRIES", 1)
    (tmp_path / "bots.py").write_text(BOTS)
    result = pubzoo.tournament("red_or_black", ["random", "casual", f"{tmp_path}/bots.py:Dies"], 4, workers=2)
    assert (len(result.matches), len(result.failures)) == (2, 4)
