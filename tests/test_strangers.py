"""Which panel members the crowd covers, and the second panels' members."""

from dataclasses import replace

import numpy as np
import pytest

import pubzoo
from pubzoo.agents.house_rules import agents_module
from pubzoo.agents.loader import find_player
from pubzoo.agents.panel import STRANGER_DISTANCE, panel
from pubzoo.agents.policy import TRAITS
from pubzoo.envs.registry import find_game
from pubzoo.envs.variant import Variant
from pubzoo.evaluate.distance import crowd_distance
from tests.helpers import dealing, play, table, with_suits

MAIN_GAMES = ["four_pints", "bullshit"]
QUICKLY = {"draws": 80, "choices": 150, "seed": 1}
NEAR = 0.025  # a short search errs by about this much


@pytest.mark.parametrize("name", pubzoo.games())
def test_every_member_is_a_stranger_only_if_it_is_that_far_from_the_crowd(name):
    """A short search on other games settles those far from the threshold. The rest are measured as they first were."""
    rosters = agents_module(find_game(name)).PANELS
    stored = {
        (member, tuple(roster.options.items())): roster.distances[member]
        for roster in rosters
        for member in roster.rule_based + roster.networks
    }
    for (member, options), distance in stored.items():
        variant = Variant(name, dict(options))
        if abs(distance - STRANGER_DISTANCE) > NEAR:
            found = crowd_distance(member, variant, **QUICKLY)
            assert 0.5 * distance - 0.02 <= found <= 1.5 * distance + 0.15, member
            if (found >= STRANGER_DISTANCE) == (distance >= STRANGER_DISTANCE):
                continue
        assert crowd_distance(member, variant) == pytest.approx(distance, abs=0.006), member


class OneOfTheCrowd(pubzoo.Policy):
    """A draw of the crowd, which makes its least likely move whenever one of these ranks is due."""

    def __init__(self, variant, contrary_ranks):
        self.variant, self.contrary_ranks = variant, contrary_ranks
        self.crowd, self.traits = find_player("crowd", variant).source, np.random.default_rng(5).random(TRAITS)

    def probabilities(self, observations, masks):
        probs = self.crowd.consult(observations, masks, np.tile(self.traits, (len(masks), 1)))
        contrary = np.isin(self.variant.fields(observations)["due"], self.contrary_ranks)
        probs[contrary] = np.eye(masks.shape[1])[np.where(masks, probs, np.inf).argmin(1)][contrary]
        return probs


def test_a_draw_of_the_crowd_is_no_stranger_until_it_does_what_no_draw_does():
    variant = Variant("bullshit", {"max_steps": 300})
    assert crowd_distance(OneOfTheCrowd(variant, []), variant, 300, 300) < STRANGER_DISTANCE / 4
    assert STRANGER_DISTANCE < crowd_distance(OneOfTheCrowd(variant, [1, 5, 9]), variant, 300, 300) < 3 / 13


@pytest.mark.parametrize("name", MAIN_GAMES)
def test_what_the_second_panel_adds_is_strange_and_hard_and_met_nobody(name):
    variant = Variant(name, {})
    newest = panel(variant)
    added = [member for member in newest.members if member not in panel(variant, 1).members]
    assert newest.version == 2 and len(newest.strangers) >= 5 and len(added) == 4
    for member in added:
        assert member in newest.strangers
        assert pubzoo.compare(name, "expert", member, 600, workers=1).win_rate < 0.4
        assert member in newest.rule_based or find_player(member, variant).met == []


