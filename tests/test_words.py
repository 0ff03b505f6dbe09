"""The rules, prompts and typed moves."""

import dataclasses
import random
import re

import pytest

import pubzoo
from pubzoo.envs.core.game import Guide
from pubzoo.envs.kings.rulebook import STATEMENTS
from pubzoo.envs.text.prompt import explained_moves
from pubzoo.envs.text.typed import could_be_numbered, read_moves
from pubzoo.testing import check_twins
from pubzoo.testing.variants import option_sets
from tests.helpers import dealing, play, play_randomly, table, with_suits

# These say nothing until another option is on, or are shown at the table and not in the rules.
SILENT_ALONE = {"cup_rules", "inattention", "sneak_drinks", "groups"}


@pytest.mark.parametrize("name", pubzoo.games())
def test_the_rules_change_with_every_option(name):
    default = pubzoo.make(name)
    for options in option_sets(name):
        env = pubzoo.make(name, **options)
        if env.variant.options != default.variant.options and not options.keys() <= SILENT_ALONE:
            assert env.rules_text() != default.rules_text(), options


def test_the_rules_leave_out_what_is_not_in_play():
    assert "challenge" not in pubzoo.make("kings", can=False).rules_text()
    assert "rule social" not in pubzoo.make("kings", kings_cup=True).rules_text()
    assert "rule social" in pubzoo.make("kings", kings_cup=True, cup_rules=True).rules_text()
    assert "- 6: the guys drink 1" in pubzoo.make("kings", drive=True).rules_text()
    assert "Question 1" not in pubzoo.make("pyramid", bus="ten_cards").rules_text()
    assert "A sneak works 40%" in pubzoo.make("screw_the_dealer", cheating=True, inattention=0.4).rules_text()


@pytest.mark.parametrize("name", pubzoo.games())
def test_a_prompt_is_short_and_explains_each_move(name):
    rng = random.Random(0)
    for options in ({}, option_sets(name)[-1]):
        env = table(name, **{"max_steps": 400} | options)
        explained = set()
        while moves := env.legal_moves():
            verbs = {move.split()[0] for move in moves}
            if not verbs <= explained or rng.random() < 0.05:
                explained |= verbs
                prompt = env.prompt(env.agent_selection)
                assert len(prompt.split()) < 2000
                assert env.rules_text() in prompt
                assert env.history(env.agent_selection)[-1] in prompt
                for move, explanation in explained_moves(env.position).items():
                    assert explanation and re.search(rf"\[{move}\].*: {re.escape(explanation)}", prompt)
            env.step(rng.choice(list(moves.values())))
        for seat in env.possible_agents:
            assert "The game is " in env.prompt(seat)
            assert "Your moves" not in env.prompt(seat)
            assert not re.search(r"score [-−\d]", env.text(seat))


@pytest.mark.parametrize("name", pubzoo.games())
def test_a_prompt_shows_nothing_hidden(name):
    options = {"max_steps": 24} | ({"cheating": True} if name == "screw_the_dealer" else {})
    pairs = 24 if name == "blind_mans_bluff" else 4  # its games are a few moves long
    hiding = check_twins(name, options, receives=lambda env, seat: {"prompt": env.prompt(seat)}, pairs=pairs)
    assert hiding or name in ("four_pints", "red_or_black", "ride_the_bus")  # these hide only the cards to come


def test_drinks_are_shown_as_drinks():
    env = table("kings")
    play_randomly(env, 60)
    assert f"player_0 (you): {env.drinks()['player_0']} drinks;" in env.text("player_0")


def test_kings_says_what_cards_statements_and_rules_mean():
    env = table("kings", "5C KC JC", can=False)
    play(env, "draw, draw, rule double, draw, never 3")
    prompt = env.prompt("player_3")
    assert "player_0 draws 5C (the guys drink 1)" in prompt
    assert "The rule in force is `double`: drinks count double" in prompt
    assert f"player_2: never 3 (never have I ever {STATEMENTS[3]})" in prompt
    assert f"[never 0]: never have I ever {STATEMENTS[0]}" in prompt


def test_a_bullshit_prompt_holds_what_the_seat_remembers():
    env = table("bullshit", with_suits(dealing("99", "22", "22", "KK")))
    play(env, "lay 9, lay 9, done, call")
    assert "Certainly in its hand or among those laid: 9 9." in env.prompt("player_2")
    assert "The ranks due in your turns, in order: 4 8 Q 3 7 J 2 6 T A 5 9 K." in env.prompt("player_2")


def test_a_game_without_a_guide_lists_its_view():
    env = table("blind_mans_bluff", max_bet=2)
    env.variant.game = dataclasses.replace(env.variant.game, guide=Guide())
    prompt = env.prompt("player_0")
    assert "\nseats_in = 4: Seats that have not folded\n" in prompt
    assert "players.0.to_move = 1" in prompt and "players.1.to_move" not in prompt
    assert "\n[bet 1] [bet 2]\n" in prompt and "(you): score 0" in prompt


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("7", "lay 7"),
        ("10", "lay T"),
        ("LAY t", "lay T"),
        ("7 done", "lay 7, done"),
        ("lay 7 7 10", "lay 7, lay 7, lay T, done"),
        ("lay 7, lay 7, done", "lay 7, lay 7, done"),
        ("7 7 7 7 done", "lay 7, lay 7, lay 7, lay 7"),
        ("7 7 7 7 T", "ends at 4"),
        ("7 T T T T T", "ends at 4"),
        ("7 banana", "'banana' is not a move"),
        ("1", "'1' is not a move"),
        ("done", "'done' is not a move"),
        ("lay", "'lay' is not a move"),
    ],
)
def test_reading_a_whole_play(typed, meant):
    env = table("bullshit", with_suits(dealing("7777TTTT", "22223333", "44445555", "66668888")))
    before = env.state()
    if meant.startswith("lay"):
        assert ", ".join(map(env.position.move_name, read_moves(env.position, typed))) == meant
    else:
        with pytest.raises(pubzoo.IllegalMove, match=meant):
            read_moves(env.position, typed)
    assert (env.state() == before).all()


def test_only_menus_without_ranks_or_numbers_are_numbered():
    assert could_be_numbered(["call", "pass"]) and could_be_numbered(["draw", "buy IPA"])
    assert not any(map(could_be_numbered, (["lay K", "done"], ["keep 2"], ["give player_3"], ["call", "bet 4"])))
