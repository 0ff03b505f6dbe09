"""A class's tournament, from a folder of bots."""

import csv
import json

import pytest

import pubzoo
from tests.test_command_line import run  # noqa: F401

GAME = "red_or_black"
BOT = """
class Bot:
    def __init__(self, seat): self.seat = seat
    def act(self, observation): return {}
"""
LAST = BOT.format("max(self.seat.legal_moves().values())")
FILES = {
    "ann.py": "\ufeff" + LAST.replace("\n", "\r\n"),
    "<b>=bo.py": LAST + "class Better(Bot): pass\nclass Other(Bot): pass",
    "cy/bot.py": "from strategy import pick" + BOT.format("pick(self.seat.legal_moves().values())"),
    "cy/strategy.py": "pick = min",
    "di.py": "from pubzoo import Policy\nclass Even(Policy):\n    def probabilities(self, o, masks): return masks",
    "crashes.py": BOT.format("1 / 0"),
    "no_act.py": LAST.replace("act", "play"),
    "syntax.py": "class Bot(:",
    "_private.py": "raise SystemExit",
}


@pytest.fixture
def bots(tmp_path):
    for name, text in FILES.items():
        (tmp_path / "bots" / name).parent.mkdir(exist_ok=True)
        (tmp_path / "bots" / name).write_bytes(text.encode())
    return tmp_path / "bots"


def test_each_failure_costs_only_its_author_and_is_on_the_page(bots, run, tmp_path):  # noqa: F811
    status, out, _ = run(f"tournament --env {GAME} --agents bots expert --games 4 --workers 0")
    assert status == 1 and out.startswith("9 agents play 72 matches of 4 games: about 1 min")
    rows = list(csv.DictReader((tmp_path / "tournament/standings.csv").read_text("utf-8-sig").splitlines()))
    assert {row["agent"] for row in rows[:6]} == {"ann", "<b>=bo:Better", "<b>=bo:Other", "cy/bot", "di", "expert"}
    assert {(row["games"], row["forfeits"], row["failure"]) for row in rows[:6]} == {("64", "0", "")}
    causes = {row["agent"]: row["failure"] for row in rows[6:]}
    assert causes["crashes"] == "ZeroDivisionError: division by zero (crashes.py, line 4)"
    assert "SyntaxError" in causes["syntax"] and "no class with an act method" in causes["no_act"]
    page, (record,) = (tmp_path / "tournament/index.html").read_text(), (tmp_path / "tournament").glob("failure-*")
    assert "<b>" not in page and "&lt;b&gt;=bo:Other" in page and causes["crashes"] in page and record.name in page
    assert pubzoo.replay(json.loads(record.read_text())).legal_moves()


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_a_file_that_ends_or_stalls_its_process_as_it_loads(tmp_path, monkeypatch):
    (tmp_path / "exits.py").write_text("import os; os._exit(3)")
    result = pubzoo.tournament(GAME, [f"{tmp_path}/exits.py:Bot", "expert"], 4, workers=1)
    assert "ended its process (exit status 3)" in result.failures[0].cause
    monkeypatch.setattr("pubzoo.arena.clock.LOADING_SECONDS", 0)
    (tmp_path / "exits.py").write_text(LAST + "while True: pass")
    (tmp_path / "fine.py").write_text(LAST)
    result = pubzoo.tournament(GAME, tmp_path, workers=0, move_seconds=0.5)
    assert result.standings()[1][1][1] == "exits" and "to load" in result.failures[0].cause
