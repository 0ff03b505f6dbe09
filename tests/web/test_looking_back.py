"""Records, step by step and summed up."""

import json
import os
import shutil
import sys

import numpy as np
import pyarrow.parquet as pq
import pytest

import pubzoo
from pubzoo.arena.journal import Journal, JournalGame
from pubzoo.arena.played import read_games
from pubzoo.cli import main
from pubzoo.envs.core.files import read_json, write_json
from pubzoo.envs.episodes.record import Sitter, make_record
from pubzoo.evaluate.people import people
from pubzoo.evaluate.stats.intervals import mean_interval, share_interval
from tests.helpers import ROOT, play, play_randomly, table
from tests.web.site import deal_table, once_left, seats


def shapes(step, seat):
    return {piece["shape"] for piece in step["frame"]["places"][seat]["pieces"]}


@pytest.mark.parametrize("name", ["bullshit", "blind_mans_bluff", "ninety_nine", "pyramid"])
def test_all_cards_are_shown_or_only_one_seats(site, name):
    env = play_randomly(table(name), 3)
    everything = site.ask("review", {"record": env.record(), "agent": "expert"})["steps"]
    one_seat = site.ask("review", {"record": env.record(), "agent": "expert", "seat": 1})["steps"]
    assert all(shapes(everything[0], seat) == {"card"} for seat in range(4))
    assert [shapes(one_seat[0], seat) for seat in range(4)].count({"back"}) == (1 if name == "blind_mans_bluff" else 3)
    assert [step["move"] for step in everything[:-1]] == env.record()["moves"]
    assert [bool(step["advice"]) for step in one_seat[:-1]] == [step["frame"]["mover"] == 1 for step in one_seat[:-1]]
    assert sum(len(step["lines"]) for step in one_seat) == len(env.history("player_1"))


def test_the_probabilities_are_the_policys_own(site):
    env = table("bullshit")
    probs = pubzoo.load_agent("pretrained", env, "player_0").probabilities(env.observe("player_0"))
    expected = {move: probs[action] for move, action in env.legal_moves().items()}
    step = site.ask("review", {"record": play_randomly(env, 1).record(), "agent": "pretrained"})["steps"][0]
    assert dict(step["advice"]) == pytest.approx(expected, abs=1e-4)


def test_a_record_of_the_first_release_can_be_looked_at(site, tmp_path):
    record = read_json(ROOT / "tests" / "stored" / "records-1" / "kings.json")["record"]
    write_json(tmp_path / "old.json", record)
    write_json(tmp_path / "other.json", [1, 2])
    assert [listed["name"] for listed in site.ask("records")] == ["old.json"]
    assert len(site.ask("review", {"name": "old.json"})["steps"]) == len(record["moves"]) + 1


def save_bluff(path, deck, *names, hints=(), seed=0):
    """One bet of 2, called by all: the lowest card drinks 2."""
    env = play(table("blind_mans_bluff", deck, seed, players=len(names)), "bet 2" + ", call" * (len(names) - 1))
    write_json(path, make_record(env.chronicle, [Sitter(**seat) for seat in seats(*names)], hints))


@pytest.fixture
def games(tmp_path):
    for number, deck in enumerate(["AC 2C", "KC 2C", "QC 2C", "2C AC"]):
        save_bluff(tmp_path / f"{number}.json", deck, "Ada", "expert")
    save_bluff(tmp_path / "hinted.json", "AC 3C", "Ada", "expert", hints=[0])
    save_bluff(tmp_path / "mixed.json", "AC 2C KC", "Ada", "Bo", "casual", hints=[1])
    return tmp_path


def test_results_by_person_and_agent(games):
    results = people(games).results
    counted = [(r.person, r.against, r.options["players"], r.hints, r.games, r.win_rate, r.margin) for r in results]
    assert counted == [
        ("Ada", "expert", 2, False, 4, 0.75, 1),
        ("Ada", "expert", 2, True, 1, 1, 2),
        ("Ada", "casual", 3, False, 1, 0.5, 1),
        ("Ada", "other people", 3, False, 1, 0.5, 1),
        ("Bo", "casual", 3, True, 1, 0, -2),
        ("Bo", "other people", 3, True, 1, 0, -2),
    ]
    assert results[0].win_rate_ci == share_interval(np.array([1.0, 1, 1, 0]))
    assert results[0].margin_ci == mean_interval(np.array([2.0, 2, 2, -2]))
    assert (results[0].par, results[1].margin_ci) == (0.5, None)


def test_an_abandoned_game_is_a_loss_until_it_is_finished(games, site):
    link = deal_table(games, table("blind_mans_bluff", "AC 4C", players=2), "Ada", "expert")[0]
    site.view(link)
    left = once_left(games, "Ada")
    assert (left.games, left.abandoned, left.win_rate, left.margin) == (5, 1, 0.6, None)
    record = site.finish(link)["record"]
    finished = people(games).results[0]
    assert (finished.games, finished.abandoned) == (5, 0) and finished.margin is not None
    (games / record).unlink()
    assert (people(games).results[0].games, people(games).skipped) == (4, {})


