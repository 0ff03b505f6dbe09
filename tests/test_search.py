"""The search improves on its guide, and cannot see a hidden card."""

import pytest

import pubzoo
from tests.helpers import table, with_suits


class Uniform(pubzoo.Policy):
    def probabilities(self, observations, masks):
        return masks


@pytest.mark.parametrize("name", pubzoo.games())
def test_search_plays_legally(name):
    env = table(name)
    agents = {seat: pubzoo.load_agent("search", env, seat) for seat in env.agents[:1]}
    agents |= {seat: pubzoo.load_agent("search:random", env, seat) for seat in env.agents[1:]}
    for _ in range(12):
        if env.legal_moves():
            action = agents[env.agent_selection].act(env.last()[0])
            assert action in env.legal_moves().values()
            env.step(action)


@pytest.mark.parametrize("guide", ["random", f"{__file__}:Uniform"], ids=["baseline", "policy"])
def test_the_search_beats_its_own_guide(guide):
    assert pubzoo.compare("blind_mans_bluff", f"search:{guide}", guide, 200, workers=1).margin_ci[0] > 0


def test_the_search_takes_a_sure_win_that_its_guide_would_miss():
    rounds = [{"earlier_rounds": [points, 0, 0]} for points in (10, 13, 0, 0)]
    last_turn = {"players": rounds, "keg": 1, "beers_to_draw": 0, "bar": ["Lager", "Stout", "IPA"], "centre": [5]}
    env = pubzoo.make("four_pints")
    env.reset(seed=0, options={"position": last_turn})
    played = {pubzoo.load_agent("search:rulebook", env, "player_0", seed).act(env.last()[0]) for seed in range(3)}
    assert pubzoo.load_agent("rulebook", env, "player_0").act(env.last()[0]) == env.legal_moves()["draw"]
    assert played == {env.legal_moves()["buy Stout"]}


@pytest.mark.parametrize("agent", ["search", "search:expert"])
def test_the_search_cannot_see_its_own_card(agent):
    twins = [table("blind_mans_bluff", with_suits(own + "789")) for own in "2A"]
    for seed in range(3):
        assert len({pubzoo.load_agent(agent, env, "player_0", seed).act(env.last()[0]) for env in twins}) == 1


@pytest.mark.parametrize(("guide", "cause"), [("crowd", "remembers"), ("search", "baseline or a policy")])
def test_a_guide_that_cannot_play_other_deals_is_refused(guide, cause):
    with pytest.raises(ValueError, match=cause):
        pubzoo.compare("bullshit", f"search:{guide}")


def test_the_search_is_not_called_by_another_methods_name():
    with pytest.raises(ValueError, match="search"):
        pubzoo.compare("bullshit", "ismcts")


def test_exploit_answers_with_the_search_where_that_is_best(monkeypatch):
    monkeypatch.setattr("pubzoo.train.experiments.exploit._Responses.ready_made", lambda responses: [responses.agent])
    monkeypatch.setattr("pubzoo.train.experiments.exploit.SEARCH_TRIAL_SHARE", 0.1)
    little = {"games": 500, "steps": 64, "tables": 8, "rollout": 8, "workers": 1, "learning_rate": 0.0}
    found = pubzoo.exploit("blind_mans_bluff", "random", **little)
    assert (found.details["response"]["agent"], found.details["response"]["games"]) == ("search:random", 100)
    assert found.gain_ci[0] > 0
    assert (
        "search:random"
        not in pubzoo.exploit("blind_mans_bluff", "random", search=False, **little).details["candidates"]
    )
