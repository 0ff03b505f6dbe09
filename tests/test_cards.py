"""Cards say what they play, find the rules of a bot that has some, and cost what play says."""

import json
import math
import pickle
import sys

import numpy as np
import pytest

import pubzoo
from pubzoo.agents.cards.kinds import NoSuchChoice, find_kind, kinds_of
from pubzoo.agents.cards.rules import ROUNDING, Condition, Rule, by_card
from pubzoo.agents.cards.sentences import in_words
from pubzoo.agents.cards.words import Fact, Kind, Way, lead, percentage
from pubzoo.agents.loader import find_player
from pubzoo.cli import main
from pubzoo.envs.variant import Variant
from pubzoo.evaluate.explain import make_card
from tests.helpers import ROOT, python
from tests.test_own_game import _forget_new_games as _forget_new_games

INF = math.inf
CARDS = Fact("you hold {} card{s}", None, "you hold none", "you hold some")


@pytest.mark.parametrize(
    ("fact", "low", "high", "words"),
    [
        (CARDS, -INF, 1, "you hold none"),
        (CARDS, 1, INF, "you hold some"),
        (CARDS, -INF, 2, "you hold at most 1 card"),
        (CARDS, 2, 3, "you hold 2 cards"),
        (CARDS, 2, 5, "you hold 2 to 4 cards"),
        (percentage("{} are Slips", None), -INF, 15, "under 15% are Slips"),
        (percentage("{} are Slips", None), 5, 15, "5% to under 15% are Slips"),
        (lead(None, "point"), -INF, 0, "you trail by at least 1 point"),
        (lead(None, "point"), -3, 3, "you trail by at most 3 points and you lead by at most 2 points"),
        (lead(None, "point"), 4, 6, "you lead by 4 to 5 points"),
        (lead(None, "point"), 0, INF, "you do not trail"),
    ],
)
def test_a_rule_reads_as_its_limits_are(fact, low, high, words):
    kind = Kind("own", [Way("draw", [0]), Way("stop", [1])], [fact])
    rules = [Rule((Condition(0, low, high),), 0), Rule((), 1)]
    assert in_words(kind, rules, np.arange(9.0)[None] + ROUNDING) == [f"Draw if {words}.", "Otherwise stop."]


def test_a_bots_own_rules_are_found_and_cost_nothing():
    card = pubzoo.explain("bullshit", "salamander", against="casual", games=40, players=3)
    assert card.rules in (
        ["Call if it is a last play.", "Otherwise pass."],
        ["Pass if it is no last play.", "Otherwise call."],
    )
    assert (card.kind, card.agreement, card.cost, card.games) == ("calling", 1, 0, 42)
    assert (
        all(rule in str(card) for rule in card.rules) and json.loads(json.dumps(card.as_json()))["rules"] == card.rules
    )


def test_the_cost_is_what_compare_finds_with_or_without_workers():
    card = make_card(Variant("four_pints", {"players": 2}), "pretrained", "stopping", 2, games=400, moves=2048)
    agent = pickle.loads(pickle.dumps(card.agent))
    alone, shared = (pubzoo.compare("four_pints", agent, "pretrained", 400, workers=n, players=2) for n in (0, 2))
    assert len(card.rules) == 2 and alone.win_rate == shared.win_rate
    assert 0.02 < card.cost_ci[0] < card.cost < card.cost_ci[1] and card.cost == pytest.approx(
        0.5 - alone.win_rate, abs=0.07
    )


def positions(variant, steps=150):
    tables, seen = pubzoo.make_batch(variant.game.id, tables=16, seed=0, **variant.option_values()), []
    for _ in range(steps):
        seen.append((tables.observations.copy(), tables.masks.copy()))
        tables.step(tables.random_actions())
    return map(np.concatenate, zip(*seen, strict=True))


