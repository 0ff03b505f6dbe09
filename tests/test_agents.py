"""Baselines, search, shipped policies and the solvers."""

import numpy as np
import pytest

import pubzoo
from pubzoo.agents.loader import baselines, find_player
from pubzoo.agents.networks.policy_file import read_policy
from pubzoo.agents.networks.shipped import pretrained_names, shipped_files
from pubzoo.agents.provenance import digest
from pubzoo.agents.search.game_tree import GameTree
from pubzoo.envs.registry import find_game
from pubzoo.envs.variant import Variant
from pubzoo.evaluate.exact import exploit_exactly, tabulate
from pubzoo.train.settings.initial_policy import find_initial_policy
from tests.helpers import play_randomly, shipped_policy, table
from tests.variants import option_sets, player_counts

every_game = pytest.mark.parametrize("name", pubzoo.games())


def beats(result):
    return result.margin_ci[0] > 0 if result.game.startswith("blind") else result.win_rate_ci[0] > result.par


@every_game
def test_expert_beats_every_other_baseline(name):
    games = 20_000 if name == "blind_mans_bluff" else 1500
    for other in baselines(find_game(name)).keys() - {"expert"}:
        assert beats(pubzoo.compare(name, "expert", other, games)), other


@every_game
def test_baselines_play_with_every_option(name):
    for options in option_sets(name):
        for agent in baselines(find_game(name)):
            assert pubzoo.compare(name, agent, "expert", 12, **{"max_steps": 600} | options).games == 12


@every_game
def test_an_agent_lasts_across_resets_and_draws_on_its_own_generator(name):
    env = table(name)
    agents = {seat: pubzoo.load_agent("expert", env, seat, seed=1) for seat in env.agents}
    for seed in range(2):
        env.reset(seed=seed)
        observation, before = env.last()[0], env.position.state.copy()
        probs = agents[env.agent_selection].probabilities(observation)
        assert probs @ observation["action_mask"] == pytest.approx(1)
        assert probs[agents[env.agent_selection].act(observation)] > 0
        assert np.array_equal(env.position.state, before)


