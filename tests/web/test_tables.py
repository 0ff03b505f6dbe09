"""Playing through the server's own interface: moves, hints, records, restarts and failing agents."""

import gc
import json
import shutil
import time

import pytest

import pubzoo
from pubzoo.arena.journal import Journal
from pubzoo.envs.core.files import read_json
from pubzoo.evaluate.people import people
from pubzoo.web import limits
from pubzoo.web.tables.host import Host
from tests.helpers import ROOT, is_over, table
from tests.web.site import THREES_FIRST, deal_table, running, seats

BOTS = ROOT / "tests" / "web" / "bots.py"


def hand(view, seat=0):
    return [piece["label"] for piece in view["frame"]["places"][seat]["pieces"]]


@pytest.fixture
def bullshit(tmp_path):
    """Ada is to lay, and holds one of each rank."""
    return deal_table(tmp_path, table("bullshit", THREES_FIRST), "Ada", "Bo", "Cy", "Di")


@pytest.mark.parametrize(("play", "moves"), [("lay 3, lay K, done", 3), ("lay 3, lay 4, lay 5, lay 6, done", 4)])
def test_a_whole_play_is_made_at_once(site, bullshit, play, moves):
    assert site.play(bullshit[0], {"at": 0}, play) == {"at": moves}
    assert [move for move, _ in site.view(bullshit[1])["moves"]] == ["call", "pass"]


@pytest.mark.parametrize("play", ["lay 3, lay 3, done", "lay 3, lay 4, lay 5, lay 6, lay 7", "call", "", "done"])
def test_a_wrong_play_changes_nothing(site, bullshit, play):
    before = site.view(bullshit[0])
    site.refusal(f"seats/{bullshit[0]}/moves", {"at": 0, "move": play})
    assert site.view(bullshit[0]) == before


def test_a_move_sent_twice_is_played_once(site, bullshit):
    site.play(bullshit[0], {"at": 0}, "lay 3")
    assert "moved on" in site.play(bullshit[0], {"at": 0}, "lay 4", status=409)["error"]
    assert len(hand(site.view(bullshit[0]))) == 12


def test_a_forced_move_waits_only_where_hands_are_hidden(site, tmp_path):
    no_match = table("pyramid", THREES_FIRST, players=2)
    assert list(no_match.legal_moves()) == ["hold"]
    view = site.turn(deal_table(tmp_path, no_match, "Ada", "casual")[0])
    assert view["at"] == 0 and [move for move, _ in view["moves"]] == ["hold"]
    (link,) = site.start("ride_the_bus", "Ada", "casual", bus="ten_cards")
    while (view := site.turn(link))["moves"]:
        assert len(view["moves"]) > 1
        site.play(link, view)
    assert "player_0: hold" in site.view(link)["lines"] or "player_0: give player_1" in site.view(link)["lines"]


def test_a_finished_game_is_an_ordinary_record_with_its_seats_and_hints(site, tmp_path):
    (link,) = site.start("red_or_black", "Ada", "expert")
    view = site.turn(link)
    advice = site.ask(f"seats/{link}/hints", {"at": view["at"], "agent": "random"})
    assert advice == [["red", 0.5], ["black", 0.5]]
    assert "no probabilities" in site.refusal(f"seats/{link}/hints", {"at": view["at"], "agent": "search"})
    end = site.finish(link)
    record = read_json(tmp_path / end["record"])
    assert (record["seats"], record["hints"]) == (seats("Ada", "expert"), [view["at"]])
    env = pubzoo.replay(record)
    assert is_over(env) and env.winners() == [f"player_{seat}" for seat in end["frame"]["winners"]]


def test_a_hint_counts_for_the_whole_play(site, tmp_path):
    ada, bo, *_ = deal_table(tmp_path, table("bullshit", THREES_FIRST, max_steps=4), "Ada", "Bo", "Cy", "Di")
    site.ask(f"seats/{ada}/hints", {"at": 0, "agent": "expert"})
    site.play(ada, {"at": 0}, "lay 3, lay 4, done")
    assert read_json(tmp_path / site.finish(bo)["record"])["hints"] == [0, 1, 2]


