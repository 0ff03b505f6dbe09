from tests.helpers import drinks, is_over, mover, moves, play, table, with_suits

MISS = "guess 2, guess 3"


def dealer(ranks, players=3, **options):
    return table("screw_the_dealer", with_suits(ranks), players=players, **options)


def deals(env):
    return [player["deals"] for player in env.view("player_0")["players"]].index(1)


def test_only_the_dealer_sees_the_card():
    env = dealer("9")
    assert [env.view(seat)["knows_card"] for seat in env.agents] == [1, 0, 0]
    assert (mover(env), len(moves(env))) == (1, 13)


def test_right_at_once_and_right_after_a_true_hint():
    assert drinks(play(dealer("9"), "guess 9")) == [4, 0, 0]
    env = play(dealer("9"), "guess J")
    assert (env.history("player_2")[-1], len(moves(env))) == ("player_0 says lower", 13)
    assert drinks(play(env, "guess 9")) == [2, 0, 0]


def test_a_miss_drinks_the_difference_and_high_cards_count_ten():
    assert drinks(play(dealer("9"), "guess 2, guess 4")) == [0, 5, 0]
    env = play(dealer("A"), "guess K")
    assert env.history("player_1")[-1] == "player_0 says higher"
    assert (drinks(play(env, "guess T")), env.view("player_0")["wins_running"]) == ([0, 0, 0], 1)


def test_guessers_go_round_past_the_dealer_and_three_wins_pass_the_deck():
    env = play(dealer("444"), f"{MISS}, {MISS}")
    assert (mover(env), deals(env)) == (1, 0)
    assert (mover(play(env, MISS)), deals(env)) == (2, 1)


def test_a_right_guess_ends_the_run():
    assert deals(play(dealer("44456"), f"{MISS}, {MISS}, guess 4, {MISS}, {MISS}")) == 0


def test_closing_out_is_a_social_and_guessing_that_rank_costs():
    four = ", ".join(["guess 5"] * 4)
    assert drinks(play(dealer("5555", social=False), four)) == [16, 0, 0]
    env = play(dealer("55557", closed_out_drinks=3), four)
    assert drinks(env) == [17, 1, 1]
    assert drinks(play(env, "guess 5")) == [17, 4, 1]
    assert drinks(play(env, "guess 5")) == [17, 9, 1]


def test_the_game_ends_with_the_deck():
    env = dealer("")
    while not is_over(env):
        play(env, "guess 8")
    assert len(set(env.dealt())) == len(env.dealt()) == 52


def test_a_sneak_is_asked_before_the_next_card_is_seen():
    env = play(dealer("9", cheating=True, inattention=0, sneak_drinks=2), "guess 9")
    assert (mover(env), moves(env), len(env.dealt())) == (0, {"sneak", "stay"}, 1)
    assert (drinks(play(env, "sneak")), deals(env)) == ([6, 0, 0], 0)
    env = play(dealer("9", cheating=True, inattention=1), "guess 9, sneak")
    assert (deals(env), mover(env)) == (1, 2)


def test_a_guesser_is_told_privately():
    env = dealer("9", cheating=True, inattention=1)
    assert [any("told" in line for line in env.history(seat)) for seat in env.agents] == [False, True, False]
    assert env.view("player_1")["percent"][7] == 100


def test_a_lone_guesser_has_no_one_to_tell_it_the_card():
    env = dealer("9", players=2, cheating=True, inattention=1)
    assert not any("told" in line for line in env.history("player_1"))
    assert [game.view("player_1")["knows_card"] for game in (env, env.resample("player_0", 0))] == [0, 0]


def test_telling_moves_no_other_luck():
    alone, told = (dealer("", players, cheating=True, inattention=1) for players in (2, 3))
    for env in (alone, told):
        while not is_over(env):
            play(env, "stay" if "stay" in moves(env) else "guess 8")
    assert alone.dealt() == told.dealt()


def test_resample_keeps_to_the_hint():
    env = play(dealer("9"), "guess J")
    ranks = {env.resample("player_1", seed).view("player_0")["percent"].index(100) for seed in range(200)}
    assert ranks == set(range(9))
