"""Positions that are stated in a game's own words."""

import json
import pickle
import random

import pytest

import pubzoo
from pubzoo.envs.core.files import read_json
from pubzoo.envs.registry import find_game
from pubzoo.testing import audit, received, same_position
from tests.helpers import ROOT, play_randomly, table
from tests.test_command_line import run as run

PINTS, BULLSHIT = "four_pints", "bullshit"
BAR = ["Lager", "Ale", "Stout", "IPA"]


def at(name, position=None, seed=0, reset=(), **options):
    env = pubzoo.make(name, **options)
    env.reset(seed, {"position": find_game(name).position.example if position is None else position, **dict(reset)})
    return env


def test_the_example_of_four_pints():
    env = at(PINTS)
    view = env.view("player_0")
    assert (env.agent_selection, list(env.legal_moves())) == ("player_0", ["draw", "pass", "buy Lager", "buy Ale"])
    assert (view["money"], view["one_from_bust"], view["beers_to_draw"], view["deck_size"]) == (4, 1, 11, 29)
    assert list(env.scores().values()) == [6, 0, 0, 0]
    assert "player_0 holds 2 × Drunk" in env.history("player_3")


def test_the_example_of_bullshit():
    env = at(BULLSHIT)
    view = env.view("player_0")
    assert (env.agent_selection, list(env.legal_moves())) == ("player_0", ["call", "pass"])
    assert (view["pile"], view["play_size"], view["room"], sum(view["hand"])) == (5, 2, 2, 4)
    assert env.history("player_0")[-1] == "player_3 claims 2 × 7"


@pytest.mark.parametrize(("play", "loser"), [([7, 7], "player_0"), ([7, 10], "player_3")])
def test_a_call_turns_up_the_stated_cards(play, loser):
    env = at(BULLSHIT, {"hands": [4], "due": 7, "claim": 2, "play": play, "earlier": [["K"], 3]})
    env.step("call")
    assert f"{loser} drinks 1 and picks up a pile of 6" in env.history("player_1")


def test_the_last_lap_of_the_last_round_ends_the_game():
    seats = [{"pints": ["Ale"], "earlier_rounds": [9]}, {"spilled": 2, "earlier_rounds": [11]}]
    position = {
        "players": seats,
        "keg": 1,
        "bar": [],
        "beers_to_draw": 0,
        "centre": [5],
        "phase": "settling",
        "owed": 4,
    }
    env = at(PINTS, position, players=2)
    assert list(env.legal_moves()) == ["keep nothing", "keep 1"]
    env.step("keep 1")
    assert (env.legal_moves(), env.scores()) == ({}, {"player_0": 12, "player_1": 13})


def test_a_deck_gives_the_cards_to_come_and_first_the_mover():
    env = at(PINTS, {"centre": [1], "players": [{}, {"drunk": 2}]}, reset={"deck": ["Drunk"], "first": 1})
    env.step("draw")
    assert "player_1 holds three Drunk cards and loses all its money" in env.history("player_0")


@pytest.mark.parametrize("case", [str.upper, str.title, str.lower])
def test_letter_case_is_ignored(case):
    def typed(value):
        if isinstance(value, dict):
            return {case(key): typed(part) for key, part in value.items()}
        return list(map(typed, value)) if isinstance(value, list) else case(value) if isinstance(value, str) else value

    seats = {"mover": "player_1", "keg": "player_2", "players": [{"pints": ["IPA"]}]}
    pints = {"bar": BAR, "centre": [2], "discards": ["Happy Hour"], "phase": "choosing", **seats}
    bullshit = {"mover": "player_1", "layer": "player_0", "claim": 1, "due": "Q", "hands": [["K", "T"]]}
    for name, position in ((PINTS, pints), (BULLSHIT, bullshit)):
        env = at(name, typed(position))
        assert same_position(env, at(name, position)) and same_position(env, pubzoo.replay(env.record()))
    with pytest.raises(pubzoo.BadInput, match="mover is given twice"):
        at(PINTS, {"mover": 1, "Mover": 2})


