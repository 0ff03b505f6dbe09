import json
from unittest.mock import ANY

import numpy as np
import pyarrow.parquet as pq
import pytest

import pubzoo
from pubzoo import BadInput, dataset
from pubzoo.envs.episodes.record import Sitter, make_record
from tests.helpers import ROOT, play_randomly, table

GAME = "red_or_black"
STORED = ROOT / "tests/stored"


def rows_of(path):
    return pq.read_table(path).to_pylist()


def header(path):
    return json.loads(pq.read_schema(path).metadata[b"pubzoo"])


class Lowest:
    def __init__(self, seat):
        pass

    def act(self, observation):
        return observation["action_mask"].argmax()


class LowestPolicy(pubzoo.Policy):
    def probabilities(self, observations, masks):
        return np.eye(masks.shape[1])[masks.argmax(1)]


@pytest.mark.parametrize("name", [GAME, "bullshit"])
def test_the_rows_are_what_each_seat_met_in_the_aec_loop(tmp_path, name):
    played = play_randomly(table(name, reward="score", max_steps=60))
    rows = rows_of(pubzoo.collect(name, records=played.record(), out=tmp_path / "g.parquet"))
    env, earned = pubzoo.replay(played.record(), 0), {seat: [] for seat in played.possible_agents}
    waiting = iter(rows)
    for seat in env.agent_iter():
        observation, reward, terminated, truncated, _ = env.last()
        earned[seat].append(reward)
        if terminated or truncated:
            env.step(None)
            continue
        row = next(waiting)
        assert (row["observation"], row["mask"]) == tuple(array.tolist() for array in observation.values())
        assert (f"player_{row['seat']}", env.legal_moves()[row["move"]]) == (seat, row["action"])
        assert (row["score"], row["win"] > 0) == (played.scores()[seat], seat in played.winners())
        assert (row["forced"], row["truncated"]) == (len(env.legal_moves()) == 1, played.truncations[seat])
        env.step(row["action"])
    assert next(waiting, None) is None
    for seat, (before, *after) in enumerate(earned.values()):
        own = [row for row in rows if row["seat"] == seat]
        assert [row["reward"] for row in own] == pytest.approx([before + after[0], *after[1:]])
        assert [row["return"] for row in own[1:]] == pytest.approx([sum(after[n:]) for n in range(1, len(own))])
        assert [row["last"] for row in own] == [False] * (len(own) - 1) + [True]


def test_bots_and_policies_play_the_same_deals_in_their_own_seats(tmp_path, monkeypatch):
    monkeypatch.setattr("pubzoo.evaluate.matches.recording.GAMES_A_SEED", 4)
    monkeypatch.setattr(dataset, "NUMBERS_A_GROUP", 1000)
    paths = [pubzoo.collect(GAME, agent, 10, tmp_path / agent.__name__) for agent in (Lowest, LowestPolicy)]
    assert rows_of(paths[0]) == [row | {"agent": "Lowest", "probability": ANY} for row in rows_of(paths[1])]
    assert pq.read_metadata(paths[0]).num_row_groups > 1
    assert len({str([row["score"] for row in rows_of(paths[0]) if row["game"] == game]) for game in range(10)}) > 5

    rows = rows_of(pubzoo.collect(GAME, ["random", LowestPolicy], 20, tmp_path / "two", players=2))
    lowest = {(row["seat"], row["agent"], row["action"] == row["mask"].index(True)) for row in rows}
    assert lowest == {(0, "random", True), (0, "random", False), (1, "LowestPolicy", True)}


def test_a_folder_of_records_gives_who_sat_where(tmp_path):
    seats = [Sitter(name="Ada", person=True), Sitter(name="expert", person=False)]
    records = {
        "a": make_record(play_randomly(table(GAME, players=2)).chronicle, seats, hints=[0]),
        "b": play_randomly(table(GAME), 3).record(),
        "c": table("bullshit").record(),
    }
    for name, record in records.items():
        (tmp_path / f"{name}.json").write_text(json.dumps(record))
    out = tmp_path / "people.parquet"
    rows = rows_of(pubzoo.collect(GAME, records=tmp_path, out=out))
    assert {(row["record"], row["agent"], row["person"], row["win"] is None) for row in rows} == {
        ("a.json", "Ada", True, False),
        ("a.json", "expert", False, False),
        ("b.json", None, None, True),
    }
    assert [(row["game"], row["step"]) for row in rows if row["hinted"]] == [(0, 0)]

    (tmp_path / "d.json").write_text(json.dumps(play_randomly(table(GAME, max_steps=2)).record()))
    with pytest.raises(BadInput, match="differ in the option max_steps"):
        pubzoo.collect(GAME, records=tmp_path, out=out)
    assert len(rows_of(pubzoo.collect(GAME, records=tmp_path, out=out, max_steps=2))) == 2
    (tmp_path / "e.json").write_text('{"moves": [], "checksum": ""}')
    with pytest.raises(BadInput, match=r"e\.json.*format"):
        pubzoo.collect(GAME, records=tmp_path, out=out, max_steps=2)


def test_a_failure_leaves_the_old_file(tmp_path):
    class Diverged(pubzoo.Policy):
        def probabilities(self, observations, masks):
            return masks * np.nan

    (out := tmp_path / "g.parquet").write_text("old")
    for cause, arguments in {
        "Diverged failed": {"agents": Diverged},
        "each of the 4 seats": {"agents": ["expert"] * 3},
        "not both": {"agents": "expert", "records": []},
        "no record": {"records": []},
        "is a folder": {"out": tmp_path},
    }.items():
        with pytest.raises(BadInput, match=cause):
            pubzoo.collect(GAME, **{"out": out} | arguments)
    assert [(path, path.read_text()) for path in tmp_path.iterdir()] == [(out, "old")]


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_file_has_nothing_that_todays_lacks(version, tmp_path):
    stored = STORED / f"games-{version}.parquet"
    record = json.loads((STORED / f"records-1/{GAME}.json").read_text())["record"]
    today = pubzoo.collect(GAME, records=record, out=tmp_path / "g.parquet")
    assert pq.read_table(today).select(pq.read_schema(stored).names).to_pylist() == rows_of(stored)
    assert (header(stored)["format"], header(stored)["layout"]) == (version, header(today)["layout"])


@pytest.mark.parametrize("agents", [["random", "casual", "pretrained:1"], ["random", "casual", "pretrained:1", Lowest]])
def test_each_move_has_the_probability_that_its_agent_gave_it(agents, tmp_path):
    rows = rows_of(pubzoo.collect(GAME, agents, 30, tmp_path / "games", players=len(agents)))
    tables = pubzoo.make_batch(GAME, 1, players=len(agents))
    for seat, agent in enumerate(agents[:3]):
        own = {key: [row[key] for row in rows if row["seat"] == seat] for key in rows[0]}
        probs = pubzoo.load_policy(agent, tables).probabilities(own["observation"], own["mask"])
        assert own["probability"] == pytest.approx(probs[np.arange(len(probs)), own["action"]], abs=1e-5)
    assert all(row["probability"] == (1 if row["forced"] else None) for row in rows if row["seat"] == 3)
