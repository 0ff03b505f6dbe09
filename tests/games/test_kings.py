import pytest

import pubzoo
from tests.helpers import drinks, is_over, mover, moves, play, play_randomly, received, table, with_suits

MODEL = pubzoo.make("kings").variant.option_values()["model"]
NO_ONE = "pass, pass, pass"


def kings(ranks, model=None, can=False, **options):
    """Without the can, unless asked, and with seats that all slip alike."""
    return table("kings", with_suits(ranks), can=can, model=MODEL | {"trait_spread": 0} | (model or {}), **options)


def aimed(verb):
    return {f"{verb} player_{seat}" for seat in (1, 2, 3)}


def test_every_other_seat_is_asked_before_the_draw_until_it_has_used_its_challenge():
    env = kings("33", can=True)
    assert (mover(env), moves(env)) == (1, {"pass", "touch", "move"})
    assert (mover(play(env, "pass, touch, pass")), moves(env)) == (0, {"draw"})
    assert (mover(play(env, "draw")), env.view("player_0")["can"]["touches"]) == (3, 1)


def test_the_card_that_passes_the_limit_pops_the_can():
    env = play(kings("33", {"can_limit": [1.5, 1.5]}, can=True, beer=7), f"{NO_ONE}, draw, {NO_ONE}, draw")
    assert (drinks(env), env.view("player_0")["can"]["cards"]) == ([1, 8, 0, 0], 0)


@pytest.mark.parametrize("challenge", ["touch", "move"])
def test_a_challenger_that_pops_the_can_cannot_win_and_play_goes_on(challenge):
    model = {"can_limit": [1.01, 1.01], "touch_strain": 100, "fall_chance": 1}
    env = play(kings("3", model, can=True, beer=0), f"{NO_ONE}, draw, {challenge}")
    assert (env.winners(), is_over(env)) == (["player_1", "player_3"], False)


def test_when_all_have_lost_the_scores_decide():
    model = {"can_limit": [1.01, 1.01], "fall_chance": 1}
    env = play(kings("35", model, can=True, players=2, groups=["girl"] * 2), "pass, draw, move, draw, move")
    assert (drinks(env), env.winners()) == ([11, 10], ["player_1"])


@pytest.mark.parametrize(("rank", "tab_first"), [("3", True), ("4", False), ("7", False)])
def test_a_4_and_a_7_go_under_the_tab_after_their_race(rank, tab_first):
    lines = play(kings(rank, can=True), f"{NO_ONE}, draw").history("player_0")
    assert lines[-2 if tab_first else -1] == "player_0 puts the card under the tab"


@pytest.mark.parametrize(
    ("rank", "then", "options", "expected"),
    [
        ("2", ", give player_2", {}, [0, 0, 1, 0]),
        ("3", "", {}, [1, 0, 0, 0]),
        ("5", "", {}, [1, 0, 1, 0]),
        ("6", "", {}, [0, 1, 0, 1]),
        ("6", "", {"groups": ["girl", "girl", "girl", "guy"]}, [1, 1, 1, 0]),
        ("8", ", mate player_3", {}, [1, 0, 0, 1]),
        ("4", "", {"drive": True}, [0, 1, 0, 1]),
        ("6", "", {"drive": True}, [1, 0, 1, 0]),
    ],
)
def test_plain_cards(rank, then, options, expected):
    assert drinks(play(kings(rank, **options), "draw" + then)) == expected


@pytest.mark.parametrize("rank", "47")
def test_without_luck_the_worst_reflex_loses_the_race(rank):
    env = play(kings(rank, {"race_luck": 0}), "draw")
    reflexes = [env.view(seat)["traits"][0] for seat in env.agents]
    assert drinks(env) == [int(reflex == min(reflexes)) for reflex in reflexes]


def test_lasting_mates_drink_along_without_chains():
    env = play(kings("88233", mates="lasting"), "draw, mate player_1, draw, mate player_2")
    assert drinks(env) == [1, 2, 1, 0]
    assert drinks(play(env, "draw, give player_0")) == [2, 3, 1, 0]
    assert drinks(play(kings("82"), "draw, mate player_2, draw, give player_0")) == [2, 0, 1, 0]


def test_a_lasting_mate_drinks_once_however_often_it_is_picked():
    env = kings("868683", mates="lasting", groups=["guy"] * 2, players=2)
    assert drinks(play(env, "draw, mate player_1, draw")) == [1, 1]
    assert drinks(play(env, "draw, mate player_1, draw")) == [2, 2]
    assert env.view("player_0")["players"][1]["drinks_with_viewer"] == 1


