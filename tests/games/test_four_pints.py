"""One stacked deck for each rule, and for each question that the published rules answer."""

import copy

import pytest

import pubzoo
from tests.helpers import is_over, mover, moves, play, scores, table

BAR = "Lager Ale Stout IPA Lager Lager Lager Ale Ale Ale "
STANDARD = pubzoo.make("four_pints").variant.option_values()["cards"]
WAIT = "pass, keep nothing"


def pints(purchases, players=2, **options):
    return table("four_pints", BAR + purchases, players=players, **options)


def seat(env, number):
    return env.view(f"player_{number}")["players"][0]


def cards(**changes):
    return copy.deepcopy(STANDARD) | changes


def free_beer(copies, **events):
    """Every turn can buy a pint."""
    beers = [{"name": "Half", "copies": copies, "price": 0, "points": 2}]
    return cards(beers=beers, money={1: 30}, events=dict.fromkeys(STANDARD["events"], 0) | events)


@pytest.mark.parametrize(("players", "to_draw"), [(2, 6), (3, 9), (4, 12)])
def test_set_up(players, to_draw):
    view = pints("1", players).view("player_0")
    assert view["beers_to_draw"] == to_draw
    assert [beer["in_bar"] for beer in view["beers"][:4]] == [1, 1, 1, 1]
    assert [player["saved"] for player in view["players"][:players]] == [1] * players
    assert view["deck_size"] == 37 - players - 1


def test_one_card_is_revealed_with_no_choice_and_then_the_seat_may_stop():
    env = pints("1")
    assert env.dealt() == ["Lager", "Ale", "Stout", "IPA", "1"]
    assert moves(env) == {"draw", "pass"}


def test_the_centre_and_the_saved_card_pay_the_full_price():
    assert moves(pints("2")) == {"draw", "pass", "buy Lager"}
    assert moves(pints("5")) == {"draw", "pass", "buy Lager", "buy Ale", "buy Stout"}


def test_one_pint_a_turn_scores_at_once_and_the_bar_is_refilled():
    env = play(pints("5 5"), "draw, buy IPA")
    assert scores(env) == [6, 0]
    assert all(move.startswith("keep") for move in moves(env))
    assert [beer["in_bar"] for beer in env.view("player_0")["beers"][:4]] == [2, 1, 1, 0]


def test_only_a_spare_coin_is_kept_and_no_change_is_given():
    assert moves(play(pints("5 2"), "draw, buy Stout")) == {"keep nothing", "keep 1", "keep 2"}
    assert moves(play(pints("5"), "buy Stout")) == {"keep nothing"}


def test_a_new_saved_card_replaces_the_old():
    env = play(pints("5 1 2"), "pass, keep 5")
    assert (seat(env, 0)["saved"], env.view("player_0")["discards"][0]) == (5, 1)
    assert play(env, WAIT).view("player_0")["money"] == 7


def test_a_drunk_card_stays_with_the_seat_and_with_no_coin_revealed_costs_nothing():
    env = pints("Drunk")
    assert (seat(env, 0)["drunk"], env.view("player_0")["money"], moves(env)) == (1, 1, {"draw", "pass"})


def test_the_first_drunk_card_loses_a_centre_coin_of_the_seats_choice():
    env = play(pints("2 5 Drunk"), "draw, draw")
    assert moves(env) == {"discard 2", "discard 5"}
    assert play(env, "discard 2").view("player_0")["money"] == 6


def test_the_second_drunk_card_with_no_pint_does_nothing():
    env = play(pints("Drunk 2 Drunk"), "draw, draw")
    assert (moves(env), env.view("player_0")["money"]) == ({"draw", "pass", "buy Lager"}, 3)


def test_the_second_drunk_card_spills_ones_own_pint():
    env = play(pints("5 1 Drunk Drunk"), f"buy Stout, keep nothing, {WAIT}, draw")
    assert moves(env) == {"spill player_0 Stout"}
    assert scores(play(env, "spill player_0 Stout")) == [1, 0]


def test_the_third_drunk_card_ends_the_turn_with_nothing_saved_and_one_goes_each_turn():
    env = play(pints("Drunk 5 Drunk Drunk 1 1"), "draw, draw, draw")
    assert (mover(env), seat(env, 0)["saved"], seat(env, 0)["drunk"]) == (1, 0, 3)
    assert seat(play(env, WAIT), 0)["drunk"] == 2


def test_elbowing_needs_an_opponent_with_a_pint():
    assert moves(pints("Elbowing")) == {"draw", "pass"}


def test_elbowing_spills_an_upright_pint_and_only_then_removes_a_spilled_one():
    env = play(pints("5 2 Elbowing Elbowing Elbowing", 3), "buy Stout, keep nothing, buy Lager, keep nothing")
    assert moves(env) == {"spill player_0 Stout", "spill player_1 Lager"}
    assert moves(play(env, "spill player_0 Stout, draw")) == {
        "spill player_0 spilled",
        "spill player_1 Lager",
    }
    assert scores(play(env, "spill player_0 spilled")) == [0, 2, 0]


