"""What the search believes, and what it cannot see."""

import numpy as np
import pytest

import pubzoo
from tests.helpers import dealing, play, table, with_suits

TRUE = ("222666TTTAAAJ", "33337777JJ6TA", "44448888QQQJK", "55559999KKKQ2")
FALSE = ("555666TTTAAAJ", "33337777JJ6TA", "44448888QQQJK", "22259999KKKQ2")


def believed(env, agent="ismcts"):
    states, weights = pubzoo.load_agent(agent, env, env.agent_selection, seed=1).deals()
    return env.variant.named(states), weights


def claims(hands, rank):
    return play(table("bullshit", with_suits(dealing(*hands))), f"lay {rank}, lay {rank}, lay {rank}, done")


def test_a_big_claim_makes_the_cards_likely():
    states, weights = believed(claims(TRUE, 2))
    assert weights @ (states.play[:, 0] == 3) > 0.4  # one unweighed deal in 2,000 has them


def test_a_big_bet_makes_the_searchers_own_card_look_low():
    def own_rank(bet):
        states, weights = believed(play(table("blind_mans_bluff", with_suits("8QKA")), bet))
        return weights @ states.players.rank[:, 1]

    assert own_rank("bet 6") < own_rank("bet 1") - 3


@pytest.mark.parametrize("agent", ["ismcts:40", "ismcts:40:pretrained:1"])
def test_a_true_claim_and_a_lie_look_the_same(agent):
    twins = claims(TRUE, 2), claims(FALSE, 5)
    (one, weights), (other, other_weights) = (believed(env, agent) for env in twins)
    assert one.tobytes() == other.tobytes() and np.array_equal(weights, other_weights)
    for seed in range(3):
        assert len({pubzoo.load_agent(agent, env, "player_1", seed).act(env.last()[0]) for env in twins}) == 1


class Uniform(pubzoo.Policy):
    def probabilities(self, observations, masks):
        return masks


@pytest.mark.parametrize("guide", ["random", f"{__file__}:Uniform"], ids=["baseline", "policy"])
def test_the_search_beats_its_own_guide(guide):
    assert pubzoo.compare("blind_mans_bluff", f"ismcts:200:{guide}", guide, 400, workers=1).margin_ci[0] > 0


@pytest.mark.parametrize(("guide", "cause"), [("crowd", "remembers"), ("ismcts", "baseline or a policy")])
def test_a_guide_that_cannot_play_other_deals_is_refused(guide, cause):
    with pytest.raises(ValueError, match=cause):
        pubzoo.compare("bullshit", f"ismcts:10:{guide}")
