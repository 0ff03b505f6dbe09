"""Failing never pays, costs nobody else their games, and is told in every output."""

import csv
import json
import signal
import time

import numpy as np
import pyarrow.parquet as pq
import pytest

import pubzoo
from pubzoo.workers.pool import usable_cores
from tests.helpers import python
from tests.test_command_line import run  # noqa: F401

BLUFF = "blind_mans_bluff"
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

BOTS = """
import ctypes, os, random, sys

class Last:
    def __init__(self, seat): self.seat, self.games = seat, 0
    def reset(self): self.games += 1
    def act(self, observation): return max(self.seat.legal_moves().values())

class Raises(Last):
    def act(self, observation): raise KeyError("\\x1b[2J[bold]oops")

class Cheats(Last):
    def act(self, observation): return 999

class Exits(Last):
    def act(self, observation): sys.exit(0)

class Unstoppable(Last):
    def act(self, observation):
        while self.games == 2 and self.seat.name == "player_0" and not os.path.exists("once"):
            open("once", "w").close()
            try: sum(range(10**12))
            except BaseException: pass
        return super().act(observation)

class Segfaults(Last):
    def __init__(self, seat): ctypes.string_at(0)

class Shares(Last):
    moves = 0
    def act(self, observation):
        Shares.moves += 1
        moves = list(self.seat.legal_moves().values())
        return moves[-1] if Shares.moves < 10 else random.choice(moves)
"""


class Last:
    def __init__(self, seat):
        self.seat, self.games = seat, 0

    def reset(self):
        self.games += 1

    def act(self, observation):
        return max(self.seat.legal_moves().values())


class Quits(Last):
    def act(self, observation):
        if self.games % 4 == 0:
            raise KeyError("losing")
        return super().act(observation)


@pytest.fixture
def bots(tmp_path):
    (tmp_path / "bots.py").write_text(BOTS)
    return f"{tmp_path}/bots.py:"


@pytest.mark.parametrize("reward", ["win", "margin", "score"])
def test_a_forfeit_is_no_better_than_playing_on(reward):
    with pytest.warns(UserWarning, match="Quits failed: KeyError: 'losing'"):
        result = pubzoo.compare("red_or_black", Quits, "casual", 80, versus=Last, reward=reward)
    forfeited = np.arange(80) // 4 % 4 == 3
    assert (result.games, result.forfeits, result.as_json()["forfeits"], result.versus.forfeits) == (80, 20, 20, 0)
    for name in ("win", "margin", "reward"):
        assert result.per_game[name][forfeited].max() <= result.versus.per_game[name].min()
        assert np.array_equal(result.per_game[name][~forfeited], result.versus.per_game[name][~forfeited])
    assert pubzoo.replay(result.failures[0].record).legal_moves()
    against = pubzoo.compare("red_or_black", "casual", Quits, 80, reward=reward)
    assert against.opponents_forfeits == 20 and against.per_game["win"][forfeited].all()


def test_an_agent_that_mostly_fails_is_an_error_with_its_cause(bots):
    with pytest.raises(pubzoo.BotFailure, match="oops") as caught:
        pubzoo.compare("red_or_black", bots + "Raises", workers=0)
    assert isinstance(caught.value.__cause__, KeyError) and caught.value.result.forfeits == 20_000


