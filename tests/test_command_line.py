import importlib.util
import io
import json
import os
import signal
import subprocess
import sys

import pyarrow.parquet as pq
import pytest
import torch
from PIL import Image
from safetensors.torch import save_file

import pubzoo
from pubzoo.cli import COMMANDS, main
from pubzoo.cli.shared import parse_value
from pubzoo.outputs import check_output
from pubzoo.processes import STOP_SIGNALS
from tests.helpers import ROOT, needs_signals, python

SMALL = "--hyper tables=16 --hyper rollout=8 --hyper final_games=8 --hyper check_games=4"


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    monkeypatch.chdir(tmp_path)

    def run(command, typed=""):
        monkeypatch.setattr(sys, "argv", ["pubzoo", *command.split()])
        monkeypatch.setattr(sys, "stdin", io.StringIO(typed))
        with pytest.raises(SystemExit) as ended:
            main()
        out, errors = capsys.readouterr()
        return ended.value.code or 0, out, [line for line in errors.splitlines() if "compiling" not in line]

    return run


@pytest.mark.parametrize(
    ("command", "message"),
    [
        ("train --env four_pint", "did you mean 'four_pints'?"),
        ("train", "give a game"),
        ("train --env kings --set cann=false", "unknown option 'cann'"),
        ("train --env kings --set can", "name=value"),
        ("train --env kings --players many", "valid integer"),
        ("train --env kings --config none.toml", "cannot read none.toml"),
        ("train --env kings --device tpu", "choose from: cpu"),
        ("train --env kings --opponents nobody", "choose from: random"),
        ("train --env kings --hyper tabels=3", "unknown option 'tabels'"),
        ("train --resume nowhere", "not a run folder"),
        ("train --sceonds 3", "--seconds"),
        ("compare --env kings --agent bots.py:X", "no bot file"),
        ("compare --env kings --agent random --games 0", "games must be"),
        ("exploit --env blind_mans_bluff --players 2 --agent search --exact", "no probabilities"),
        pytest.param(
            "tournament --env kings --agents random casual --ray-address nonsense",
            "HOST:PORT",
            marks=pytest.mark.skipif(not importlib.util.find_spec("ray"), reason="it needs ray"),
        ),
        ("report nowhere", "not a finished run"),
        ("replay none.json", "cannot read"),
        ("trian", "train"),
    ],
)
def test_a_mistake_gets_one_line(run, tmp_path, command, message):
    status, _, errors = run(command)
    assert (status, len(errors)) == (2, 1)
    assert message in errors[0]
    assert not list(tmp_path.iterdir())


def test_a_missing_extra_gets_the_install_command(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "ray", None)
    _, _, errors = run("tournament --env kings --agents random casual --ray-address 127.0.0.1:1")
    assert errors == ['pubzoo: --ray-address needs the ray extra: in the checkout, run pip install ".[ray]"']


def test_train_then_compare_then_report(run, tmp_path):
    status, out, _ = run(f"train --env pyramid --players 3 --set row_drinks=1,2,3,9 --steps 500 --out run {SMALL}")
    assert (status, "33.3%" in out, (tmp_path / "run/report.html").exists()) == (0, True, True)
    assert "row_drinks" in run("compare --env pyramid --agent run")[2][0]
    assert run("compare --env pyramid --set row_drinks=(1,2,3,9) --agent run --games 10 --json c.json")[0] == 0
    assert {"games", "truncated", "win_rate_ci", "margin_ci"} <= json.loads((tmp_path / "c.json").read_text()).keys()
    assert "cannot change seed" in run("train --resume run --seed 4")[2][0]
    assert run("train --resume run --env pyramid --players 3 --steps 900")[0] == 0


def test_a_sweep_started_again_skips_what_is_finished(run, tmp_path):
    command = f"sweep --envs red_or_black --vary players=2,3 --steps 300 --out s --workers 0 {SMALL} --seeds 0"
    assert run(command)[0] == 0
    assert "4 runs, of which 2 are finished and skipped" in run(f"{command} 1")[1]
    assert len(json.loads((tmp_path / "s/sweep.json").read_text())["rows"]) == 4 * 3
    assert (tmp_path / "s/report.html").read_text().count("<section>") == 2


def test_play_asks_again_gives_hints_and_saves_on_quitting(run, tmp_path):
    status, out, _ = run("play --env bullshit --seed 1 --out g.json", "wat\nhint\n3\nquit\n")
    assert (status, "is not a move here" in out, "pretrained would play" in out) == (0, True, True)
    assert "player_1 is dealt" not in out
    env = pubzoo.replay(json.loads((tmp_path / "g.json").read_text()))
    assert env.history("player_0")[-1] in out
    assert env.text("player_2") in run("replay g.json --seat 2")[1]
    assert run("replay g.json --gif g.gif --moves 3")[0] == 0
    assert Image.open(tmp_path / "g.gif").n_frames > 1


def test_play_to_the_end(run, tmp_path):
    assert "The game is over" in run("play --env red_or_black --against casual", "1\n" * 30)[1]
    assert len(list(tmp_path.glob("game-*.json"))) == 1


