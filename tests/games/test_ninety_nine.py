import pytest

from tests.helpers import dealing, drinks, is_over, mover, moves, play, play_randomly, table, with_suits


def game(hands, rest="", total=None, **options):
    env = table("ninety_nine", with_suits(dealing(*hands.split()) + (rest or "2")), **options)
    if total is not None:
        env.position.record.total = total
        env.position._refresh()
    return env


def total(env):
    return env.view("player_0")["total"]


@pytest.mark.parametrize(("card", "value"), [("A", 1), ("4", 4), ("9", 9), ("T", 10), ("K", 10)])
def test_the_opening_card_starts_the_total_with_no_social(card, value):
    env = game("2222 3333 5555 6666", card)
    assert (total(env), drinks(env), mover(env)) == (value, [0] * 4, 0)


def test_a_play_adds_and_the_seat_draws_at_once():
    env = play(game("Q333 5555 6666 7777", "2A"), "play Q")
    assert (total(env), mover(env), env.view("player_0")["hand"][12]) == (12, 1, 1)


def test_a_play_must_keep_to_99_and_a_ten_subtracts_from_90():
    env = game("TJ93 5555 6666 7777", total=90)
    assert moves(env) == {"play T", "play 9", "play 3"}
    assert total(play(env, "play T")) == 80
    assert total(play(game("TJ93 5555 6666 7777", total=89), "play T")) == 99


def test_a_four_skips_only_when_there_is_no_play_unless_skips_are_free():
    assert moves(game("4JQ3 5555 6666 7777", total=96)) == {"play 3"}
    assert moves(game("4JQ3 5555 6666 7777", total=96, free_skip=True)) == {"play 3", "skip"}
    env = play(game("4JQ3 5555 6666 7777", total=97), "skip")
    assert (total(env), mover(env), drinks(env)) == (97, 1, [0] * 4)


@pytest.mark.parametrize(("reached", "each"), [(19, 1), (69, 2), (70, 0), (71, 2), (99, 1)])
def test_socials(reached, each):
    assert drinks(play(game("3333 5555 6666 7777", total=reached - 3), "play 3")) == [each] * 4


def test_a_skip_is_no_social():
    assert drinks(play(game("4333 5555 6666 7777", total=69, free_skip=True), "skip")) == [0] * 4


def test_at_99_the_left_seat_owes_and_then_starts_from_nothing():
    env = play(game("3333 5555 6666 7777", total=96, beer=7), "play 3")
    assert (mover(env), moves(env)) == (1, {"drink"})
    assert (drinks(play(env, "drink")), total(env), mover(env)) == ([1, 8, 1, 1], 0, 1)


def test_a_stuck_seat_owes_the_beer_itself():
    env = game("3333 5555 6666 7777", total=98, piles=1)
    assert moves(env) == {"stuck"}
    assert (drinks(play(env, "stuck, drink")), is_over(env)) == ([10, 0, 0, 0], True)


def test_kings_pass_the_beer_on_or_cancel_it_but_not_the_social():
    env = play(game("3333 K555 6666 K777", "2888", total=96), "play 3")
    assert moves(env) == {"drink", "king nobody", "king player_0", "king player_2", "king player_3"}
    play(env, "king player_3")
    assert (mover(env), total(env), sum(env.view("player_1")["hand"])) == (3, 99, 4)
    assert (drinks(play(env, "king nobody")), mover(env), total(env)) == ([1] * 4, 1, 0)


def test_the_draw_pile_is_remade_from_every_played_card():
    env = play_randomly(table("ninety_nine", players=10), 11)
    assert env.view("player_0")["draw_pile"] == 0
    assert play_randomly(env, 1).view("player_0")["draw_pile"] == 12


def test_resample_leaves_a_stuck_hand_without_a_play():
    env = play(game("3333 5555 6666 7777", total=95), "play 3, stuck")
    for seed in range(30):
        hand = env.resample("player_2", seed).view("player_1")["hand"]
        assert hand[2] == hand[8] == hand[12] == 0  # no Four, Ten or Ace


def test_resample_gives_a_reshuffled_card_only_to_a_seat_that_has_drawn_since():
    env = play_randomly(table("ninety_nine", players=10), 12)  # player_1 has just drawn from the new pile
    state = env.position.record
    for seed in range(20):
        hands = env.resample("player_0", seed).position.record.players["hand"]["by_rank"]
        assert (hands[state.players["draws"] == 0].sum(0) <= 4 - state.shuffled_in).all()