def test_a_tournament_counts_forfeits_in_every_output(tmp_path, run):  # noqa: F811
    (tmp_path / "=[red]bots.py").write_text(BOTS)
    agents = ["random", *(f"=[red]bots.py:{name}" for name in ("Last", "Raises", "Cheats", "Exits"))]
    words = "--env red_or_black --games 8 --workers 0 --json t.json --csv t.csv --agents"
    status, out, _ = run(f"tournament {words} {' '.join(agents)}")
    assert (status, "\x1b" in out, "forfeited" in out, out.count("pubzoo replay")) == (1, False, True, 3)
    result = json.loads((tmp_path / "t.json").read_text())
    assert {rating["agent"] for rating in result["ratings"][:2]} == set(agents[:2])
    assert [result["forfeits"][agent] >= 32 for agent in agents] == [False, False, True, True, True]
    assert all(pubzoo.replay(failure["record"]).legal_moves() for failure in result["failures"])
    rows = list(csv.DictReader((tmp_path / "t.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["against"], row["opponents_forfeits"]) for row in rows[:2]] == [
        ("'=[red]bots.py:Last", "0"),
        ("'=[red]bots.py:Raises", "8"),
    ]


def test_a_bot_that_stalls_is_out_after_three_times_but_our_own_slow_agents_are_not():
    stalls, handler = [], signal.getsignal(signal.SIGALRM)

    class Sleeps(Last):
        def act(self, observation):
            stalls.append(self)
            try:
                time.sleep(60)
            except BaseException:
                return super().act(observation)

    slow = pubzoo.text_agent(lambda prompt: time.sleep(0.06) or "[fold]", retries=0, name="slow")
    result = pubzoo.tournament(BLUFF, [Sleeps, "casual", slow], 2, move_seconds=0.03)
    assert [result.total(name, "forfeits") for name in result.agents] == [8, 0, 0]
    assert len(stalls) == 3 and "over 0.03 s for a move" in result.failures[0].cause
    assert (signal.getsignal(signal.SIGALRM), signal.getitimer(signal.ITIMER_REAL)) == (handler, (0, 0))
    assert not pubzoo.compare(BLUFF, "search", games=2, move_seconds=1e-6, workers=0).forfeits
    for wrong in (0, -1, float("nan"), "1", None):
        with pytest.raises(pubzoo.BadInput, match="move_seconds must be"):
            pubzoo.compare(BLUFF, Last, move_seconds=wrong)


def test_a_bot_that_ends_its_worker_or_must_be_killed_is_named(bots, tmp_path):
    words = ["--env", "red_or_black", "--games", 8, "--move-seconds", 0.3, "--json", "t.json", "--agents"]
    done = python(
        "-m", "pubzoo", "tournament", *words, bots + "Unstoppable", bots + "Segfaults", "casual", cwd=tmp_path
    )
    assert (done.returncode, "Traceback" in done.stderr) == (1, False), done.stderr
    assert "Segfaults failed: it ended its process (Segmentation fault). It is out" in done.stdout
    assert "Unstoppable failed: it took over 0.3 s for a move" in done.stdout
    result = json.loads((tmp_path / "t.json").read_text())
    assert (list(result["forfeits"].values()), result["stopped"]) == ([1, 32, 0], None)


def test_workers_change_nothing_for_a_bot_that_learns_in_its_class(bots):
    here, apart = (pubzoo.gauntlet(BLUFF, bots + "Shares", 20, workers=count).as_json() for count in (0, 1))
    assert here == apart


def test_an_interrupted_tournament_says_so_and_rates_only_those_that_have_played_both_ways():
    class Stops(Last):
        def act(self, observation):
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt) as caught:
        pubzoo.tournament(BLUFF, ["casual", Stops, "random", "expert"], 8)
    result = caught.value.result
    assert result.stopped == "it was interrupted while Stops was to move"
    assert {rating.agent for rating in result.ratings()} == {name for name, _ in result.matches} != set(result.agents)


def model(reply, max_calls=None, **settings):
    agent = pubzoo.text_agent(reply, name="model", **settings)
    agent.max_calls = max_calls
    return agent


def first_move(prompt):
    return "[" + prompt.rpartition("## Your moves")[2].split("[")[1].partition("]")[0] + "]"


def test_random_play_is_never_given_as_a_models_score(tmp_path):
    mute = model(lambda prompt: "?", retries=0)
    alone, opposed = pubzoo.compare(BLUFF, mute, games=8, versus="casual"), pubzoo.compare(BLUFF, "casual", mute, 8)
    assert [alone.as_json()[key] for key in ("win_rate", "margin", "difference", "unscored")] == [None] * 3 + [True]
    assert opposed.as_json()["margin"] is None and alone.as_json()["versus"]["margin"] is not None
    gauntlet = pubzoo.gauntlet(BLUFF, mute, 4)
    assert gauntlet.as_json()["mean"] is None and "Mean margin: not scored" in gauntlet.conclusions()[0]
    ranked = pubzoo.tournament(BLUFF, [mute, "casual", "expert"], 8)
    assert {rating.agent for rating in ranked.ratings()} == {"casual", "expert"}
    assert ranked.cross_table()[1][-1][:2] == ["model", "not scored"]
    first = dict(zip(*ranked.as_csv()[:2], strict=True))
    assert (first["margin"], first["agent_rating"], first["invalid_replies"] > 0) == (None, None, True)
    rows = pq.read_table(pubzoo.collect(BLUFF, [mute, *["casual"] * 3], 8, tmp_path / "c.parquet")).to_pylist()
    assert [row["invalid_reply"] for row in rows] == [row["seat"] == 0 and not row["forced"] for row in rows]


def test_the_default_size_fits_the_cap_and_a_stopped_match_scores_its_first_games(tmp_path):
    assert not pubzoo.compare(BLUFF, model(first_move, 100)).stopped
    assert not pubzoo.gauntlet(BLUFF, model(first_move, 200)).stopped
    assert not pubzoo.tournament(BLUFF, [model(first_move, 200), "casual", "expert"]).stopped
    whole = pubzoo.compare(BLUFF, model(first_move), games=100)
    with pytest.warns(UserWarning, match="only the finished games"):
        part = pubzoo.compare(BLUFF, model(first_move, 60), games=100)
    assert 16 <= part.games < 60 and "--max-calls" in part.as_json()["stopped"]
    assert np.array_equal(part.per_game["margin"], whole.per_game["margin"][: part.games])
    gauntlet = pubzoo.gauntlet(BLUFF, model(first_move, 150), 100)
    assert gauntlet.games >= 4 and gauntlet.stopped and gauntlet.as_json()["mean"] is not None
    path = pubzoo.collect(BLUFF, [model(first_move, 30), *["casual"] * 3], 100, tmp_path / "c.parquet")
    assert 8 < pq.read_table(path)["game"].to_numpy().max() < 30


def test_a_flag_for_a_language_model_is_refused_without_one(run, monkeypatch):  # noqa: F811
    monkeypatch.setenv("PUBZOO_TEMPERATURE", "")
    status, _, errors = run(f"compare --env {BLUFF} --agent pretrained --temperature 0")
    assert status == 2 and "--temperature is for an agent llm:MODEL" in errors[0]


@pytest.mark.parametrize(
    ("own", "files"),
    [
        ("0::/slice/job/step", {"slice/job/cpu.max": "150000 100000", "slice/job/step/cpu.max": "max 100000"}),
        ("1:cpu,cpuacct:/job", {"cpu/job/cpu.cfs_quota_us": "200000\n", "cpu/job/cpu.cfs_period_us": "100000\n"}),
    ],
)
def test_a_jobs_own_cgroup_limits_its_cores(own, files, monkeypatch):
    files = {f"/sys/fs/cgroup/{name}": text for name, text in files.items()} | {"/proc/self/cgroup": own}
    monkeypatch.setattr("loky.cpu_count", lambda: 64)
    monkeypatch.setattr("pathlib.Path.read_text", lambda path: files.get(str(path), ""))
    assert usable_cores() == 2
