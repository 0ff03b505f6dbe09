import pytest

from tests.helpers import (
    dealing,
    drinks,
    is_over,
    mover,
    moves,
    play,
    play_randomly,
    received,
    scores,
    table,
    with_suits,
)

HANDS = ("2222666TTTAAA", "3333777JJJ6TA", "4444888QQQ7JK", "5555999KKK8Q9")
PASSES = "pass, pass, pass"


def bullshit(**options):
    return table("bullshit", with_suits(dealing(*HANDS)), **options)


def shed(env):
    """The mover lays all it can, and no one calls."""
    layer = mover(env)
    while mover(env) == layer and "call" not in moves(env):
        play(env, min(move for move in moves(env) if move != "done"))
    while "pass" in moves(env):
        play(env, "pass")


def test_the_whole_deck_is_dealt_from_first():
    assert scores(table("bullshit", players=5)) == [-11, -11, -10, -10, -10]


def test_any_rank_may_be_laid_and_done_comes_after_the_first_card():
    env = bullshit()
    assert moves(env) == {"lay 2", "lay 6", "lay T", "lay A"}
    assert "done" in moves(play(env, "lay A"))


def test_a_play_ends_by_itself_at_four_cards_and_the_others_are_asked_clockwise():
    env = play(bullshit(), "lay 2, lay 2, lay 2, lay 2")
    for seat in (1, 2, 3):
        assert (mover(env), moves(env)) == (seat, {"call", "pass"})
        play(env, "pass")
    assert (mover(env), env.view("player_1")["due"], env.view("player_1")["pile"]) == (1, 1, 4)


def test_a_wrong_call_takes_the_pile_and_ends_the_asking():
    env = play(bullshit(), f"lay A, done, {PASSES}, lay 3, done, pass, call")
    assert (scores(env), drinks(env)) == ([-12, -12, -13, -15], [0, 0, 0, 1])
    assert (mover(env), env.view("player_2")["due"]) == (2, 2)
    assert not any("A" in line for line in env.history("player_2")[14:])  # only that play is turned up


def test_one_card_off_rank_loses():
    env = play(bullshit(), "lay 2, lay 6, done, call")
    assert (scores(env), drinks(env)) == ([-13] * 4, [1, 0, 0, 0])


def test_aces_wrap_to_twos():
    env = bullshit()
    for _ in range(13):
        play(env, f"{min(moves(env))}, done, {PASSES}")
    assert env.view("player_1")["due"] == 0


def test_an_empty_hand_wins_only_once_the_asking_is_over():
    env = bullshit()
    for _ in range(12):
        shed(env)
    play(env, "lay T")
    assert (is_over(env), moves(env)) == (False, {"call", "pass"})
    assert (is_over(play(env.resample("player_0", 0), "call")), is_over(play(env, PASSES))) == (False, True)
    assert env.winners() == ["player_0"]


def test_play_on_pays_by_place_and_the_last_two_share():
    env = bullshit(play_on=True)
    for _ in range(13):
        shed(env)
    play(env, f"{min(moves(env))}, pass")
    assert mover(env) == 3
    play(env, "pass")  # player_0 is out, and is not asked
    assert list(env.rewards.values()) == pytest.approx([1, 1 / 3, -2 / 3, -2 / 3])
    assert env.winners() == ["player_0"]


def test_play_on_places_a_truncated_game_by_fewest_cards():
    env = play(bullshit(play_on=True, max_steps=7), f"lay 2, lay 2, done, {PASSES}, lay 3")
    assert all(env.truncations.values())
    assert list(env.rewards.values()) == pytest.approx([1, 1 / 3, -2 / 3, -2 / 3])


def test_a_seat_remembers_its_cards_the_claims_the_pickups_and_the_calls():
    env = play(bullshit(), f"lay A, done, {PASSES}")
    view = env.view("player_0")  # Threes are due, so Aces are 11 on and Twos 12
    assert (view["laid"][11], view["claimed"][12]) == (1, 1)
    view = play(env, "lay 7, done, call").view("player_0")  # now Fours are due
    assert (view["others"][0]["certain"][10], view["others"][0]["certain"][3]) == (1, 1)
    assert (view["players"][1]["caught_rate"], view["players"][2]["calls"]) == (1, 1)
    onlooker = env.view("player_3")["others"][1]
    assert (onlooker["certain"][10], onlooker["likely"][11]) == (0, 1)  # it believes the claim of a Two


def test_resample_keeps_cards_seen_picked_up_and_deals_the_rest_again():
    env = play(bullshit(), f"lay A, done, {PASSES}, lay 7, done, call")
    hands = [env.resample("player_0", seed).position.record.players[1].hand for seed in range(30)]
    assert all(hand[12] and hand[5] for hand in hands)
    assert len({hand.tobytes() for hand in hands}) > 20


def test_no_other_seats_rank_is_shown():
    lines = play_randomly(bullshit(), 200).history("player_0")
    assert {line for line in lines if line.startswith("player_1: lay")} == {"player_1: lay a card"}


def test_no_suit_is_shown():
    """Every card changes its suit, and no seat can tell."""
    deck = with_suits(dealing(*HANDS))
    games = table("bullshit", deck), table("bullshit", [card.translate(str.maketrans("CDHS", "DHSC")) for card in deck])
    assert all(one != other for one, other in zip(games[0].dealt(), games[1].dealt(), strict=True))
    for step in range(60):
        for seat in games[0].possible_agents:
            one, other = ((received(env, seat), env.history(seat), env.legal_moves()) for env in games)
            assert one == other
        for env in games:
            play_randomly(env, 1, step)
    assert any("Turned up" in line for line in games[0].history("player_0"))