def test_only_the_person_who_keeps_a_table_waiting_has_abandoned_it(site, tmp_path):
    ada, bo = deal_table(tmp_path, table("blind_mans_bluff", players=2), "Ada", "Bo")
    assert people(tmp_path).skipped == {"tables/dealt.jsonl": "Ada, Bo have not come to its table yet"}
    site.view(ada)
    assert people(tmp_path).skipped == {"tables/dealt.jsonl": "Bo has not come to its table yet"}
    site.view(bo)
    assert (once_left(tmp_path, "Ada").abandoned, len(people(tmp_path).results)) == (1, 1)


def test_a_killed_server_leaves_nobody_seated_for_ever(tmp_path):
    deal_table(tmp_path, table("blind_mans_bluff", players=2), "Ada", "casual")
    JournalGame(journal := Journal(tmp_path, "dealt")).note_arrival(0)
    journal.presence(0).touch()
    assert (people(tmp_path).results, people(tmp_path).in_play[0].to_move) == ([], "Ada")
    os.utime(journal.presence(0), (0, 0))
    assert (people(tmp_path).results[0].abandoned, people(tmp_path).in_play) == (1, [])


def test_practice_of_practice_keeps_each_moves_player(site, tmp_path):
    env = play_randomly(table("screw_the_dealer", players=2, max_steps=9), 9)
    record = make_record(env.chronicle, [Sitter(**seat) for seat in seats("Ada", "Bo")], hints=[0, 5], stand_ins=[1])
    for move, person in (2, "Cy"), (6, "Di"), (4, "Ed"):
        link = site.ask("practice", {"record": record, "move": move, "person": person})["link"]
        record = read_json(tmp_path / site.finish(link)["record"])
    (played,) = read_games(record, "screw_the_dealer-v0")
    mover = pubzoo.replay(record, 2).position.mover
    assert [played.made_by(move, mover)[0] for move in (1, 2, 3)] == [["Ada", "Bo"][mover], "Cy", "Cy"]
    assert played.made_by(4, pubzoo.replay(record, 4).position.mover) == ("Ed", True)
    assert (record["hints"], record["stand_ins"], people(tmp_path).results) == ([0], [1], [])


def test_stored_practice_opens_with_or_without_its_first_players(site):
    record = read_json(ROOT / "tests" / "stored" / "records-4" / "practice.json")
    older = make_record(pubzoo.replay(record).chronicle, [Sitter(**seat) for seat in record["seats"]], taken_over=1)
    first = [site.ask("review", {"record": one})["copied"][0]["seats"][0]["name"] for one in (record, older)]
    assert (first, record["format"], older["format"]) == (["Ada", "Seat 0"], 4, 3)


def test_what_cannot_be_counted_is_named(games):
    shutil.copy(games / "0.json", games / "copy.json")
    (games / "cut.json").write_text("{")
    write_json(games / "plain.json", table("pyramid").record())
    write_json(games / "early.json", make_record(table("pyramid").chronicle, [Sitter(name="Ada", person=True)] * 4))
    found = people(games)
    assert found.results[0].games == 4
    causes = {"copy.json": "copy of 0.json", "cut.json": "malformed", "early.json": "not over", "plain.json": "who sat"}
    assert found.skipped.keys() == causes.keys() and all(causes[name] in found.skipped[name] for name in causes)


def test_the_command_and_the_page_agree(games, site, monkeypatch, capsys):
    out = games / "out" / "people.json"
    monkeypatch.setattr(sys, "argv", ["pubzoo", "people", f"--records={games}", f"--json={out}"])
    with pytest.raises(SystemExit) as stop:
        main()
    assert not stop.value.code and "75.0% (" in capsys.readouterr().out
    assert json.loads(out.read_text()) | {"analysing": 0} == site.ask("people")


def test_collect_takes_the_finished_games(site, tmp_path):
    ended = site.finish(*site.start("red_or_black", "Ada", "expert"))
    site.turn(*site.start("red_or_black", "Bo", "expert"))
    rows = pq.read_table(pubzoo.collect("red_or_black", records=tmp_path, out=tmp_path / "games.parquet", players=2))
    assert len(rows) == ended["at"] and set(rows["agent"].to_pylist()) == {"Ada", "expert"}


def test_a_format_1_analysis_gives_the_loss_of_its_own_game_alone(tmp_path):
    shutil.copytree(ROOT / "tests" / "stored" / "analysis-1", tmp_path, dirs_exist_ok=True)
    (result,) = people(tmp_path).results
    assert result.loss == read_json(tmp_path / "analysis" / "game.json")["losses"]["0"] and result.loss_games == 1
    assert people(tmp_path).not_analysed == ["game.json"]
    save_bluff(tmp_path / "game.json", "AC 2C", "Ada", "expert")
    assert people(tmp_path).results[0].loss is None


def test_a_format_2_analysis_gives_its_loss_and_its_habits(site, tmp_path):
    shutil.copytree(ROOT / "tests" / "stored" / "analysis-2", tmp_path, dirs_exist_ok=True)
    stored, found = read_json(tmp_path / "analysis" / "game.json"), people(tmp_path)
    (mistake,) = stored["seats"]["0"]["costly"]
    assert (found.results[0].loss, found.not_analysed) == (stored["losses"]["0"], [])
    assert [(habit.text, habit.loss) for habit in found.habits[0].habits] == [(mistake["habit"], mistake["loss"])]
    shown = site.ask("study", {"name": "game.json", "seat": 0})
    assert (shown["done"], shown["notes"]["outlook"]) == (1, stored["outlooks"]["0"])