def test_the_strangers_mean_is_over_the_cells_that_hold_only_strangers():
    result = pubzoo.gauntlet("bullshit", "honest", 40, workers=0)
    covered = [name for name in result.cells if "expert" in name or "small_piles" in name]
    assert result.strangers == [name for name in result.cells if name not in covered]
    assert "punisher" in result.strangers and any(" + " in name for name in covered)
    mean = np.mean([result.cells[name].win_rate for name in result.strangers])
    low, high = result.strangers_mean_ci
    assert result.strangers_mean == pytest.approx(mean) and low < mean < high and mean != result.mean
    saved = result.as_json()
    assert (saved["strangers"], saved["strangers_mean"]) == (result.strangers, result.strangers_mean)
    assert [row[0] for row in result.table()[1] if row[-1] == "no"] == covered
    assert f"Strangers' mean: {mean:.1%}" in result.conclusions()[1]


def test_a_panel_with_no_distances_claims_no_strangers(tmp_path):
    result = pubzoo.gauntlet("red_or_black", "casual", 4, workers=0)
    unmeasured = replace(result, panel=replace(result.panel, distances={}))
    assert (unmeasured.strangers, unmeasured.strangers_mean, unmeasured.strangers_mean_ci) == ([], None, None)
    assert "Strangers' mean: none" in unmeasured.conclusions()[1]
    unmeasured.plot(tmp_path / "plot.png")


@pytest.mark.parametrize(
    ("name", "margins"),
    [
        ("four_pints", [-56, 38, -269, 31, -39, 54, 120, -59, -17, 26, -17, -238]),
        ("bullshit", [-188, -212, -136, 116, 120, -60, -96, -284, -84, -348, -464, -96, -212, -316, -212]),
    ],
)
def test_the_first_panel_plays_as_it_was_released(name, margins):
    result = pubzoo.gauntlet(name, "casual", 4, workers=0, panel=1)
    assert result.panel.name == f"{name}-v0/1"
    assert [round(cell.margin * 12) for cell in result.cells.values()] == margins


@pytest.mark.parametrize("wrong", [3, 0, "1", 1.0, True])
def test_a_panel_that_does_not_exist_is_refused(wrong):
    with pytest.raises(pubzoo.BadInput, match=r"bullshit-v0 has no panel .*; choose 1 or 2"):
        panel(Variant("bullshit", {}), wrong)


# Player 0 owes Twos and then Sixes, and player 1, the punisher, holds none of either.
HANDS = ("2666TTTAAAJJ5", "333377774448T", "2224888QQQJKA", "5559999KKKQJ6")


def chance_of_calling(env, moves):
    agent = pubzoo.load_agent("punisher", env, "player_1")
    play(env, moves)
    return agent.probabilities(env.last()[0])[env.legal_moves()["call"]]


@pytest.mark.parametrize(("first_card", "calls_again"), [("T", 1), ("2", 0)])
def test_punisher_tests_a_claim_and_goes_on_calling_only_if_it_was_a_lie(first_card, calls_again):
    deck = with_suits(dealing(*HANDS))
    tested = f"lay {first_card}, done"
    assert chance_of_calling(table("bullshit", deck), tested) == 1
    lap = f"{tested}, call, lay 3, done, call, lay 4, done, call, lay 5, done, call, lay 6, done"
    assert chance_of_calling(table("bullshit", deck), lap) == pytest.approx(calls_again, abs=0.01)


@pytest.mark.parametrize(("bought", "spilled"), [("Ale", "player_1 Ale"), ("Lager", "player_2 IPA")])
def test_grudger_elbows_the_seat_that_took_its_pint_before_a_dearer_pint(bought, spilled):
    """The Ale is the best pint in the Bar when it passes. The IPA comes later."""
    env = table("four_pints", "Lager Lager Lager Ale IPA Lager Ale 1 2 1 5 1 1 Elbowing")
    agent = pubzoo.load_agent("grudger", env, "player_0")
    play(env, f"pass, keep nothing, draw, buy {bought}")
    while env.agent_selection == "player_1":
        play(env, "keep nothing")
    play(env, "draw, buy IPA")
    while env.agent_selection == "player_2":
        play(env, "keep nothing")
    play(env, "pass, keep nothing")
    assert agent.act(env.last()[0]) == env.legal_moves()[f"spill {spilled}"]
