"""Styles, crowds and panels."""

import re
from itertools import combinations

import numpy as np
import pytest

import pubzoo
from pubzoo.agents.house_rules import agents_module
from pubzoo.agents.loader import baselines, find_player, readers, styles
from pubzoo.agents.networks.shipped import shipped_files
from pubzoo.agents.panel import panel
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.registry import find_game
from pubzoo.envs.variant import Variant
from tests.helpers import dealing, play, table, with_suits
from tests.variants import player_counts

every_game = pytest.mark.parametrize("name", pubzoo.games())


@pytest.mark.parametrize(
    ("name", "options"), [*((name, {}) for name in pubzoo.games()), ("blind_mans_bluff", {"fold_cost": "matched"})]
)
def test_a_panel_is_whole_at_every_table_size(name, options):
    for players in player_counts(name):
        variant = Variant(name, options | {"players": players})
        found = panel(variant)
        assert len(set(found.members)) >= 8 and len(found.networks) >= 2 and not found.left_out
        assert "expert" in found.rule_based
        assert ("matched" in found.name) == bool(options)
        assert bool(found.mixed) == (players > 2)
        assert all(len(seats) == players - 1 and set(seats) <= set(found.members) for seats in found.mixed)


def look_alikes(name, agents):
    """The pairs of agents that part ways on hardly any choice in the crowd's games."""
    tables, rng = pubzoo.make_batch(name, 64, seed=0), np.random.default_rng(0)
    crowd, policies = pubzoo.load_policy("crowd", tables), [pubzoo.load_policy(agent, tables) for agent in agents]
    shown, plays = (tables.observations, tables.masks), []
    for _ in range(150):
        plays.append(np.stack([policy.probabilities(*shown) for policy in policies])[:, tables.masks.sum(1) > 1])
        tables.step((crowd.probabilities(*shown) / rng.exponential(size=tables.masks.shape)).argmax(1))
    pairs = combinations(zip(agents, np.concatenate(plays, 1), strict=True), 2)
    return [(one, other) for (one, own), (other, others) in pairs if np.abs(own - others).sum(1).mean() / 2 < 0.005]


@every_game
def test_no_member_is_another_member_or_the_newest_policy_by_another_name(name):
    assert look_alikes(name, [*panel(Variant(name, {})).members, "pretrained"]) == []


def test_a_policy_under_another_name_is_found_out():
    copy = shipped_files(find_game("red_or_black"))["rival:1"][0]
    assert look_alikes("red_or_black", ["expert", "rival:1", copy]) == [("rival:1", copy)]


def test_a_panel_names_the_networks_that_other_rules_leave_out():
    found = panel(Variant("bullshit", {"play_on": True}))
    assert (found.name, found.networks, found.strangers) == ("bullshit-v0/2/partial", (), ("punisher",))
    assert found.left_out == panel(Variant("bullshit", {})).networks


@every_game
def test_styles_and_the_crowd_play_the_smallest_and_largest_tables(name):
    game = Variant(name, {}).game
    for bot in [*styles(game), *readers(game), "crowd"]:
        for players in (min(player_counts(name)), max(player_counts(name))):
            assert pubzoo.compare(name, bot, "crowd", 8, players=players, max_steps=600).games == 8
    assert all(len(rule.__doc__.splitlines()) == 1 for rule in [*styles(game).values(), agents_module(game).crowd])


@every_game
def test_any_array_gets_a_legal_action_or_a_clear_error(name):
    """No index may leave its array either, so the copy that is compiled without bounds checks is safe too."""
    env, rng = table(name), np.random.default_rng(0)
    variant, seat = env.variant, env.agent_selection
    real = env.observe(seat)["observation"]
    odd = np.array([0, 1, -1, 0.5, 7, -300, 2**27, -(2**27)], np.float32)
    for bot in [*baselines(variant.game), *styles(variant.game), *readers(variant.game), "crowd"]:
        player = find_player(bot, variant)
        for _ in range(60):
            features = np.where(rng.random(len(real)) < rng.random() ** 2, rng.choice(odd, len(real)), real)
            features[0] = rng.choice([features[0], np.nan, np.inf], p=[0.9, 0.05, 0.05])
            mask = (rng.random(variant.actions) < rng.random()).astype(np.int8)
            agent = player.take_seat(env, seat, rng)
            try:
                assert mask[agent.act({"observation": features, "action_mask": mask})]
            except BadInput as error:
                if not re.search("NaN|no weight|zero for every|negative|mask is empty", str(error)):
                    raise


def probs(bot, env):
    found = pubzoo.load_agent(bot, env, env.agent_selection).probabilities(env.last()[0])
    return {move: round(found[action], 3) for move, action in env.legal_moves().items() if found[action]}


# Twos are due first. Player 0 owes 2, 6, T, A, 5, 9, K, 4, 8, Q, 3, 7, J in that order.
WITH_TWOS = ("22666TTTAAAJJ", "2333377776TAJ", "44448888QQQJK", "55559999KKKQ2")
NO_TWOS = ("6666TTTTAAAAJ", "22233337777JJ", "44448888QQQJK", "55559999KKKQ2")
ANY_CARD = {"lay 6": 0.308, "lay T": 0.308, "lay A": 0.308, "lay J": 0.077}
PUBLISHED = ["salamander", "frog", "eel", "lynx", "quarter", "optimizer"]


def bullshit(hands, moves=""):
    env = table("bullshit", with_suits(dealing(*hands)))
    return play(env, moves) if moves else env