def any_position(name, rng):
    def some(names, most):
        return rng.choices(names, k=rng.randint(0, most))

    def seat():
        pints = {"pints": some(BAR, 2), "spilled": rng.randrange(2), "earlier_rounds": some(range(9), 1)}
        return pints | {"drunk": rng.randrange(3), "happy_hours": int(rng.random() < 0.1)}

    keys = {
        PINTS: {
            "bar": rng.choices(BAR, k=4),
            "centre": some([1, 2, 5, "Elbowing", "Slip"], 3),
            "discards": some([1, 2, "Drunk"], 8),
            "players": [seat(), seat()],
            "beers_to_draw": rng.randrange(3),
            "keg": rng.randrange(3),
            "phase": rng.choice(["settling", "discarding", "stumbling", "elbowing"]),
        },
        BULLSHIT: {
            "hands": [some("27TA?", 6), rng.randrange(20)],
            "due": rng.choice("27A"),
            "claim": rng.randint(1, 4),
            "layer": rng.randrange(3),
            "play": some("27A", 2),
            "pile": rng.randrange(45),
        },
    }[name] | {"mover": rng.randrange(3)}
    return {key: value for key, value in keys.items() if rng.random() < 0.55}


@pytest.mark.parametrize("name", [PINTS, BULLSHIT])
def test_any_position_is_refused_or_is_a_whole_game(name):
    rng, by_history, accepted = random.Random(0), {}, 0
    for seed in range(80):
        position = any_position(name, rng)
        try:
            env = at(name, position, seed, players=rng.randint(3, 4))
        except pubzoo.BadInput:
            continue
        accepted += 1
        assert env.legal_moves() and env.position.mover == position.get("mover", 0)
        for moves in (0, 30):
            audit(env.variant, play_randomly(env, moves).position.state[None])
            for seat in env.agents:
                assert env.observation_space(seat).contains(env.observe(seat))
                known = (len(env.agents), seat, *env.history(seat))
                assert by_history.setdefault(known, env.view(seat)) == env.view(seat)
        again = pubzoo.replay(json.loads(json.dumps(env.record())))
        assert same_position(env, again) and again.record() == env.record()
    assert 25 < accepted < 75


@pytest.mark.parametrize("pile", [5, 14])
def test_the_mover_cannot_tell_positions_apart_that_differ_in_hidden_cards(pile):
    position = {"hands": [["7", "K"]], "due": "7", "claim": 2, "pile": pile}
    twins = [at(BULLSHIT, position | {"play": play}, seed) for seed, play in enumerate([[7, 7], [9, 8]])]
    seen = [(received(env, "player_0"), env.history("player_0"), env.prompt("player_0")) for env in twins]
    assert seen[0] == seen[1] and not same_position(*twins)
    assert same_position(*(env.resample("player_0", 1) for env in twins))