def test_a_card_makes_its_own_choice_and_leaves_the_rest():
    variant = Variant("four_pints", {})
    (observations, masks), rulebook = positions(variant), find_player("rulebook", variant).source
    own, views = rulebook.probabilities(observations, masks), variant.views(observations)
    probs = by_card(rulebook, variant, "stopping", [Rule((), 1)]).probabilities(observations, masks)
    draws = own[:, 0] == 1
    assert not probs[:, 0].any() and np.allclose(probs[~draws], own[~draws], atol=0.002)
    bought = (probs[draws, 19::5] * views.beers.points[draws, :4]).sum(1)
    assert views.best_buy[draws].any() and np.allclose(bought, views.best_buy[draws])


@pytest.mark.parametrize("game", pubzoo.games())
def test_every_kind_has_facts_and_ways_that_hold_at_the_smallest_and_the_largest_table(game):
    counts = Variant(game, {}).game.options.player_counts()
    for variant in (Variant(game, {"players": players}) for players in (counts[0], counts[-1])):
        (observations, masks), random = positions(variant), find_player("random", variant).source
        for name in kinds_of(variant):
            kind = find_kind(variant, name)
            asks_all = Rule(tuple(Condition(fact, -1e9, 1e9) for fact in range(len(kind.facts))), 0)
            ways = [Rule((), way) for way in range(len(kind.ways))]
            probs, plain = (
                by_card(random, variant, name, rules).probabilities(observations, masks)
                for rules in ([asks_all, *ways[::-1]], [ways[0], *ways[::-1]])
            )
            assert np.allclose(probs.sum(1), 1) and not probs[masks == 0].any() and np.allclose(probs, plain), name
    card = make_card(Variant(game, {}), "expert", rules=3, games=0, moves=1024)
    assert 1 <= len(card.rules) <= 3 and card.agreement > 0.4 and card.cost is None


def test_a_users_game_is_explained_by_the_names_of_its_moves_and_fields():
    card = make_card(Variant(ROOT / "examples/relay.py", {}), "expert", games=100, moves=512, against="casual")
    assert (card.kind, card.agreement, card.cost, len(card.rules)) == ("door", 1, 0, 3)
    assert card.rules[0].startswith("Play door ") and " if right_door[" in card.rules[0]
    assert card.notes == ["right_door[]: One-hot, for the first seat only."]


def test_a_policy_with_memory_keeps_it_under_a_card():
    card = make_card(Variant("bullshit", {}), "crowd", rules=2, games=8, moves=512)
    assert isinstance(card.agent, pubzoo.MemoryPolicy) and pubzoo.compare("bullshit", card.agent, games=8).games == 8


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"kind": "calling"}, "kind of choice.*stopping"),
        ({"kind": 3}, "kind of choice"),
        ({"rules": 0}, "rules"),
        ({"rules": 2.5}, "rules"),
        ({"games": -1}, "games"),
        ({"agent": f"{ROOT}/examples/my_bots.py:Cautious"}, "only baselines and policies"),
        ({"against": ["expert"]}, "a list of 3"),
    ],
)
def test_bad_input_is_named(given, message):
    with pytest.raises(pubzoo.BadInput, match=message):
        pubzoo.explain("four_pints", **given)


def test_a_choice_that_the_options_rule_out_is_refused():
    with pytest.raises(NoSuchChoice, match="no choice of the kind 'sneaking'"):
        make_card(Variant("screw_the_dealer", {"cheating": False}), "expert", "sneaking", moves=512)


def test_the_command_prints_the_card_that_it_writes(tmp_path, monkeypatch, capsys):
    flags = ["--env", "red_or_black", "--agent", "expert", "--kind", "answering", "--games", "0"]
    monkeypatch.setattr(sys, "argv", ["pubzoo", "explain", *flags, "--json", str(tmp_path / "card.json")])
    with pytest.raises(SystemExit) as exit:
        main()
    (rule,) = json.loads((tmp_path / "card.json").read_text())["rules"]
    assert not exit.value.code and rule == "Always give the likeliest answer." and rule in capsys.readouterr().out


def test_importing_pubzoo_does_not_load_scikit_learn():
    assert (
        python("-c", "import sys, pubzoo.evaluate.advice.habits; print('sklearn' in sys.modules)").stdout == "False\n"
    )