@pytest.mark.parametrize("bot", [*PUBLISHED, "small_piles"])
def test_a_published_strategy_lays_all_its_due_cards_and_lies_only_when_it_must(bot):
    assert probs(bot, bullshit(WITH_TWOS)) == probs(bot, bullshit(WITH_TWOS, "lay 2")) == {"lay 2": 1}
    assert probs(bot, bullshit(WITH_TWOS, "lay 2, lay 2")) == {"lay J" if bot == "lynx" else "done": 1}
    assert probs(bot, bullshit(NO_TWOS)) == ({"lay J": 1} if bot in ("lynx", "optimizer", "small_piles") else ANY_CARD)
    stops = {"eel": 0.7, "lynx": None}.get(bot, 1)
    assert probs(bot, bullshit(NO_TWOS, "lay J")).get("done") == stops


def test_eel_lies_with_at_most_three_cards_and_with_one_from_a_small_hand():
    assert probs("eel", bullshit(NO_TWOS, "lay J, lay 6"))["done"] == 0.667
    assert probs("eel", bullshit(NO_TWOS, "lay J, lay 6, lay 6")) == {"done": 1}
    env = bullshit(NO_TWOS)
    while not ((view := env.view(env.agent_selection))["lying"] and view["players"][0]["cards"] == 2):
        play(env, shedding_move(env, most=1 + (view["players"][0]["cards"] != 3)))
    assert view["play_size"] == 1 and probs("eel", env) == {"done": 1}


def test_lynx_stops_filling_its_plays_once_the_table_calls():
    env = bullshit(WITH_TWOS, "lay 2, done, call, lay 3, done, call, lay 4, done, call, lay 5, done, call")
    assert probs("lynx", play(env, "lay 6, lay 6, lay 6")) == {"done": 1}


def shedding_move(env, most):
    """Nobody calls, and each play has so many cards."""
    moves = env.legal_moves()
    if "pass" in moves:
        return "pass"
    return "done" if env.view(env.agent_selection)["play_size"] >= most else max(set(moves) - {"done"})


@pytest.mark.parametrize(
    ("bot", "in_doubt", "impossible", "last_play"),
    [
        ("salamander", 0, 0, 1),
        ("frog", 0.1, 0.1, 0.1),
        ("eel", 0.1, 0.1, 1),
        ("lynx", 0.05, 1, 1),
        ("quarter", 0.25, 1, 0.25),
        ("optimizer", 0, 1, 1),
        ("small_piles", 1, 1, 1),
    ],
)
def test_what_a_published_strategy_calls(bot, in_doubt, impossible, last_play):
    assert probs(bot, bullshit(WITH_TWOS, "lay 2, done")).get("call", 0) == in_doubt
    assert probs(bot, bullshit(NO_TWOS, "lay 6, lay 6, done")).get("call", 0) == impossible
    env = bullshit(WITH_TWOS)
    while not env.view(env.agent_selection)["last_play"]:
        play(env, shedding_move(env, most=1))
    assert probs(bot, env).get("call", 0) == last_play


def test_optimizer_calls_a_small_pile_for_a_rank_that_it_lacks_and_will_soon_owe():
    hands = ("222666TTTAAAJ", "33337777JJ6TA", "44448888QQQJK", "55559999KKKQ2")
    assert probs("optimizer", bullshit(hands, "lay 2, done")) == {"call": 1}  # player 1 owes Twos in its fourth turn
    assert probs("optimizer", bullshit(hands, "lay 2, done, pass")) == {"pass": 1}  # player 2, in its seventh


def test_optimizer_doubts_a_claim_from_a_hand_too_small_to_be_likely_to_hold_it():
    env, calls = bullshit(WITH_TWOS), {}
    while not (view := env.view(env.agent_selection))["last_play"]:
        if view["asking"] and view["pile"] > 5 and view["room"] == 4:
            calls[view["layer_cards"]] = probs("optimizer", env).get("call", 0)
        play(env, shedding_move(env, most=1))
    assert (calls[max(calls)], calls[min(calls)]) == (0, 1)


def test_small_piles_lets_a_pile_of_four_go():
    env = bullshit(WITH_TWOS, "lay 2, lay 2, done, pass, pass, pass, lay 3, lay 3, done")
    assert probs("small_piles", env) == {"pass": 1}


def test_neighbour_elbows_to_its_left_whenever_it_can():
    env, elbows = table("four_pints"), 0
    agents = {seat: pubzoo.load_agent("neighbour", env, seat) for seat in env.agents}
    while env.legal_moves():
        seat, moves = env.agent_selection, env.legal_moves()
        action = agents[seat].act(env.last()[0])
        at_left = [moves[move] for move in moves if f"player_{(env.seat_number(seat) + 1) % 4}" in move]
        assert not at_left or action in at_left
        elbows += bool(at_left)
        env.step(action)
    assert elbows > 3


@pytest.mark.parametrize(("money", "points"), [(5, 1), (100, 20)])
def test_four_pints_expert_scales_with_the_card_list(money, points):
    cards = Variant("four_pints", {}).option_values()["cards"]
    cards["money"] = {int(value) * money: copies for value, copies in cards["money"].items()}
    cards["money"] |= {1: 4, money: cards["money"][money] - 4}  # each seat still starts with £1
    for beer in cards["beers"]:
        beer.update(price=beer["price"] * money, points=beer["points"] * points)
    assert pubzoo.compare("four_pints", "expert", "casual", 500, cards=cards).win_rate > 0.6
