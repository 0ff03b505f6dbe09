"""The games pass OpenSpiel's own tests, and its policies and bots sit at our tables without seeing a hidden card."""

import pickle
import runpy
import unittest
from collections import defaultdict

import numpy as np
import pyspiel
import pytest
from open_spiel.integration_tests import api_test
from open_spiel.python import policy as policies
from open_spiel.python.algorithms import exploitability, generate_playthrough, ismcts, mcts
from open_spiel.python.bots.uniform_random import UniformRandomBot
from open_spiel.python.observation import make_observation

import pubzoo
from tests.helpers import ROOT

BLUFF = "blind_mans_bluff"
TINY = {"players": 2, "ranks": 2, "max_bet": 2}


def dealt(game, rng):
    state = game.new_initial_state()
    while state.is_chance_node():
        state.apply_action(rng.choice(state.legal_actions()))
    return state


def every_state(state):
    yield state
    for action in state.legal_actions():
        yield from every_state(state.child(action))


@pytest.mark.parametrize(
    ("name", "options"),
    [
        *((name, {}) for name in pubzoo.games()),
        (BLUFF, {"hands": 3}),
        (BLUFF, {"players": 10}),
        ("pyramid", {"players": 2, "reward": "score", "row_drinks": [1, 2, 3, 9]}),
    ],
)
def test_openspiels_own_simulation(name, options):
    game = pubzoo.make_openspiel(name, max_steps=60, **options)
    pyspiel.random_sim_test(game, num_sims=1, serialize=True, verbose=False)
    assert pyspiel.load_game(str(game)).variant.options == game.variant.options


@pytest.mark.parametrize(
    ("suite", "name", "options"),
    [
        (api_test.EnforceAPIOnPartialTreeBase, "red_or_black", {}),
        (api_test.EnforceAPIOnFullTreeBase, BLUFF, {"players": 4, "ranks": 2, "max_bet": 1}),
    ],
)
def test_openspiels_own_api_test(suite, name, options):
    case = type("Case", (suite,), {"game": pubzoo.make_openspiel(name, **options), "game_name": name})
    case.test_number_of_nodes = case.test_game_is_perfect_recall = None  # these look up counts of its own games
    result = unittest.defaultTestLoader.loadTestsFromTestCase(case).run(unittest.TestResult())
    assert result.testsRun and not result.errors + result.failures


@pytest.mark.parametrize("name", pubzoo.games())
def test_openspiels_playthrough_tool(name):
    game = str(pubzoo.make_openspiel(name, max_steps=12))
    assert "IsTerminal() = True" in generate_playthrough.playthrough(game, None, seed=0)


@pytest.mark.parametrize("name", [BLUFF, "red_or_black"])
def test_past_chance_moves_keep_their_names(name):
    state, names = pubzoo.make_openspiel(name).new_initial_state(), []
    while state.is_chance_node():
        names.append(state.action_to_string(action := state.legal_actions()[0]))
        state.apply_action(action)
    assert [state.action_to_string(step.player, step.action) for step in state.full_history()] == names
    assert names[0] == "player_0 is first" != names[1]


@pytest.mark.parametrize("name", pubzoo.games())
def test_a_state_shows_each_seat_what_the_environment_does(name):
    rng, options = np.random.default_rng(0), {"max_steps": 40, "reward": "margin"}
    state, env = dealt(pubzoo.make_openspiel(name, **options), rng), pubzoo.make(name, **options)
    env.start(state.play.chronicle.start)
    returns = np.zeros(4)
    while not state.is_terminal():
        mover = state.current_player()
        assert {state.action_to_string(action): action for action in state.legal_actions()} == env.legal_moves()
        twin = state.resample_from_infostate(mover, rng.random)
        assert twin.information_state_string() == state.information_state_string()
        assert twin.observation_tensor() == state.observation_tensor()
        action = rng.choice(state.legal_actions())
        state = state.child(action)
        env.step(action)
        returns += env.position.rewards
        for seat, who in enumerate(env.possible_agents):
            assert state.information_state_string(seat).split("\n") == [who, *env.history(who)]
            assert state.observation_tensor(seat) == env.observe(who)["observation"].tolist()
    assert pickle.loads(pickle.dumps(state)).returns() == pytest.approx(returns)


def test_listed_deals_have_their_chances_and_a_tensor_recalls_what_the_string_does():
    game = pubzoo.make_openspiel(BLUFF, players=3, ranks=2, max_bet=2)
    second_card = (start := game.new_initial_state()).child(start.legal_actions()[0]).child(0)
    assert [chance for _, chance in second_card.chance_outcomes()] == pytest.approx([3 / 7, 4 / 7])
    strings, tensors = defaultdict(set), set()
    for state in every_state(game.new_initial_state()):
        if state.is_player_node():
            strings[state.information_state_string()].add(tensor := tuple(state.information_state_tensor()))
            tensors.add(tensor)
    assert {len(own) for own in strings.values()} == {1}
    assert len(tensors) == len(strings)