def test_a_restart_passes_over_a_line_cut_short(tmp_path, bullshit):
    with running(tmp_path) as site:
        site.play(bullshit[0], {"at": 0}, "lay 3, done")
        before = site.view(bullshit[1])
    with (tmp_path / "tables" / "dealt.jsonl").open("a") as journal:
        journal.write('\n{"at":2,"mov')
    with running(tmp_path) as site:
        assert site.view(bullshit[1]) == before
        site.play(bullshit[1], before, "pass")
    with running(tmp_path) as site:
        assert site.view(bullshit[2])["at"] == 3


def test_a_damaged_journal_is_refused(site, tmp_path, bullshit):
    with (tmp_path / "tables" / "dealt.jsonl").open("a") as journal:
        journal.write('\n{"at":5,"moves":["lay 3"]}')
    assert site.refusal(f"seats/{bullshit[0]}") == "dealt.jsonl is damaged after move 0"


def test_a_move_that_cannot_be_saved_is_not_played(site, bullshit, monkeypatch):
    def full_disk(journal, entry):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(Journal, "append", full_disk)
    assert "No space" in site.play(bullshit[0], {"at": 0}, "lay 3", status=503)["error"]
    assert site.view(bullshit[0])["at"] == 0


def test_a_policy_keeps_its_memory_through_a_restart_and_in_looking_back(tmp_path):
    agent = f"{BOTS}:TakesTurns"
    link = deal_table(tmp_path, table("screw_the_dealer", players=2, max_steps=30), agent, "Ada")[1]
    for _ in range(2):
        with running(tmp_path, [agent]) as site:
            for _ in range(5):
                site.play(link, site.turn(link))
    with running(tmp_path, [agent]) as site:
        steps = site.ask("review", {"name": site.finish(link)["record"], "seat": 0, "agent": agent})["steps"]
    own = [step for step in steps if step["frame"]["mover"] == 0]
    assert [step["move"] for step in own] == [f"guess {'23456789TJQKA'[n % 13]}" for n in range(len(own))]
    assert len(own) > 3 and all(step["advice"][0] == [step["move"], 1] for step in own)


@pytest.mark.parametrize(
    ("bot", "cause"),
    [
        ("Raises", "my cards"),
        ("Exits", "SystemExit"),
        ("Cheats", "illegal"),
        ("Dawdles", "took more than"),
        ("NotANumber", "NotANumber"),
    ],
)
def test_a_failing_agent_stops_only_its_own_table(tmp_path, bot, cause, capsys, monkeypatch):
    agent = f"{BOTS}:{bot}"
    if bot == "Dawdles":
        monkeypatch.setattr(limits, "AGENT_SECONDS", 0.05)
    link = deal_table(tmp_path, table("bullshit", players=3), agent, "Ada", "Bo")[1]
    with running(tmp_path, [agent]) as site:
        stopped = site.turn(link)
        assert stopped["failure"] == f"{agent} failed, so this table has stopped. The server's terminal says why."
        assert "my cards" not in json.dumps(stopped)
        assert site.finish(*site.start("blind_mans_bluff", "Ada", "casual"))["record"]
    assert cause in capsys.readouterr().err
    assert "an agent failed" in people(tmp_path).skipped["tables/dealt.jsonl"]


def test_old_tables_leave_memory_and_go_on_from_their_files(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "IDLE_TABLES", 2)
    with running(tmp_path) as site:
        links = [site.start("red_or_black", "Ada", "Bo") for _ in range(6)]
        views = [site.view(ada) for ada, _ in links]
        gc.collect()
        hosts = [found for found in gc.get_objects() if type(found) is Host]
        assert sum(tmp_path in host.table.journal.path.parents for host in hosts) <= 3
        assert [site.view(ada) for ada, _ in links] == views


