"""Finished games are kept: by a tournament that is killed, and by every command whose agent fails or is stopped."""

import json
import shutil
import signal
import subprocess
import sys
import time

import pyarrow.parquet as pq
import pytest

import pubzoo
from tests.helpers import ROOT, needs_signals
from tests.test_command_line import run  # noqa: F401
from tests.test_entrants import BLUFF, GUESS, bot, write
from tests.test_failures import Last

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
RANDOM = bot("return random.choice(list(self.seat.legal_moves().values()))", "import random")


def lines(folder):
    path = folder / "matches.jsonl"
    return path.read_bytes().count(b"\n") if path.exists() else 0


def wait_for(condition, process):
    while not condition():
        assert process.poll() is None
        time.sleep(0.01)


@pytest.mark.slow
def test_a_killed_tournament_ends_as_one_that_was_not(tmp_path, run):  # noqa: F811
    write(tmp_path / "class", dict.fromkeys(["a.py", "b.py", "c.py", "d.py"], RANDOM) | {"e.py": bot("1 / 0")})
    words = f"tournament --env {GUESS} --agents class --games 8 --workers 1"
    process = subprocess.Popen([sys.executable, "-m", "pubzoo", *words.split()], cwd=tmp_path)
    wait_for(lambda: lines(tmp_path / "tournament") >= 3, process)
    process.kill()
    process.wait()
    with (tmp_path / "tournament/matches.jsonl").open("ab") as file:
        file.write(b'\n{"format": 1, "match": ["a')
    assert "Going on from" in run(words)[1] and lines(tmp_path / "tournament") == 20 + 1
    run(f"{words} --out whole")
    for name in ("standings.csv", "matches.csv", "index.html"):
        assert (tmp_path / "tournament" / name).read_bytes() == (tmp_path / "whole" / name).read_bytes()


def test_a_late_or_edited_entrant_plays_only_its_own_matches(tmp_path):
    folder, out = write(tmp_path / "class", dict.fromkeys(["b.py", "c.py"], RANDOM)), tmp_path / "out"
    first = pubzoo.tournament(GUESS, [folder, "casual"], 8, workers=0, out=out)
    write(folder, {"a.py": RANDOM, "c.py": bot()})
    later = pubzoo.tournament(GUESS, [folder, "casual"], workers=0, out=out)
    assert (later.games, lines(out)) == (8, 6 + 10)
    assert later.matches["b", "casual"] == first.matches["b", "casual"]
    assert later.matches == pubzoo.tournament(GUESS, [folder, "casual"], 8, workers=0).matches


def test_another_tournaments_files_are_never_replaced(tmp_path, run):  # noqa: F811
    for day in ("monday", "friday"):
        write(tmp_path / day, {"ann.py": bot()})
        run(f"tournament --env {GUESS} --agents {day} casual --games 4 --workers 0")
    before = (tmp_path / "tournament/standings.csv").read_bytes()
    assert "monday" in (tmp_path / "tournament/tournament.json").read_text() and lines(tmp_path / "tournament-2") == 2
    for other, cause in (("casual expert --games 4", "other entrants"), ("casual expert --seed 1", "seed = 0")):
        status, _, errors = run(f"tournament --env {GUESS} --out tournament --agents {other}")
        assert status == 2 and cause in errors[0]
    assert pubzoo.tournament(GUESS, ["casual", "expert"], 4).write("tournament").parent.name == "tournament-3"
    assert (tmp_path / "tournament/standings.csv").read_bytes() == before


def test_a_stored_tournament_goes_on(tmp_path):
    out = shutil.copytree(ROOT / "tests/stored/tournament-1", tmp_path / "out")
    result = pubzoo.tournament(BLUFF, ["casual", "expert", "random"], out=out)
    stored = json.loads((out / "matches.jsonl").read_text().splitlines()[1])
    assert lines(out) == 6 and result.matches[*stored["match"][::2]].per_game["margin"].tolist() == stored["margin"]


