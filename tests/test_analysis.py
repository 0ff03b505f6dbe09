"""The analyser's values are right, its beliefs are likely, and neither depends on a hidden card."""

import numpy as np
import pytest
import torch

import pubzoo
from pubzoo.agents.analysis import beliefs, learning
from pubzoo.agents.analysis.analyser import Analyser, Lineup
from pubzoo.agents.analysis.hooks import Hooks
from pubzoo.agents.analysis.networks import Recipe, read_networks
from pubzoo.agents.analysis.outlook import outlook
from pubzoo.agents.analysis.self_play import Games
from pubzoo.agents.analysis.values import VALUE
from pubzoo.agents.loader import find_analyser, find_player, is_ready
from pubzoo.agents.networks.modules import torch_threads
from pubzoo.agents.policy import sample
from pubzoo.agents.search.game_tree import GameTree
from pubzoo.envs.bullshit.state import is_lie
from pubzoo.envs.core.rng import many_seeded
from pubzoo.envs.episodes.position import Position
from pubzoo.envs.variant import Variant
from pubzoo.testing import check_twins
from pubzoo.testing.playing import audit
from tests.helpers import ROOT, play, play_randomly, table, with_suits

HIDE_ONLY_THE_DECK = ("four_pints", "red_or_black", "ride_the_bus")
TWO_SEVENS = {"hands": [["7", "7", "K", "2"]], "due": "7", "claim": 2, "pile": 5}


def stated(name, position):
    env = pubzoo.make(name)
    env.reset(seed=0, options={"position": position})
    return env


def answers(analyser):
    def receives(env, seat):
        asked = env.agent_selection == seat and len(env.legal_moves()) > 1 and env.position.table.steps % 3 == 0
        return {"analysis": asked and analyser.analyse(env.position, deals=32)}

    return receives


@pytest.mark.parametrize("name", pubzoo.games())
def test_every_game_is_shipped_and_twins_get_the_same_answers(name):
    variant = Variant(name, {})
    assert is_ready(variant)
    analyser = find_analyser(variant)
    assert analyser.beliefs.shared == (name in HIDE_ONLY_THE_DECK)
    assert (
        check_twins(name, receives=answers(analyser), pairs=20 if variant.game.deals else 4)
        or name in HIDE_ONLY_THE_DECK
    )


@pytest.mark.parametrize("name", ["bullshit", "blind_mans_bluff"])
def test_the_twin_test_catches_an_analyser_that_looks_at_the_real_cards(name, monkeypatch):
    monkeypatch.setattr(beliefs, "_resample", lambda resample, states: None)
    monkeypatch.setattr(beliefs, "_call_each", lambda function, states, records: None)
    with pytest.raises(AssertionError, match="analysis depends"):
        check_twins(name, receives=answers(find_analyser(Variant(name, {}))), pairs=20)


def errors_against_the_tree(analyser, sets=20):
    """Of each move's value, at the information sets that are met most."""
    tree, env, errors = GameTree(analyser.variant), pubzoo.envs.TableEnv(analyser.variant), []
    values, visits = tree.action_values(analyser.policy.probabilities(tree.observations, tree.masks))
    for number, deal, actions in tree.examples():
        if number in np.argsort(-visits)[:sets] and visits[number] > 0.001:
            env.start(deal)
            for action in actions:
                env.step(action)
            moves = analyser.analyse(env.position, deals=2000).moves
            errors += [moves[name].value - values[number, action] for name, action in env.legal_moves().items()]
    return np.array(errors)


def test_two_player_blind_mans_bluff_agrees_with_the_exact_tree():
    errors = errors_against_the_tree(find_analyser(Variant("blind_mans_bluff", {"players": 2})))
    assert np.sqrt(np.mean(errors**2)) < 0.15  # of values from -6 to 6


def test_values_near_the_end_agree_with_games_played_out_in_a_batch():
    rounds = [{"earlier_rounds": [points, 0, 0]} for points in (10, 11, 9, 12)]
    env = stated("four_pints", {"players": rounds, "beers_to_draw": 0, "bar": ["Ale", "IPA"], "centre": [2, 1]})
    analysis, tables = pubzoo.analyse(env, deals=2000), pubzoo.make_batch("four_pints", 2000, seed=0, auto_reset=False)
    policy, rngs = find_player("pretrained", env.variant).source, many_seeded(0, 2000)
    for name, action in env.legal_moves().items():
        tables.restore(env.snapshot())
        tables.resample(0, seed=action)
        actions = np.full(2000, action)
        while tables.step(actions) and len(rows := np.flatnonzero(tables.seats >= 0)):
            actions[rows] = sample(rngs, rows, policy.probabilities(tables.observations[rows], tables.masks[rows]))
        assert analysis.moves[name].value == pytest.approx(tables.final_wins[:, 0].mean(), abs=0.04)
    best, *others = analysis.moves.values()
    assert (analysis.moves[analysis.best], best.loss) == (best, 0)
    assert all(move.loss_ci[0] < move.loss == pytest.approx(best.value - move.value) for move in others)
    assert sum(analysis.values.values()) == pytest.approx(1) == sum(m.probability for m in analysis.moves.values())