def test_what_compiled_code_would_trust_is_refused():
    state = dealt(pubzoo.make_openspiel("bullshit"), np.random.default_rng(0))
    for wrong in (lambda: state.apply_action(10**6), lambda: make_observation(state.get_game()).set_from(state, 4)):
        with pytest.raises(pubzoo.BadInput):
            wrong()


def test_cfrs_nash_conv_is_ours():
    theirs, ours = runpy.run_path(str(ROOT / "examples/openspiel_cfr.py"))["main"](5)
    assert 0 < theirs < 0.2
    assert ours == pytest.approx(theirs, abs=1e-9)


@pytest.mark.slow
def test_nfsp_learns_and_is_measured_alike_by_both():
    example = runpy.run_path(str(ROOT / "examples/openspiel_nfsp.py"))
    example["SETTINGS"].update(min_buffer_size_to_learn=32, batch_size=32, learn_every=8)  # so that it starts sooner
    policy = example["train"](range(1200), ranks=2)
    ours, of_random = (
        pubzoo.exploit(BLUFF, agent, exact=True, players=2, ranks=2).as_json()["nash_conv"]
        for agent in (pubzoo.openspiel_agent(policy), "random")
    )
    assert ours == pytest.approx(exploitability.nash_conv(policy.game, policy), abs=1e-5)
    assert ours < 0.8 * of_random, (ours, of_random)


@pytest.mark.parametrize(
    "source",
    [policies.TabularPolicy, lambda _: lambda game, player, seed: pyspiel.make_uniform_random_bot(player, seed)],
    ids=["policy", "bots"],
)
def test_workers_play_the_same_games(source):
    agent = pubzoo.openspiel_agent(source(pubzoo.make_openspiel(BLUFF, **TINY)))
    here, there = (pubzoo.compare(BLUFF, agent, games=40, workers=workers, **TINY) for workers in (0, 2))
    assert here == there


class Peeker(pyspiel.Bot):
    """Bets and calls only when the state shows that it holds the higher card."""

    def step(self, state):
        me = state.current_player()
        ranks = [player.rank for player in state.play.position.record.players[:2]]
        legal = state.legal_actions()
        return legal[-1] if ranks[me] > ranks[1 - me] else legal[1 if legal[0] == 0 else 0]


def test_a_bot_that_reads_the_whole_state_learns_nothing_from_it():
    env, agent, actions = pubzoo.make(BLUFF, players=2), pubzoo.openspiel_agent(Peeker()), defaultdict(list)
    for own_card in ("2S", "AS"):
        for seed in range(20):
            env.reset(seed=0, options={"first": 0, "deck": [own_card, "8H"]})
            actions[own_card].append(pubzoo.load_agent(agent, env, "player_0", seed).act(env.observe("player_0")))
    assert actions["2S"] == actions["AS"]
    assert len(set(actions["2S"])) == 2


def test_its_search_bots_play_games_with_hidden_hands_and_repeat():
    def searcher(game, player, seed):
        rng = np.random.RandomState(seed)
        return ismcts.ISMCTSBot(game, mcts.RandomRolloutEvaluator(1, rng), 2, 8, random_state=rng)

    for name in ("bullshit", "ninety_nine"):
        assert pubzoo.compare(name, pubzoo.openspiel_agent(searcher), games=2, max_steps=12).games == 2
    first, again = (pubzoo.compare(BLUFF, pubzoo.openspiel_agent(searcher), games=40, players=2) for _ in range(2))
    assert first == again


def cpp_search(game, player, seed):
    return pyspiel.MCTSBot(game, pyspiel.RandomRolloutEvaluator(1, seed), 2, 5, 10, False, seed, False)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (lambda: "cfr", "takes a policy, a bot"),
        (lambda: pyspiel.make_uniform_random_bot(0, 0), "plays one seat"),
        (lambda: [UniformRandomBot(0, np.random)] * 2, "player 0 cannot sit as player_1"),
        (lambda: cpp_search, "crash on any Python game"),
        (lambda: [Peeker()] * 3, "the list has 3 players"),
        (lambda: policies.UniformRandomPolicy(pyspiel.load_game("kuhn_poker")), "is for kuhn_poker"),
        (lambda: policies.UniformRandomPolicy(pubzoo.make_openspiel(BLUFF, players=2)), "is for max_bet=6, not 2"),
    ],
)
def test_what_does_not_fit_is_refused(source, message):
    with pytest.raises(pubzoo.BadInput, match=message):
        pubzoo.compare(BLUFF, pubzoo.openspiel_agent(source()), games=4, **TINY)