def worth(**points):
    """The standard cards, with some beers worth other points."""
    return cards(beers=[beer | {"points": points.get(beer["name"], beer["points"])} for beer in STANDARD["beers"]])


@pytest.mark.parametrize(("upright", "spilled"), [(0, 0), (1, 1), (2, 1)])
def test_a_spilled_pint_never_scores_more_than_it_did_upright(upright, spilled):
    env = play(pints("5 Elbowing Elbowing", cards=worth(Stout=upright)), "buy Stout, keep nothing")
    assert scores(env) == [upright, 0]
    assert scores(play(env, "spill player_0 Stout")) == [spilled, 0]
    assert scores(play(env, "draw, spill player_0 spilled")) == [0, 0]


def test_a_spilled_pint_that_scores_is_removed_before_one_that_does_not():
    env = pints("5 Elbowing 5 Elbowing Elbowing Drunk Drunk", cards=worth(Stout=0))
    play(env, f"buy Stout, keep nothing, spill player_0 Stout, {WAIT}, buy Ale, keep nothing")
    assert scores(play(env, "spill player_0 Ale")) == [1, 0]
    assert scores(play(env, "draw, spill player_0 spilled")) == [0, 0]


def test_a_spilled_pint_is_safe_beside_an_upright_one():
    env = play(pints("5 Elbowing 5 Elbowing"), f"buy Stout, keep nothing, spill player_0 Stout, {WAIT}")
    assert moves(play(env, "buy Ale, keep nothing")) == {"spill player_0 Ale"}


def test_a_slip_ends_the_turn_but_a_coin_may_be_kept():
    assert moves(play(pints("5 Slip"), "draw")) == {"keep nothing", "keep 1", "keep 5"}


def test_a_slip_may_spill_first():
    env = play(pints("5 1 Slip", slip_spills=True), f"buy Stout, keep nothing, {WAIT}")
    assert moves(play(env, "spill player_0 Stout")) == {"keep nothing"}


def test_happy_hour_halves_prices_for_all_until_its_drawers_next_turn():
    env = pints("HappyHour 2 2")
    assert moves(env) == {"draw", "pass", "buy Lager"}  # the saved £1 pays half of £3, rounded down
    assert "buy IPA" in moves(play(env, "pass, keep 1"))
    assert moves(play(env, WAIT)) == {"draw", "pass", "buy Lager"}


def test_the_purchase_deck_is_remade_when_needed_and_draw_needs_a_card():
    env = table("four_pints", players=2, cards=free_beer(11) | {"money": {1: 4}})
    assert moves(play(env, "draw")) == {"pass", "buy Half"}
    play(env, WAIT)
    assert "The Purchase deck is remade from its discards" in env.history("player_0")
    assert env.view("player_1")["deck_size"] == 2


def test_a_round_ends_before_the_kegs_turn_and_the_keg_moves_left():
    env = play(table("four_pints", players=3, cards=free_beer(8)), "buy Half, keep nothing")
    assert (mover(env), env.view("player_1")["last_lap"]) == (1, 1)
    play(env, f"buy Half, keep nothing, {WAIT}")
    assert (mover(env), seat(env, 1)["keg"], seat(env, 1)["round_score"], seat(env, 0)["saved"]) == (
        1,
        1,
        0,
        1,
    )
    for _ in range(6):
        assert not is_over(env)
        play(env, "buy Half, keep nothing")
    assert (is_over(env), scores(env), env.winners()) == (True, [6, 6, 4], ["player_0", "player_1"])
    assert set(env.drinks().values()) == {0}


def test_a_tie_goes_to_the_best_single_round():
    buy = "buy Half, keep nothing"
    env = table("four_pints", players=2, cards=free_beer(14))
    play(env, f"{buy}, {WAIT}, {buy}, {WAIT}, {buy}, {WAIT}, {buy}, {buy}")  # 8 and 2
    play(env, f"{buy}, {WAIT}, {buy}, {WAIT}, {buy}")
    assert (scores(env), env.winners()) == ([8, 8], ["player_0"])


@pytest.mark.parametrize(
    ("changes", "reason"),
    [
        ({"money": {1: 3, 5: 4}}, "needs a £1"),
        (free_beer(16) | {"money": {1: 4}}, "none to reveal"),
        (free_beer(4), "outlast"),
        ({"beers": [{"name": "Gold", "copies": 16, "price": 99, "points": 1}]}, "never be afforded"),
        ({"beers": STANDARD["beers"] * 3}, "at most 8"),
        ({"beers": STANDARD["beers"] * 2}, "same name"),
        ({"money": dict.fromkeys(range(1, 8), 5)}, "at most 6"),
        ({"money": {1: 150, 2: 150}}, "at most 200"),
        ({"beers": [{"name": "a\x1b[2J", "copies": 16, "price": 1, "points": 1}]}, "control character"),
        ({"format": 2}, "upgrade"),
    ],
)
def test_an_unplayable_card_list_is_refused(changes, reason):
    with pytest.raises(ValueError, match=reason):
        pubzoo.make("four_pints", cards=cards(**changes))