def test_moves_meet_the_same_luck():
    """Buying draws a Beer card and passing does not, yet the next seat reveals the same card."""
    env = stated("four_pints", {"centre": [5, 2], "bar": ["Lager", "Ale", "Stout", "IPA"]})
    deals = beliefs.resampled(env.variant, env.position.state[None], 50, np.random.default_rng(0))
    actions = np.array([env.legal_moves()[move] for move in ("pass", "buy Ale")])
    ends, _ = find_analyser(env.variant).rollouts.play(deals, actions, 1, 0, comes_round=False)
    left = env.variant.named(ends).in_deck
    assert np.array_equal(left[::2], left[1::2]) and len(np.unique(left, axis=0)) > 3


class Wrapped(pubzoo.Policy):
    def __init__(self, policy):
        self.probabilities = policy.probabilities

    def probabilities(self, observations, masks):
        raise NotImplementedError


def test_a_policy_that_only_hands_over_to_the_shipped_one_gets_its_answers():
    env = table("bullshit")
    own = pubzoo.analyse(env, Wrapped(find_player("pretrained", env.variant).source), deals=32)
    assert own.moves == pubzoo.analyse(env, "pretrained", deals=32).moves
    assert own.moves != pubzoo.analyse(env, "pretrained", seed=1, deals=32).moves


def test_a_big_bet_makes_the_movers_own_card_look_low():
    def own_rank(bet):
        position = play(table("blind_mans_bluff", with_suits("8QKA")), bet).position
        beliefs = find_analyser(position.variant).beliefs
        deals = beliefs.deals(position.state, position.observation, 500, np.random.default_rng(0))
        return position.variant.named(deals.states).players.rank[:, 1].mean()

    assert own_rank("bet 6") < own_rank("bet 1") - 1


def test_bullshits_deals_are_whole_look_the_same_and_hold_as_many_lies_as_are_believed():
    analyser, rng, env = find_analyser(Variant("bullshit", {})), np.random.default_rng(0), table("bullshit")
    for step in range(40):
        position = play_randomly(env, 3, step).position
        states = analyser.beliefs.deals(position.state, position.observation, 200, rng).states
        audit(env.variant, states[:2])
        assert np.array_equal(Position(env.variant, states[0]).observation, position.observation)
        if believed := analyser.beliefs.named(position.observation):
            assert np.mean([is_lie(state) for state in env.variant.named(states)]) == pytest.approx(
                believed["lie"], abs=0.13
            )


def test_the_chance_of_a_lie():
    def lie(**changes):
        return pubzoo.analyse(stated("bullshit", TWO_SEVENS | changes), deals=32).beliefs

    assert lie(hands=[["K", "2"]])["lie"] < lie()["lie"] < lie(claim=3)["lie"] == 1
    assert lie(claim=None) == {}


def test_a_lost_game_has_intervals_of_some_width_and_the_best_margin_as_its_best():
    rounds = [{"earlier_rounds": [points, 0, 0]} for points in (0, 30, 0, 0)]
    last_turn = {"players": rounds, "keg": 1, "beers_to_draw": 0, "bar": ["Lager", "Ale"], "centre": [5]}
    analysis = pubzoo.analyse(stated("four_pints", last_turn), deals=100)
    best, *others = analysis.moves.values()
    assert analysis.decided and best.value == 0 < best.value_ci[1]
    assert all(move.margin_loss == pytest.approx(best.margin - move.margin) for move in others)
    assert best.margin == max(move.margin for move in analysis.moves.values()) > analysis.moves["pass"].margin
    assert not pubzoo.analyse(table("four_pints"), deals=100).decided


def test_no_interval_passes_what_is_possible():
    seats = [{"earlier_rounds": rounds} for rounds in ([10, 10, 10], [12, 12, 11], [5, 5, 5], [5, 5, 5])]
    last_turn = {"players": seats, "keg": 1, "beers_to_draw": 0, "bar": ["Lager", "Ale", "Stout", "IPA"]}
    passing = pubzoo.analyse(stated("four_pints", last_turn | {"centre": [5, 2]}), deals=200).moves["pass"]
    assert passing.loss_ci[0] < passing.loss == passing.loss_ci[1] == 1
    env = table("blind_mans_bluff")
    trials = find_analyser(env.variant).trials(env.position, np.array([-1]), np.random.default_rng(0))
    trials.add(32)
    assert trials.interval(np.array([6.0] * 31 + [-6]))[1] == 6


def cast_of(variant, *names):
    return [find_player(name, variant).checked(variant) for name in names]


def learned(cast, recipe):
    return Analyser(Lineup.alone(cast[0]), learning.learn([cast], ["agent", "crowd"], None, recipe), Hooks())