@every_game
def test_the_shipped_policy_is_small_and_plays_every_table_size(name):
    path = shipped_policy(find_game(name))
    assert path.stat().st_size <= 2_000_000
    header = read_policy(path)[0]
    scripts = [f"python benchmarks/{script}.py agents/pretrained/{path.stem}.toml " for script in ("teach", "distill")]
    taught = header.command.startswith(tuple(scripts))
    assert taught or (header.command.startswith("pubzoo train ") and f" --env {name} " in header.command)
    assert header.met == ["crowd"] and path != shipped_files(find_game(name))["pretrained:1"][0]
    for players in player_counts(name):
        assert pubzoo.compare(name, "pretrained", "random", 1500 // players, players=players).reward > 0


@every_game
def test_the_shipped_policy_beats_casual_and_holds_its_own_against_expert(name):
    assert pubzoo.compare(name, "pretrained", "casual", 2000, workers=0).reward_ci[0] > 0
    assert pubzoo.compare(name, "pretrained", "expert", 2000, workers=0).reward_ci[1] > 0


@pytest.mark.parametrize("name", ["four_pints", "bullshit"])
def test_the_policy_before_the_newest_stays(name):
    variant = Variant(name, {})
    assert shipped_files(variant.game)["pretrained"][:1] == shipped_files(variant.game)["pretrained:3"]
    assert "pretrained:2" in shipped_files(variant.game)


def test_a_number_with_a_file_for_one_size_plays_the_others_as_the_number_before():
    def weights(name, players):
        return digest(find_player(name, Variant("screw_the_dealer", {"players": players})).source.arrays)

    assert weights("pretrained", 2) == weights("pretrained:3", 2) != weights("pretrained:2", 2)
    assert weights("pretrained", 4) == weights("pretrained:3", 4) == weights("pretrained:2", 4)
    assert pretrained_names(find_game("screw_the_dealer"))[0] == "pretrained:3"


def test_a_policy_is_shipped_for_matched_folds_too():
    variant = Variant("blind_mans_bluff", {"fold_cost": "matched"})
    header = find_player("pretrained", variant).source.header
    assert (header.options["fold_cost"], header.met) == ("matched", ["crowd"])
    for players in player_counts("blind_mans_bluff"):
        result = pubzoo.compare("blind_mans_bluff", "pretrained", "random", 500, players=players, fold_cost="matched")
        assert result.reward > 0


@pytest.mark.parametrize("fold_cost", ["current", "matched"])
def test_two_players_have_a_shipped_policy_of_their_own_near_an_equilibrium(fold_cost):
    options = {"players": 2, "fold_cost": fold_cost}
    assert pubzoo.exploit("blind_mans_bluff", "pretrained", exact=True, **options).as_json()["nash_conv"] < 0.1
    two = Variant("blind_mans_bluff", options)
    own, other = (find_player("pretrained", variant).source for variant in (two, two.changed(players=3)))
    assert (own.header.met, other.header.met) == ([], ["crowd"])
    assert digest(find_initial_policy("pretrained", two).arrays) == digest(own.arrays)


def test_a_stored_observation_decodes_to_the_view():
    env = play_randomly(table("four_pints"), 40)
    assert env.decode(env.observe("player_1")["observation"].tolist()) == env.view("player_1")


@pytest.mark.parametrize(
    "options", [{"players": 3, "ranks": 3, "max_bet": 2}, {"players": 4, "ranks": 2, "max_bet": 2}]
)
def test_cfr_in_small_games_of_three_and_four(options):
    variant = Variant("blind_mans_bluff", options)
    assert GameTree(variant).chances.sum() == pytest.approx(1)
    assert exploit_exactly(variant, find_player("cfr", variant))["nash_conv"] < 0.02


def test_a_tree_that_is_too_large_is_refused_with_its_size():
    with pytest.raises(ValueError, match=r"has about \S+ nodes"):
        GameTree(Variant("blind_mans_bluff", {"players": 10, "max_bet": 24}))
    with pytest.raises(ValueError, match="works for: blind_mans_bluff"):
        GameTree(Variant("kings", {}))


class Uniform:
    def __init__(self, seat):
        self.seat = seat

    def probabilities(self, observation):
        return observation["action_mask"] / len(self.seat.legal_moves())


def test_a_users_bot_is_exploited_exactly():
    variant = Variant("blind_mans_bluff", {"players": 2, "ranks": 3, "max_bet": 3})
    own, built_in = (
        exploit_exactly(variant, find_player(agent, variant))["nash_conv"] for agent in (Uniform, "random")
    )
    assert own == pytest.approx(built_in)


@pytest.mark.parametrize(("players", "agent"), [(2, "expert"), (2, "cfr"), (3, "bluffer")])
def test_nash_conv_agrees_with_openspiel(players, agent):
    """OpenSpiel gets the tree as an EFG file, walked through the public environment with histories as its sets."""
    pyspiel = pytest.importorskip("pyspiel")
    from open_spiel.python import policy as spiel_policy
    from open_spiel.python.algorithms import exploitability

    options = {"players": players, "ranks": 3, "max_bet": 2, "fold_cost": "matched"}
    env, sets, chances = pubzoo.make("blind_mans_bluff", **options), {}, {}
    player = find_player(agent, env.variant)
    deals = list(env.variant.game.deals(env.variant.options)[1])

    def nodes(deck, actions):
        env.reset(seed=0, options={"first": 0, "deck": deck})
        earned = np.zeros(players)
        for action in actions:
            env.step(action)
            earned += list(env.rewards.values())
        legal, seat = list(env.legal_moves().values()), env.agent_selection
        if not legal:
            yield f't "" {len(deck) + len(actions)} "" {{ {" ".join(map(str, earned))} }}'
            return
        own = sets.setdefault(seat, {})
        number = own.setdefault(tuple(env.history(seat)), len(own) + 1)
        chances[f"{seat}_{number}"] = pubzoo.load_agent(player, env, seat).probabilities(env.last()[0])
        names = " ".join(f'"{action}"' for action in legal)
        yield f'p "" {env.seat_number(seat) + 1} {number} "{seat}_{number}" {{ {names} }} 0'
        for action in legal:
            yield from nodes(deck, [*actions, action])

    outcomes = " ".join(f'"deal{n}" {chance!r}' for n, (_, chance) in enumerate(deals))
    lines = [f'EFG 2 R "bluff" {{ {" ".join(f"{chr(34)}{seat}{chr(34)}" for seat in env.possible_agents)} }} ""']
    lines.append(f'c "" 1 "" {{ {outcomes} }} 0')
    for cards, _ in deals:
        lines += nodes([env.variant.vocabulary["card"][card] for card in cards], [])
    game = pyspiel.load_efg_game("\n".join(lines) + "\n")

    class Ours(spiel_policy.Policy):
        def action_probabilities(self, state, player_id=None):
            own = chances[state.information_state_string().rpartition("-")[2]]
            return {action: own[int(state.action_to_string(action))] for action in state.legal_actions()}

    tree = GameTree(env.variant)
    theirs = exploitability.nash_conv(game, Ours(game, list(range(players))))
    assert sum(tree.gains(tabulate(tree, player))) == pytest.approx(theirs, abs=1e-9)
