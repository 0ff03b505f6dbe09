"""No policy can cheat or crash the engine, by any route."""

import numpy as np
import pytest

import pubzoo
from tests.helpers import table
from tests.training import SMALL


def unmasking(observations, masks):
    masks[:] = 1
    return masks


def exiting(observations, masks):
    raise SystemExit(0)


MISTAKES = [
    (lambda o, m: np.ones(m.shape), "illegal action"),
    (unmasking, "illegal action"),
    (lambda o, m: np.full(m.shape, np.nan), "NaN"),
    (lambda o, m: np.where(m, np.inf, 0), "infinity"),
    (lambda o, m: np.zeros(m.shape), "zero for every legal action"),
    (lambda o, m: np.where(m, -1.0, -1e9), "negative"),
    (lambda o, m: np.ones((len(m), m.shape[1] + 1)), "shape"),
    (lambda o, m: m.argmax(1), "shape"),
    (lambda o, m: m * 1j, "real numbers"),
    (lambda o, m: None, "real numbers"),
    (exiting, "SystemExit"),
]
GAME, SMALL_GAME = "blind_mans_bluff", {"players": 2, "ranks": 2, "max_bet": 2}


class Mine(pubzoo.Policy):
    def __init__(self, answer):
        self.answer = answer

    def probabilities(self, observations, masks):
        return self.answer(observations, masks)


def at_a_seat(policy):
    env = table(GAME)
    return pubzoo.load_agent(policy, env, "player_0").act(env.last()[0])


def in_a_tournament(policy):
    for failure in pubzoo.tournament(GAME, [policy, "random"], games=4).failures:
        raise pubzoo.BotFailure(failure.agent, failure.cause)


def in_a_batch(policy):
    tables = pubzoo.make_batch(GAME, 8, seed=0)
    return pubzoo.load_policy(policy, tables).probabilities(tables.observations, tables.masks)


ROUTES = [
    at_a_seat,
    in_a_tournament,
    in_a_batch,
    lambda policy: pubzoo.compare(GAME, policy, games=8),
    lambda policy: pubzoo.compare(GAME, policy, "search:random", games=2),
    lambda policy: pubzoo.make_batch(GAME, 8, seed=0, agents=[None, policy, policy, policy]),
    lambda policy: pubzoo.make_sb3(GAME, 8, policy, seed=0).reset(),
    lambda policy: pubzoo.SelfPlayPPO("MlpPolicy", GAME, opponents=policy, **SMALL).learn(100),
    lambda policy: pubzoo.exploit(GAME, policy, exact=True, **SMALL_GAME),
]


@pytest.mark.parametrize("route", ROUTES)
def test_a_mistake_names_the_agent_and_the_cause(route):
    for answer, cause in MISTAKES:
        with pytest.raises(pubzoo.BadInput, match=f"Mine failed: .*{cause}"):
            route(Mine(answer))


def test_any_real_array_of_weights_will_do():
    def scribbling(observations, masks):
        observations[:] = np.nan
        return masks

    forms = [
        lambda o, m: (m / m.sum(1, keepdims=True)).astype(np.float32),
        lambda o, m: np.asfortranarray(m != 0),
        lambda o, m: (m + 1e-12).tolist(),
        lambda o, m: np.broadcast_to(m.astype(">f8"), m.shape),
        scribbling,
    ]
    margins = {pubzoo.compare(GAME, agent, games=200).margin for agent in ("random", *map(Mine, forms))}
    assert len(margins) == 1


def test_a_file_may_name_a_policy_that_knows_its_table_and_seat(tmp_path):
    (tmp_path / "mine.py").write_text("""
import numpy as np, pubzoo
class Bets(pubzoo.MemoryPolicy):
    def allocate(self, tables, players, rng):
        self.choices = np.zeros((tables, players), int)
    def probabilities_at(self, observations, masks, turns):
        self.choices[turns.tables[turns.starts], turns.seats[turns.starts]] = 0
        self.choices[turns.tables, turns.seats] += 1
        assert self.choices.max() <= 7 and (masks.sum(1) > 1).all()  # a hand has at most six raises
        return masks
""")
    tables = pubzoo.make_batch(GAME, 16, seed=0, agents=[None, *[f"{tmp_path}/mine.py:Bets"] * 3])
    assert sum(tables.step(tables.random_actions())[1].sum() for _ in range(40)) > 16 * 8