@pytest.mark.parametrize(
    ("name", "position", "cause"),
    [
        (PINTS, {"bra": []}, "did you mean 'bar'"),
        (PINTS, {"bar": ["Larger"]}, "unknown beer 'Larger'; did you mean 'Lager'"),
        (PINTS, {"bar": [*BAR, "Ale"]}, "at most 4"),
        (PINTS, {"bar": ["Ale"]}, "unless beers_to_draw is 0"),
        (PINTS, {"bar": BAR, "players": [{"pints": ["IPA"] * 4}]}, "more IPA cards than the game's 4"),
        (PINTS, {"players": [{"spilled": 13}]}, "more beers than"),
        (PINTS, {"centre": [3]}, "unknown Purchase card '3'"),
        (PINTS, {"centre": [5, 5, 5]}, "more £5 cards"),
        (PINTS, {"centre": ["Drunk"]}, "held by a seat"),
        (PINTS, {"centre": ["Slip"]}, "a Slip ends the turn"),
        (PINTS, {"players": [{"drunk": 3}]}, "turn would be over"),
        (PINTS, {"players": [{"drunk": True}]}, "players.0.drunk: it must be a number"),
        (PINTS, {"players": [{}, {"drunk": 3, "saved": 2}]}, "lost its saved coin"),
        (PINTS, {"players": [{}] * 5}, "5 players, for 4 seats"),
        (PINTS, {"players": [{"earlier_rounds": [65]}]}, "worth 64"),
        (PINTS, {"round": 5}, "round must be"),
        (PINTS, {"phase": "elbowing"}, "needs Elbowing"),
        (PINTS, {"phase": "settling", "owed": 7, "centre": [1], "players": [{"pints": ["IPA"]}]}, "has £2"),
        (BULLSHIT, {"hands": [[7, 7, 7], [7, 7]]}, "5 × 7"),
        (BULLSHIT, {"hands": [[1]]}, "unknown rank '1'"),
        (BULLSHIT, {"hands": [[]]}, "player_0 has no cards"),
        (BULLSHIT, {"hands": [1, 1, 1, 1]}, "come to 4 cards"),
        (BULLSHIT, {"hands": [30], "pile": 30}, "come to 60 cards"),
        (BULLSHIT, {"claim": 5}, "claim must be"),
        (BULLSHIT, {"claim": 3, "pile": 2}, "cannot hold"),
        (BULLSHIT, {"claim": 2, "play": [7]}, "the play has 1"),
        (BULLSHIT, {"claim": 1, "layer": 0}, "its own claim"),
        (BULLSHIT, {"earlier": [2], "pile": 3}, "not a pile of 3"),
        (BULLSHIT, {"mover": 4}, "mover must be"),
        (BULLSHIT, "nowhere.toml", "cannot read nowhere.toml"),
        ("red_or_black", {}, "replay a record"),
    ],
)
def test_an_impossible_position_is_refused_and_leaves_the_game(name, position, cause):
    env = play_randomly(table(name), 3)
    before = env.snapshot()
    with pytest.raises(pubzoo.BadInput, match=cause):
        env.reset(0, {"position": position})
    assert (env.snapshot() == before).all() and len(env.record()["moves"]) == 3


@pytest.mark.parametrize("name", [PINTS, BULLSHIT])
def test_a_position_goes_into_a_batch_and_to_another_process(name):
    env, tables = at(name), pubzoo.make_batch(name, 8)
    tables.restore(env.snapshot().repeat(8, axis=0))
    copied = pickle.loads(pickle.dumps(env))
    assert copied.history("player_0") == env.history("player_0")
    for _ in range(20):
        action = copied.position.mask.argmax()
        copied.step(action)
        tables.step([action] * 8)
    assert (tables.observations == copied.position.observation).all()


def test_a_record_and_a_move_is_a_position_in_any_game():
    env = pubzoo.replay(play_randomly(table("red_or_black"), 9).record(), 4)
    tables = pubzoo.make_batch("red_or_black", 2)
    tables.restore(env.snapshot())
    assert (tables.state() == env.state()).all()


def test_playing_from_a_file(run, tmp_path):
    (tmp_path / "p.toml").write_bytes(b'\xef\xbb\xbfhands = [[7, 7, "k", 10]]\r\ndue = 7\r\nclaim = 2\r\n')
    status, shown, _ = run("play --env bullshit --against casual --position p.toml --out g.json", "call\n")
    assert status == 0 and "7 7 T K" in shown
    assert read_json(tmp_path / "g.json")["position"]["claim"] == 2


@pytest.mark.parametrize("name", [PINTS, BULLSHIT])
def test_a_stored_record_of_a_position(name):
    stored = read_json(ROOT / "tests" / "stored" / "records-3" / f"{name}-position.json")
    assert pubzoo.replay(stored["record"]).scores() == stored["scores"]
