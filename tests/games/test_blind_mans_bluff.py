import copy
import itertools

import pytest

import pubzoo
from tests.helpers import drinks, is_over, mover, moves, play, table, with_suits


def bluff(ranks="K259", **options):
    return table("blind_mans_bluff", with_suits(ranks), **{"players": len(ranks)} | options)


def test_a_seat_sees_every_card_but_its_own_until_the_hand_is_over():
    env = bluff()
    assert [player["card"] for player in env.view("player_0")["players"][:4]] == [0, 1, 4, 8]
    assert play(env, "bet 1, call, call, call").view("player_0")["players"][0]["card"] == 12


def test_first_must_open_and_a_raise_must_be_higher():
    env = bluff(max_bet=3)
    assert moves(env) == {"bet 1", "bet 2", "bet 3"}
    assert moves(play(env, "bet 2")) == {"call", "fold", "bet 3"}


def test_the_lowest_card_drinks_the_bet_once_all_have_matched_it():
    env = play(bluff(), "bet 1, call, bet 4, call, call")
    assert mover(env) == 1
    assert drinks(play(env, "call")) == [0, 4, 0, 0]
    assert list(env.rewards.values()) == pytest.approx([4 / 3, -4, 4 / 3, 4 / 3])


def test_a_fold_drinks_at_once_and_its_card_stays_in_view_but_out_of_the_showdown():
    env = play(bluff(), "bet 2, fold")
    assert (drinks(env), env.view("player_0")["players"][1]["card"]) == ([0, 2, 0, 0], 1)
    assert drinks(play(env, "bet 3, call, call")) == [0, 2, 3, 0]


def test_equal_lowest_cards_each_drink():
    assert drinks(play(bluff("33K"), "bet 5, call, call")) == [5, 5, 0]


def test_a_seat_left_alone_drinks_nothing():
    env = play(bluff("2KA"), "bet 3, fold, fold")
    assert (is_over(env), drinks(env)) == (True, [0, 3, 3])


def test_a_matched_fold_drinks_the_seats_last_bet_or_one():
    assert drinks(play(bluff(fold_cost="matched"), "bet 2, call, bet 6, fold, fold, fold")) == [2, 2, 0, 1]


def test_each_further_hand_has_a_fresh_shuffle_and_the_next_first():
    env = play(bluff("2K", hands=2), "bet 1, call")
    assert (is_over(env), mover(env), len(env.dealt()), env.position.record.deck.left) == (False, 1, 4, 50)


def test_ranks_shortens_the_deck():
    assert {card[0] for card in table("blind_mans_bluff", ranks=2, players=8).dealt()} == {"2", "3"}
    with pytest.raises(ValueError, match="too few"):
        pubzoo.make("blind_mans_bluff", ranks=1, players=5)


def test_distinct_information_states_give_distinct_observations():
    seen = {}

    def visit(env):
        history = tuple(env.history("player_0"))
        assert seen.setdefault(env.observe("player_0")["observation"].tobytes(), history) == history
        for action in env.legal_moves().values():
            child = copy.deepcopy(env)
            child.step(action)
            visit(child)

    env = pubzoo.make("blind_mans_bluff", players=3, ranks=2, max_bet=2)
    for first, ranks in itertools.product(range(3), itertools.product("23", repeat=3)):
        env.reset(seed=0, options={"first": first, "deck": with_suits("".join(ranks))})
        visit(env)
    assert len(seen) == len(set(seen.values())) > 500