def test_a_mate_picked_again_drinks_beside_the_other_mates():
    env = kings("866866855", mates="lasting", groups=["guy"] * 3, players=3)
    assert drinks(play(env, "draw, mate player_1, draw, draw, draw, mate player_2")) == [2, 2, 1]
    assert drinks(play(env, "draw, draw, draw, mate player_1")) == [3, 3, 2]


@pytest.mark.parametrize("rank", "9T")
def test_words_go_clockwise_and_get_harder(rank):
    model = {"word_slip": [0, 0, 1], "word_step": 1, "opening_share": 0}
    assert drinks(play(kings(rank, model), "draw, word hard")) == [0, 1, 0, 0]
    assert drinks(play(kings(rank, model), "draw, word easy")) == [0, 0, 1, 0]


def test_never_have_i_ever_lowers_the_speakers_finger_too_and_uses_each_statement_once():
    env = play(kings("J", {"experiences": [1, 1, 1, 0]}), "draw, never 0")
    assert (mover(env), moves(env)) == (1, {"never 1", "never 2", "never 3"})
    assert drinks(play(env, "never 3, never 1, never 2")) == [1] * 4


def test_when_statements_run_out_the_fewest_fingers_drink():
    env = kings("J", {"experiences": [0.5]}, seed=1)
    done = [env.view(seat)["players"][0]["has_done"][0] for seat in env.agents]
    assert drinks(play(env, "draw, never 0")) == done
    assert [player["has_done"][0] for player in env.view("player_0")["players"][:4]] == done


def test_the_question_master_asks_now_and_on_its_turns_until_the_next_queen():
    env = play(kings("Q33Q3", {"question_slip": 1, "wariness_kept": 1}, players=2), "draw")
    assert moves(env) == {"ask nobody", "ask player_1"}
    assert drinks(play(env, "ask player_1, draw, draw, ask player_1")) == [1, 2]  # wary the second time
    assert moves(play(env, "draw, ask nobody, draw")) == {"draw"}


def test_a_kings_rule_holds_until_the_next_king():
    assert drinks(play(kings("K3K3"), "draw, rule social, draw, draw, rule double, draw")) == [2, 3, 2, 4]
    assert drinks(play(kings("K", {"forbidden_slip": 1}), "draw, rule word")) == [1] * 4


def test_a_kings_rule_is_suspended_during_mini_games():
    env = play(kings("K73"), "draw, rule double, draw")
    assert sum(drinks(env)) == 1
    assert sum(drinks(play(env, "draw"))) == 3


@pytest.mark.parametrize(("last", "beer"), [("K", 10), ("9", 10), ("J", 10), ("Q", 20)])
def test_a_rule_is_off_before_a_king_or_a_mini_games_card_goes_under_the_tab(last, beer):
    env = kings("K" + last, {"can_limit": [1.5, 1.5]}, can=True)
    assert drinks(play(env, f"{NO_ONE}, draw, rule double, {NO_ONE}, draw")) == [0, beer, 0, 0]


@pytest.mark.parametrize(("last", "beer"), [("K", 10), ("9", 10), ("Q", 20)])
def test_a_rule_is_off_before_a_king_or_a_mini_games_card_breaks_the_ring(last, beer):
    env = kings("K6" + last, ring_of_fire=True, groups=["guy"] * 4)
    assert drinks(play(env, "draw 0, rule double, draw 1, draw 2")) == [0, 0, beer, 0]


def test_a_rule_is_back_when_a_7_goes_under_the_tab_after_its_race():
    env = kings("K7", {"can_limit": [1.5, 1.5]}, can=True)
    assert sum(drinks(play(env, f"{NO_ONE}, draw, rule double, {NO_ONE}, draw"))) == 1 + 20


def test_the_waterfall_flows_towards_the_faster_and_each_stops_after_the_one_before():
    env = play(kings("A", {"race_luck": 0}), "draw, go, stop")
    wits = [env.view(seat)["traits"][1] for seat in env.agents]
    assert mover(env) == (1 if wits[1] > wits[3] else 3)
    assert drinks(play(env, "stop, stop, stop")) == ([2, 3, 4, 5] if wits[1] > wits[3] else [2, 5, 4, 3])
    env = play(kings("A", {"waterfall_beats": 2}, players=2), "draw, go")
    assert (drinks(env), moves(env)) == ([2, 2], {"draw"})