def test_a_models_stand_in_moves_are_marked(tmp_path, model):
    with running(tmp_path, ["llm:mock"]) as site:
        end = site.finish(*site.start("red_or_black", "Ada", "llm:mock"))
        steps = site.ask("review", {"name": end["record"]})["steps"][:-1]
    marked = [at for at, step in enumerate(steps) if step["stand_in"]]
    assert marked == read_json(tmp_path / end["record"])["stand_ins"]
    assert end["stand_ins"] == [0, len(marked)] and len(marked) >= 4
    assert {steps[at]["frame"]["mover"] for at in marked} == {1}
    assert people(tmp_path).results[0].opponent == "random moves (100%) in place of llm:mock"


def test_a_stand_in_does_not_show_that_a_hidden_hand_had_a_choice(tmp_path, model):
    link = deal_table(tmp_path, table("ninety_nine", max_steps=2), "llm:mock", "Ada", "Bo", "Cy")[1]
    with running(tmp_path, ["llm:mock"]) as site:
        assert site.turn(link)["stand_ins"] == [0, 0, 0, 0]
        assert site.finish(link)["stand_ins"] == [1, 0, 0, 0]


def test_the_limit_on_a_models_calls_holds_for_the_whole_server(tmp_path, model, monkeypatch):
    monkeypatch.setenv("PUBZOO_MAX_CALLS", "3")
    with running(tmp_path, ["llm:mock"]) as site:
        for _ in range(2):
            assert site.finish(*site.start("red_or_black", "Ada", "llm:mock"))["failure"]
    assert model.calls == 3


def test_a_stored_policy_is_offered_for_its_own_game(tmp_path):
    run = str(ROOT / "tests" / "stored" / "run-1")
    with running(tmp_path, [run]) as site:
        assert [site.agents(game)[0] for game in ("blind_mans_bluff", "pyramid")] == [run, "pretrained"]
        assert site.finish(*site.start("blind_mans_bluff", "Ada", run))["record"]


def test_an_edited_agent_is_not_counted_as_the_same(tmp_path):
    bot = tmp_path / "bots" / "edited.py"
    bot.parent.mkdir()
    for edits in range(2):
        bot.write_text(BOTS.read_text() + "\n" * edits)
        with running(tmp_path, [f"{bot}:TakesTurns"]) as site:
            site.finish(*site.start("blind_mans_bluff", "Ada", f"{bot}:TakesTurns"))
        assert [" #" in result.against for result in people(tmp_path).results] == [[False], [True, True]][edits]


def test_a_bot_is_shown_the_end_of_its_game(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with running(tmp_path, [f"{BOTS}:Finishes"]) as site:
        site.finish(*site.start("blind_mans_bluff", "Ada", f"{BOTS}:Finishes"))
        deadline = time.monotonic() + 60
        while not (tmp_path / "last line").exists() and time.monotonic() < deadline:
            time.sleep(0.01)
    assert (tmp_path / "last line").read_text().startswith("The game is over")


def test_hints_come_by_default_from_a_policy_that_fits_the_options(site):
    links = [site.start("blind_mans_bluff", "Ada", "casual", **options)[0] for options in ({}, {"max_bet": 11})]
    assert [site.ask(f"seats/{link}")["advisers"][0] for link in links] == ["pretrained", "expert"]


def test_a_format_1_journal_goes_on_and_its_format_2_record_opens(tmp_path):
    shutil.copytree(ROOT / "tests" / "stored" / "tables-1", tmp_path, dirs_exist_ok=True)
    stored = read_json(tmp_path / "finished.json")
    assert is_over(pubzoo.replay(stored)) and stored["hints"] == [3]
    with running(tmp_path) as site:
        assert site.view(f"unfinished.{0:032x}")["at"] == 3
        assert read_json(tmp_path / site.finish(f"unfinished.{0:032x}")["record"])["hints"] == [3]


def test_a_format_2_journal_goes_on_and_its_format_3_record_opens(tmp_path, model):
    shutil.copytree(ROOT / "tests" / "stored" / "tables-2", tmp_path, dirs_exist_ok=True)
    stored = read_json(tmp_path / "finished.json")
    assert is_over(pubzoo.replay(stored)) and stored["stand_ins"] == [0]
    with running(tmp_path, ["llm:mock"]) as site:
        assert read_json(tmp_path / site.finish(f"unfinished.{1:032x}")["record"])["stand_ins"][0] == 0
