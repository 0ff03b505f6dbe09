"""A review adds up to the true loss, and says where it came from."""

import json
import shlex
import sys

import pytest

import pubzoo
from pubzoo.agents.loader import find_player
from pubzoo.agents.search.game_tree import GameTree
from pubzoo.cli import main
from pubzoo.envs.core.files import write_json
from pubzoo.envs.episodes.record import Sitter, make_record
from pubzoo.envs.variant import Variant
from tests.helpers import play_randomly, table

GAME = "red_or_black"


@pytest.fixture(scope="module")
def reviewed():
    return pubzoo.review(GAME, "random", games=60)


@pytest.fixture
def records(tmp_path):
    seats = [Sitter(name=name, person=name == "Ada") for name in ("expert", "Ada", "expert", "expert")]
    for seed, moves in enumerate([999, 999, 9]):
        game = play_randomly(table(GAME, seed=seed), moves, seed).chronicle
        write_json(tmp_path / f"{seed}.json", make_record(game, seats))
    write_json(tmp_path / "practice.json", make_record(game, seats, taken_over=3))
    write_json(tmp_path / "other.json", table("kings").record())
    return tmp_path


def test_the_losses_add_up_to_the_exact_shortfall():
    variant = Variant("blind_mans_bluff", {"players": 2})
    tree = GameTree(variant)
    own, others = (
        find_player(name, variant).checked(variant).probabilities(tree.observations, tree.masks)
        for name in ("random", "pretrained")
    )
    margins = []
    for seat in range(2):
        policy = others.copy()
        for level in tree.levels:
            policy[level.sets[level.movers == seat]] = own[level.sets[level.movers == seat]]
        margins.append(tree.walk(policy, seat).value)
    low, high = pubzoo.review("blind_mans_bluff", "random", games=500, players=2).loss_ci
    assert 0 < low < -sum(margins) / 2 < high < low + 0.8


def test_the_reference_itself_loses_nothing():
    assert abs(pubzoo.review(GAME, "pretrained", games=20).loss) < 0.005


def test_the_kinds_add_up_and_the_worst_choices_open(reviewed):
    assert reviewed.loss_ci[0] > 0 and sum(reviewed.by_kind.values()) == pytest.approx(reviewed.loss)
    assert [choice.loss for choice in reviewed.worst] == sorted(
        (choice.loss for choice in reviewed.worst), reverse=True
    )
    worst = reviewed.worst[0]
    analysis = pubzoo.analyse(pubzoo.replay(worst.record, worst.move), deals=1000)
    assert (worst.record["moves"][worst.move], analysis.mover) == (worst.played, f"player_{worst.seat}")
    assert analysis.moves[worst.instead].value - analysis.moves[worst.played].value == pytest.approx(
        worst.loss, abs=0.05
    )
    assert json.loads(json.dumps(reviewed.as_json()))["worst"][0]["record"] == worst.record


@pytest.mark.parametrize(
    ("name", "kinds"),
    [
        ("four_pints", {"stopping", "buying", "spilling", "coins"}),
        ("bullshit", {"calling", "how many to lay", "which card to lay"}),
    ],
)
def test_a_game_names_its_kinds_of_choice(name, kinds, monkeypatch):
    monkeypatch.setattr("pubzoo.evaluate.advice.choices.LAPS", 2)
    monkeypatch.setattr("pubzoo.evaluate.review.CLOSER_LAPS", 2)
    assert set(pubzoo.review(name, "random", "random", 1).by_kind) == kinds


def test_records_review_the_people_unless_another_is_named(records):
    people, ada, seat, bots = (pubzoo.review(GAME, who, records=records) for who in (None, "Ada", "player_1", "expert"))
    assert (people.games, people.unfinished, people.loss_ci) == (3, 1, None)
    assert people.loss == ada.loss == seat.loss != bots.loss
    assert {choice.seat for choice in people.worst} == {1} and 1 not in {choice.seat for choice in bots.worst}


def test_a_model_that_names_no_move_is_not_credited_with_the_random_ones():
    review = pubzoo.review(GAME, pubzoo.text_agent(lambda prompt: "hmm"), games=2)
    assert review.agent.startswith("random moves (100%)") and list(review.by_kind) == ["random stand-ins"]


@pytest.mark.parametrize(
    ("given", "cause"),
    [
        ({}, "give an agent"),
        ({"agent": "random", "games": 0}, "games"),
        ({"agent": "random", "reference": "crowd"}, "remembers"),
        ({"agent": "random", "against": ["random"]}, "list of 3"),
        ({"records": ..., "games": 2}, "not both"),
        ({"records": ..., "agent": "Adam"}, "did you mean 'Ada'"),
        ({"records": ..., "players": 3}, "no record of red_or_black-v0 with these options"),
    ],
)
def test_a_mistake_names_its_cause(given, cause, records):
    with pytest.raises(pubzoo.BadInput, match=cause):
        pubzoo.review(GAME, **{key: records if value is ... else value for key, value in given.items()})


def test_the_commands_lead_from_a_review_to_its_worst_position(records, monkeypatch, capsys):
    def run(command):
        monkeypatch.setattr(sys, "argv", shlex.split(command))
        with pytest.raises(SystemExit) as ended:
            main()
        return ended.value.code or 0, "".join(capsys.readouterr())

    monkeypatch.chdir(records)
    status, out = run(f"pubzoo review --env {GAME} --records .")
    assert status == 0 and "the choices of people cost" in out
    status, out = run(
        next(line for line in out.splitlines() if "pubzoo analyse" in line).partition(": ")[2] + " --deals 32"
    )
    assert status == 0 and "(played)" in out
    (records / "claim.toml").write_text('hands = [["7", "7", "7"]]\ndue = "7"\nclaim = 2')
    assert "Chance of a lie: 100%" in run("pubzoo analyse --env bullshit --position claim.toml --deals 32")[1]
    for command, cause in [
        ("", "give either"),
        ("0.json", "choose a position"),
        ("0.json --move 999", "--move"),
        ("0.json --json 0.json", "holds the position"),
    ]:
        status, out = run(f"pubzoo analyse {command}")
        assert status == 2 and cause in out