class FailsOnce(Last):
    def act(self, observation):
        return super().act(observation) if self.games != 3 else 1 / 0


class Interrupted(Last):
    def act(self, observation):
        if self.games == 3:
            raise KeyboardInterrupt
        return super().act(observation)


class Slow(Last):
    def act(self, observation):
        time.sleep(0.3 * (self.games == 3))
        return super().act(observation)


@pytest.mark.parametrize("agent", [FailsOnce, Slow])
def test_review_and_collect_leave_out_only_the_game_that_failed(agent, tmp_path):
    with pytest.warns(UserWarning, match="Such games are forfeited"):
        found = pubzoo.review(GUESS, agent, games=5, move_seconds=0.2)
    with pytest.warns(UserWarning, match="Such games are forfeited"):
        path = pubzoo.collect(GUESS, [agent, *["casual"] * 3], 5, tmp_path / "games.parquet", move_seconds=0.2)
    assert (found.games, found.forfeits) == (4, 1) and set(pq.read_table(path)["game"].to_pylist()) == {0, 1, 3, 4}


def test_review_and_collect_keep_their_games_at_ctrl_c(tmp_path):
    with pytest.raises(KeyboardInterrupt) as caught:
        pubzoo.review(GUESS, Interrupted, games=5)
    assert caught.value.result.games == 2 and "interrupted" in caught.value.result.stopped
    with pytest.raises(KeyboardInterrupt) as caught:
        pubzoo.collect(GUESS, [Interrupted, *["casual"] * 3], 5, tmp_path / "games.parquet")
    assert set(pq.read_table(caught.value.result)["game"].to_pylist()) == {0, 1}


@needs_signals
def test_ctrl_c_keeps_the_games_of_a_bot_that_hangs_in_a_worker(tmp_path):
    hangs = "\n    games = 0\n    def reset(self): self.games += 1"
    write(tmp_path, {"b.py": bot("if self.games == 3: open('hung', 'w'); time.sleep(99)", "import time") + hangs})
    words = f"-m pubzoo compare --env {GUESS} --agent b.py:Bot --json r.json".split()
    process = subprocess.Popen([sys.executable, *words], cwd=tmp_path)
    wait_for((tmp_path / "hung").exists, process)
    time.sleep(0.3)
    process.send_signal(signal.SIGINT)
    assert process.wait() == 130 and json.loads((tmp_path / "r.json").read_text())["games"] == 8


def test_the_limit_holds_where_a_bot_cannot_be_interrupted_and_compiling_is_free(monkeypatch):
    from numba.core.compiler_lock import global_compiler_lock

    class Compiles(Slow):
        def act(self, observation):
            with global_compiler_lock:
                return super().act(observation)

    monkeypatch.delattr(signal, "pthread_kill")
    assert pubzoo.review(GUESS, Slow, games=5, move_seconds=0.1).forfeits == 1
    assert pubzoo.review(GUESS, Compiles, games=3, move_seconds=0.1).forfeits == 0


def test_exploit_times_its_agent_in_training_too():
    class Tires(Last):
        def act(self, observation):
            time.sleep(60 * (len(made) > 200))
            return super().act(observation)

        def reset(self):
            made.append(self)

    made = []
    with pytest.raises(pubzoo.BotFailure, match="s for a move") as caught:
        pubzoo.exploit(BLUFF, Tires, games=20, steps=200_000, move_seconds=0.2, search=False)
    assert caught.value.result.as_json()["stopped"] and caught.value.result.gain_ci is None


def test_a_folder_of_records_may_hold_results_too(tmp_path):
    env = pubzoo.make(GUESS)
    env.reset(seed=0)
    env.step(min(env.legal_moves().values()))
    result = pubzoo.compare(GUESS, "casual", games=4).as_json()
    write(tmp_path / "games", {"a.JSON": json.dumps(env.record()), "result.json": json.dumps(result), "l.json": "[]"})
    assert pq.read_table(pubzoo.collect(GUESS, records=tmp_path / "games", out=tmp_path / "g.parquet")).num_rows == 1
