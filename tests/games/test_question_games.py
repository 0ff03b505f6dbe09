"""Red or Black, Ride the Bus and Pyramid."""

import pytest

from tests.helpers import dealing, drinks, is_over, mover, moves, play, table, with_suits

TWO_SEATS = "5H 9C 9H 9D 7S 9S 2C 3D"  # player_0 gets 5H 9H 7S 2C, and player_1 9C 9D 9S 3D
ALL_WRONG = "black, red, lower, higher, outside, inside, hearts, hearts"


def test_red_or_black_wrong_answers_drink_the_round_and_equal_ranks_are_wrong():
    env = play(table("red_or_black", TWO_SEATS, players=2), ALL_WRONG)
    assert (drinks(env), is_over(env)) == ([10, 10], True)


def test_an_answer_that_cannot_be_right_is_legal():
    env = play(table("red_or_black", "AC 2C AD 2D", players=2), "red, red")
    assert moves(env) == {"higher", "lower"}
    assert moves(play(env, "higher, lower")) == {"inside", "outside"}


def test_red_or_black_gives_to_one_seat_but_hands_out_the_last_four():
    env = table("red_or_black", "5H 2C 2S 9H 2D 2H 7S 3C 3D 4C", players=3)
    assert moves(play(env, "red")) == {"give player_1", "give player_2"}
    play(
        env,
        "give player_2, red, red, higher, give player_2, lower, lower, inside, give player_2, inside, inside",
    )
    assert drinks(env) == [0, 6, 12]
    play(env, "clubs, give player_1, give player_2, give player_1, give player_1")
    assert (drinks(env), mover(env)) == ([0, 9, 13], 1)


def test_thirteen_seats_use_the_whole_deck():
    env = table("red_or_black", players=13)
    while not is_over(env):
        play(env, min(moves(env)))
    assert len(set(env.dealt())) == 52


def test_the_view_counts_the_cards():
    quiz = play(table("red_or_black", "5H 9H", players=2), "black, black").view("player_0")["quiz"]
    assert (quiz["by_suit"], quiz["by_rank"][3]) == ([13, 13, 11, 13], 3)
    assert quiz["chance"][2:4] == pytest.approx([35 / 50, 12 / 50])


def test_the_bus_deal_drinks_one_and_only_a_right_suit_hands_out():
    env = play(table("ride_the_bus", TWO_SEATS, players=2), "red, red, higher, higher, inside, inside, clubs")
    assert drinks(play(env, ", ".join(["give player_1"] * 5))) == [0, 8]
    assert env.view("player_1")["hands"][1]["by_rank"][:8] == [1, 0, 0, 1, 0, 1, 0, 1]  # seen dealt


def test_ride_the_bus_has_fifteen_cards_and_a_ten_card_bus():
    env = play(table("ride_the_bus", TWO_SEATS, players=2), ALL_WRONG)
    worths = []
    while not is_over(env):
        worths.append(env.view("player_0")["worth"])
        play(env, "hold, hold")
    assert worths == [1] * 5 + [2] * 4 + [3] * 3 + [4] * 2 + [5]
    assert len(env.dealt()) == 8 + 15 + 10
    assert drinks(env) == [4, 4 + sum("JQKA".find(card[0]) + 1 for card in env.dealt()[-10:])]


def pyramid(hands, turned="", **options):
    hands = hands.split()
    return table("pyramid", with_suits(dealing(*hands) + turned), players=len(hands), **options)


def hold_on(env):
    while "hold" in moves(env):
        play(env, "hold")
    return env


def riders(env):
    return [line.split()[0] for line in env.history("player_0") if line.endswith("rides the bus")]


def test_every_seat_is_asked_and_a_match_hands_out_its_row_and_asks_again():
    env = pyramid("23456 77899 JJQQK", "7", row_drinks=(2, 2, 3, 4))
    assert moves(env) == {"hold"}
    assert moves(play(env, "hold")) == {"hold", "lay"}
    play(env, "lay, give player_0, give player_2")
    assert (drinks(env), mover(env), moves(env)) == ([1, 0, 1], 1, {"hold", "lay"})
    assert mover(play(env, "hold")) == 2


def test_a_seat_without_cards_is_not_asked_and_without_cards_no_one_rides():
    env = play(pyramid("22233 44455", "2345", row_drinks=(0, 0, 0, 0)), "lay, lay, lay, hold, hold, lay, lay, hold")
    assert mover(env) == 1
    play(env, "lay, lay, lay, hold, lay, lay")
    assert (is_over(env), riders(env), len(env.dealt())) == (True, [], 20)


def test_the_most_cards_ride_and_then_the_highest():
    env = hold_on(play(pyramid("AAKKQ 23456", "Q", bus="ten_cards"), "lay, give player_1"))
    assert riders(env) == ["player_1"]
    assert riders(hold_on(pyramid("AK732 AK654", bus="ten_cards"))) == ["player_0"]


def test_tied_riders_each_ride_with_a_fresh_deck():
    env = hold_on(pyramid("23456 AKQJ9 AKQJ9", bus="ten_cards"))
    assert (riders(env), len(env.dealt())) == (["player_1", "player_2"], 15 + 10 + 20)
    assert env.position.record.quiz.deck.left == 42


def test_the_question_bus_restarts_on_a_wrong_answer_and_ends_on_four_right_or_no_cards():
    endings = set()
    for seed in range(25):
        env = hold_on(pyramid("AAKKQ 23456", seed=seed))
        question = owed = cards = 0
        while not is_over(env):
            assert env.view("player_0")["quiz"]["question"][question] == 1
            play(env, max(moves(env)))
            cards += 1
            right = any(line.endswith(": right") for line in env.history("player_1")[-2:])
            question, owed = (question + 1, owed) if right else (0, owed + question + 1)
        assert drinks(env) == [owed, 0]
        assert len(set(env.dealt()[20:])) == cards
        assert question == 4 or cards == 52
        endings.add(question == 4)
    assert endings == {True, False}


def test_row_drinks_needs_a_number_a_row():
    with pytest.raises(ValueError, match="give 4 numbers"):
        pyramid("23456 789TJ", row_drinks=(1, 2))
