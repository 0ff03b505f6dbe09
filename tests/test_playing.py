"""`pubzoo play` and `pubzoo replay`."""

import json
import os
import signal
import subprocess
import sys

import pytest

import pubzoo
from pubzoo.envs.episodes.chronicle import Chronicle
from tests.helpers import ROOT
from tests.test_command_line import run as run


@pytest.fixture
def played(run, tmp_path, monkeypatch):
    """What a game prints, and the moves of player_0 in its record."""
    monkeypatch.setenv("COLUMNS", "80")

    def played(flags, *lines):
        status, out, _ = run(f"play --out g.json --seed 1 {flags}", "".join(f"{line}\n" for line in lines))
        history = pubzoo.replay(json.loads((tmp_path / "g.json").read_text())).history("player_0")
        (tmp_path / "g.json").unlink()
        assert status == 0
        return out, [line.removeprefix("player_0: ") for line in history if line.startswith("player_0: ")]

    return played


def test_what_is_typed_means_what_it_looks_like(played):
    assert played("--env screw_the_dealer --against casual", "1", "8", "10")[1][:2] == ["guess 8", "guess T"]
    assert played("--env screw_the_dealer --against casual", "q")[1] == ["guess Q"]
    assert played("--env bullshit --against casual", "7")[1] == ["lay 7"]
    assert played("--env bullshit --against casual", "7 banana", "7 10")[1] == ["lay 7", "lay T", "done"]
    assert played("--env red_or_black --against casual", "2")[1][0] == "black"


@pytest.mark.parametrize("name", pubzoo.games())
def test_every_screen_fits_the_terminal(played, name):
    out, _ = played(f"--env {name} --against casual", "help", "rules", "notes", "table", "nonsense")
    assert max(len(line.removeprefix("> ")) for line in out.splitlines()) <= 80
    assert " ".join(out.split()).count(" ".join(pubzoo.make(name).rules_text().split())) == 2


def test_forced_moves_play_themselves(played):
    out, moves = played("--env pyramid --against casual")
    assert set(moves) == {"hold"} and "2) lay" in out


def test_the_challenge_can_be_put_off(played):
    def asked_and_passed(*lines):
        out, moves = played("--env kings --against casual --seed 2", *lines)
        return out.count("2) touch"), moves.count("pass")

    assert asked_and_passed("wait 2") == (2, 2)
    anything = ["1", "never 0", "never 1", "never 2", "never 3", "never 4", "never 5", "never 6", "never 7"] * 60
    assert asked_and_passed("wait", *anything) == (1, 39)


def test_expert_stands_in_where_no_shipped_policy_fits(played, run):
    out, _ = played("--env blind_mans_bluff --set max_bet=9", "hint")
    assert "against expert. No pretrained policy fits" in out and "expert would play" in out
    assert run("play --env blind_mans_bluff --set max_bet=9 --against pretrained")[0] == 2


def test_a_bots_illegal_move_does_not_show_its_hand(run, tmp_path):
    bot = "class Bot:\n def __init__(self, seat): pass\n def act(self, observation): return 99\n"
    (tmp_path / "bot.py").write_text(bot)
    status, _, errors = run("play --env bullshit --seed 1 --seat 1 --against bot.py:Bot")
    assert (status, errors) == (2, ["pubzoo: bot.py:Bot failed: it played an illegal move"])
    assert len(list(tmp_path.glob("game-*.json"))) == 1


def test_a_bad_output_path_is_refused_before_any_play(run, tmp_path):
    (tmp_path / "file").touch()
    status, out, errors = run("play --env red_or_black --out file/g.json", "1\n")
    assert (status, out, "cannot write" in errors[0]) == (2, "", True)
    assert "cannot write" in run("replay none.json --gif file/g.gif")[2][0]


@pytest.mark.skipif(not hasattr(signal, "SIGHUP"), reason="no such signal")
def test_the_record_is_saved_when_the_terminal_closes(tmp_path):
    command = [sys.executable, "-um", "pubzoo", "play", "--env", "four_pints", "--against", "casual", "--seed", "1"]
    environment = os.environ | {"PYTHONPATH": str(ROOT), "PYTHONIOENCODING": "cp1250"}  # which has no pound sign
    with subprocess.Popen(
        command,
        cwd=tmp_path,
        env=environment,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),  # under nohup it would be ignored
    ) as game:
        assert any(line.startswith(b"1) draw") for line in game.stdout)
        game.stdout.close()
        game.send_signal(signal.SIGHUP)
        game.wait(60)
    (record,) = tmp_path.glob("game-*.json")
    assert pubzoo.replay(json.loads(record.read_text())).legal_moves()


def test_replay_reads_each_line_of_the_history_once(run, tmp_path, monkeypatch):
    env = pubzoo.make("bullshit", max_steps=60)
    env.reset(seed=0)
    while moves := env.legal_moves():
        env.step(min(moves.values()))
    (tmp_path / "g.json").write_text(json.dumps(env.record()))
    whole, read, history = env.history("player_1"), [], Chronicle.history

    def counted(*arguments):
        read.extend(lines := history(*arguments))
        return lines

    monkeypatch.setattr(Chronicle, "history", counted)
    assert env.text("player_1") in run("replay g.json --seat 1")[1]
    assert read == whole
    assert "the record itself" in run("replay g.json --gif ./g.json")[2][0]


def test_a_bot_sees_how_a_game_in_the_terminal_ended(run, tmp_path):
    (tmp_path / "bot.py").write_text("""
class Bot:
    def __init__(self, seat): self.seat = seat
    def act(self, observation): return observation["action_mask"].argmax()
    def finish(self): print("saw the win of", self.seat.winners())
""")
    assert run("play --env red_or_black --against bot.py:Bot", "1\n" * 30)[1].count("saw the win of") == 3