def test_games_lists_options_and_agents(run):
    out = run("games")[1]
    assert all(word in out for word in (*pubzoo.games(), "ring_of_fire", "rulebook", "cfr", "pretrained"))


def test_bench_reports_every_figure(run, tmp_path, monkeypatch):
    monkeypatch.setattr("pubzoo.bench.speed.peers", lambda: {"pgx": None, "pettingzoo": None})
    assert run("bench --env blind_mans_bluff --seconds 0.01 --scaling --json b.json")[0] == 0
    figures = json.loads((tmp_path / "b.json").read_text())["games"]["blind_mans_bluff"]
    assert figures["bytes_a_table"] < 4096
    assert figures["batched"] > 0


@pytest.mark.parametrize(
    "script", ["train/ppo", "train/experiments/exploit", "evaluate/compare", "evaluate/tournament", "train/report"]
)
def test_each_script_is_its_command(script):
    assert "Usage" in python(f"{script}.py", "--help").stdout


@pytest.mark.parametrize(
    "command",
    [
        "compare --env red_or_black --agent random --games 8 --json",
        "gauntlet --env red_or_black --agent random --games 8 --json",
        "tournament --env red_or_black --agents random casual --games 8 --csv",
        "exploit --env red_or_black --agent random --steps 100 --json",
        "train --env red_or_black --steps 100 --out",
        "sweep --env red_or_black --steps 100 --out",
        "collect --env red_or_black --games 8 --out",
        "play --env red_or_black --out",
        "bench --env red_or_black --seconds 0.01 --json",
    ],
    ids=lambda command: command.split()[0],
)
def test_an_output_path_is_checked_before_the_work(run, tmp_path, command):
    (tmp_path / "file").touch()
    status, out, errors = run(f"{command} file/out")
    assert (status, out, len(errors)) == (2, "", 1)
    assert "file is not a folder" in errors[0]


def test_the_check_of_output_paths_names_the_cause_and_leaves_nothing(tmp_path):
    check_output(tmp_path / "new/deep/a.json", None, tmp_path / ("n" * 255))
    check_output(tmp_path, tmp_path / "new", folder=True)
    for cause, paths in {
        "it is a folder": [tmp_path],
        "too long": [tmp_path / "new" / ("n" * 256)],
        "not a regular file": [os.devnull],
        "another result": [tmp_path / "a", tmp_path / "b/../a"],
    }.items():
        with pytest.raises(pubzoo.BadInput, match=cause):
            check_output(*paths)
    assert not list(tmp_path.iterdir())


@needs_signals
@pytest.mark.parametrize("number", STOP_SIGNALS)
def test_a_signal_unwinds_once_as_ctrl_c_does(run, monkeypatch, number):
    def games():
        try:
            signal.raise_signal(number)
        finally:
            signal.raise_signal(number)
            print("saved")

    before = signal.signal(number, signal.SIG_DFL)
    monkeypatch.setitem(COMMANDS, "games", games)
    assert run("games")[:2] == (130, "saved\n")
    assert signal.signal(number, before) == signal.SIG_DFL


def test_a_closed_pipe_and_a_legacy_code_page_lose_nothing(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "pubzoo", "play", "--env", "four_pints", "--against", "casual", "--out"]
    environment = os.environ | {"PYTHONIOENCODING": "cp1251", "PYTHONUNBUFFERED": "1"}
    pipes = {"input": b"\x98\nquit\n", "stdout": writer, "stderr": subprocess.PIPE}
    done = subprocess.run([*command, tmp_path / "g.json"], cwd=ROOT, env=environment, **pipes)
    os.close(writer)
    assert (done.returncode, (tmp_path / "g.json").exists()) == (0, True), done.stderr


def test_a_value_with_a_comma_is_a_list_unless_it_names_a_file(tmp_path):
    (path := tmp_path / "pub, v2.toml").touch()
    assert [parse_value(text) for text in (str(path), "a.toml, b.toml", "16,32", "16")] == [
        str(path),
        ["a.toml", "b.toml"],
        [16, 32],
        16,
    ]


def test_anothers_weights_get_one_line(run):
    save_file({"w": torch.zeros(2, dtype=torch.bfloat16)}, "plain")
    save_file({"w": torch.zeros(2, dtype=torch.float8_e4m3fn)}, "forged", {"pubzoo": 'sum {"format": 1}'})
    torch.save({"w": torch.zeros(2)}, "zipped")
    for name, cause in {"plain": "pubzoo did not write it", "forged": "damaged", "zipped": "is a zip"}.items():
        status, _, errors = run(f"compare --env kings --agent {name}")
        assert (status, len(errors)) == (2, 1) and cause in errors[0]


def test_collect_takes_an_agent_a_seat(run):
    status, out, _ = run("collect --env red_or_black --players 2 --agents random expert --games 3 --out g.parquet")
    rows = pq.read_table("g.parquet").to_pylist()
    assert (status, out) == (0, f"Wrote {len(rows)} decisions to g.parquet\n")
    assert {(row["seat"], row["agent"]) for row in rows} == {(0, "random"), (1, "expert")}