def test_the_ring_breaks_at_each_new_gap_of_three():
    env = kings("5555666633", ring_of_fire=True, groups=["guy"] * 4, beer=100)
    beers = []
    for place in (51, 1, 0, 2, 4, 3, 10, 11, 12):
        before = sum(drinks(env))
        beers.append((sum(drinks(play(env, f"draw {place}"))) - before) // 100)
    assert beers == [0, 0, 1, 0, 0, 0, 0, 0, 1]
    assert len(moves(env)) == 43


def test_a_toilet_card_skips_the_tab_and_can_be_traded():
    env = play(kings("233", {"need_chance": 0}, can=True, toilet_card=True), f"{NO_ONE}, draw")
    assert (moves(env), env.view("player_0")["can"]["cards"]) == ({"offer nothing"}, 0)
    play(env, f"offer nothing, {NO_ONE}, draw, offer player_0 3")
    assert (mover(env), moves(env)) == (0, {"accept", "refuse"})
    assert drinks(play(env.resample("player_0", 0), "refuse")) == [0, 1, 0, 0]
    assert (drinks(play(env, "accept")), env.view("player_1")["players"][0]["toilet_cards"]) == (
        [0, 4, 0, 0],
        1,
    )


def test_the_need_to_leave_costs_drinks_until_a_card_is_spent():
    env = kings("662", {"need_chance": 1, "need_drinks": 2}, toilet_card=True, groups=["guy"] * 4)
    assert drinks(play(env, ", ".join(["draw, offer nothing"] * 3))) == [0, 2, 0, 0]
    assert env.history("player_0")[-1] == "player_2 spends a toilet card"


def test_drive():
    env = play(kings("5", {"drive_slip": [0, 0, 0]}, drive=True, players=5), "draw")
    assert moves(env) == {"vroom left", "vroom right"}
    path = [mover(play(env, move)) for move in ("vroom right", "vroom", "skert", "beep", "vroom")]
    assert path == [4, 3, 4, 1, 2]
    env = kings("5", {"drive_slip": [0, 0, 1]}, drive=True)
    assert drinks(play(env, "draw, vroom left, beep")) == [0, 0, 0, 1]


@pytest.mark.parametrize(("slip", "short"), [(0, 0), (1, 20)])
def test_time_to_shine(slip, short):
    assert drinks(play(kings("9", {"push_up_slip": slip}, time_to_shine=True), "draw")) == [short, 0, 0, 0]


def test_the_kings_cup():
    assert drinks(play(kings("KKKK", kings_cup=True), "draw, pour 2, draw, pour 1, draw, pour 4, draw")) == [
        0,
        0,
        0,
        7,
    ]
    env = kings("KKKK", kings_cup=True, cup_rules=True)
    play(env, ", ".join(["draw, pour 1, rule double"] * 3) + ", draw")
    assert (drinks(env), moves(env)) == ([0, 0, 0, 3], {"draw"})


def test_moose():
    env = play(kings("A", {"moose_slip": 0}, moose=True), "draw")
    assert moves(env) == aimed("pick")
    assert moves(play(env, "pick player_2")) == {"pick player_1", "pick player_3"}
    assert drinks(play(env, "pick player_1, pick player_3")) == [0, 0, 0, 1]
    assert drinks(play(kings("A", {"moose_slip": 1}, moose=True), "draw, pick player_2")) == [0, 0, 1, 0]


def test_the_game_draws_all_52_cards():
    assert len(set(play_randomly(table("kings")).dealt())) == 52


def test_traits_and_the_limit_reach_no_other_view_and_resample_draws_them_again():
    env, other = table("kings", "3C", seed=1), table("kings", "3C", seed=1)
    state = other.position.record
    state.can.limit = 50
    state.players[2].traits[:], state.players[2].has_done[:8] = 0.123, 1 - state.players[2].has_done[:8]
    for game in (env, other):
        play(game, f"{NO_ONE}, draw")
    assert [received(env, seat) == received(other, seat) for seat in env.agents] == [True, True, False, True]
    assert not any(line.startswith("player_2 has") for line in env.history("player_0"))
    twins = [env.resample("player_0", seed).position.record for seed in range(5)]
    assert (
        len({float(twin.can.limit) for twin in twins}) == len({twin.players[2].traits.tobytes() for twin in twins}) == 5
    )
    assert len({twin.players[0].traits.tobytes() for twin in twins}) == 1


def test_resample_keeps_the_slowest_slow_enough():
    env = play(kings("7", {"race_luck": 0}), "draw")
    for seed in range(10):
        reflexes = env.resample("player_0", seed).position.record.players["traits"][:4, 0]
        assert reflexes[drinks(env).index(1)] == reflexes.min()