def test_beliefs_are_learned(monkeypatch):
    monkeypatch.setattr(learning, "BATCH", 128)
    variant = Variant("blind_mans_bluff", {"players": 2, "ranks": 4, "max_bet": 3})
    errors = []
    for rounds in (1, 25):
        recipe = Recipe(rounds=rounds, moves_a_round=6000, value_layers=[8], belief_layers=[32])
        analyser = learned(cast_of(variant, "expert", "random"), recipe)
        errors.append(np.abs(errors_against_the_tree(analyser)).mean())
    assert errors[1] < errors[0] / 2


def test_every_turn_of_a_truncated_game_learns_its_result():
    variant, rng = Variant("four_pints", {"max_steps": 100}), np.random.default_rng(0)
    turns = Games(cast_of(variant, "random", "random"), 1, 0, rng).turns(shared=True)
    returns = turns.returns(find_analyser(Variant("four_pints", {})).values, trace=0.6)[-1][..., VALUE]
    assert np.sort(returns) == pytest.approx(np.sort(turns.results[..., VALUE]).repeat(len(returns), 0))


def test_learning_keeps_to_one_thread():
    variant, threads = Variant("red_or_black", {}), []
    cast, recipe = cast_of(variant, "random", "random"), Recipe(rounds=1, moves_a_round=500)
    with torch_threads(2):
        learning.learn([cast], ["agent", "crowd"], None, recipe, lambda done: threads.append(torch.get_num_threads()))
        assert (threads, torch.get_num_threads()) == ([1], 2)


def test_learned_values_follow_the_score():
    variant = Variant("red_or_black", {"reward": "margin"})
    analyser = learned(cast_of(variant, "random", "random"), Recipe(rounds=25, moves_a_round=20_000, value_layers=[32]))
    states = np.array(
        [play_randomly(table("red_or_black", seed=n, reward="margin"), 9, n).position.state for n in range(30)]
    )
    to_the_end = []
    for state in states:
        trials = analyser.trials(Position(variant, state), np.array([-1]), np.random.default_rng(0), laps=100)
        trials.add(200)
        to_the_end.append(trials.results[0, :, :, VALUE].mean(0))
    assert np.std(np.subtract([*outlook(analyser, states, 0)], to_the_end)) < np.std(to_the_end) / 3


def test_networks_are_learned_once_for_each_way_of_playing_and_kept(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr("pubzoo.agents.analysis.library.cache_folder", lambda: tmp_path)
    learn, learned = learning.learn, []

    def quickly(casts, names, secrets, recipe, progress):
        learned.append(names[0])
        return learn(casts, names, secrets, Recipe(rounds=1, moves_a_round=500, value_layers=[8]), progress)

    monkeypatch.setattr(learning, "learn", quickly)
    env = table("red_or_black", players=3, max_steps=999)
    assert not is_ready(env.variant)
    assert pubzoo.analyse(env, deals=32) == pubzoo.analyse(env, "pretrained", deals=32)
    assert "learning to analyse pretrained" in capsys.readouterr().err
    (kept,) = tmp_path.glob("analysis/*.safetensors")
    kept.write_bytes(kept.read_bytes()[:-1])
    for other, agent in [(env, None), (env, "random"), (table("red_or_black", max_steps=999), None), (env, "random")]:
        pubzoo.analyse(other, agent, deals=32)
    assert learned == ["pretrained", "pretrained", "random", "pretrained"]
    monkeypatch.setattr("pubzoo.agents.analysis.library.cache_folder", lambda: kept)  # a file, so nothing can be kept
    assert pubzoo.analyse(env, deals=32).best in env.legal_moves()


@pytest.mark.parametrize("version", [1, 2])
def test_a_stored_file_of_networks(version):
    header, networks = read_networks(ROOT / f"tests/stored/analysis-{version}.safetensors")
    env = table("blind_mans_bluff", **header.options)
    (agent,) = cast_of(env.variant, header.scope.cast[0])
    assert np.abs(errors_against_the_tree(Analyser(Lineup.alone(agent), networks, Hooks()))).mean() < 0.1


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: pubzoo.analyse("bullshit"), "needs an environment"),
        (lambda: pubzoo.analyse(pubzoo.make("bullshit")), "call reset"),
        (lambda: pubzoo.analyse(play_randomly(table("blind_mans_bluff"), 99)), "game is over"),
        (lambda: pubzoo.analyse(table("bullshit"), "crowd"), "remembers"),
        (lambda: pubzoo.analyse(table("bullshit"), "search"), "baseline or a policy"),
        (lambda: pubzoo.analyse(table("bullshit"), against=["frog"]), "list of 3"),
        (lambda: pubzoo.analyse(table("bullshit"), against="frogs"), "did you mean 'frog'"),
        (lambda: pubzoo.analyse(table("bullshit"), deals=1), "deals"),
        (lambda: pubzoo.analyse(table("bullshit"), seed=-1), "seed"),
    ],
)
def test_a_mistake_names_its_cause(call, cause):
    with pytest.raises(pubzoo.BadInput, match=cause):
        call()
