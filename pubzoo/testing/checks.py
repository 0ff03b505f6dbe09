"""The contract of a game, a check at a time. Each takes the game's id and the sets of options to try."""

import copy
import functools
import itertools
import json
import pickle
import random
import warnings
from collections.abc import Sequence

import numpy as np

from pubzoo.arena.batch import make_batch
from pubzoo.envs.core.engine import REWARD_MODES
from pubzoo.envs.core.errors import IllegalMove
from pubzoo.envs.drivers.aec import make, replay
from pubzoo.envs.registry import find_game
from pubzoo.envs.variant import Variant
from pubzoo.testing.playing import audit, dealt, play_randomly, same_position, soak
from pubzoo.testing.variants import OptionSet, random_options

Sets = Sequence[OptionSet]


def _player_counts(name: str) -> range:
    return find_game(name).options.player_counts()


def check_invariants(name: str, sets: Sets) -> None:
    """The game's own `audit` holds at every decision, and some game ends."""
    assert sum(soak(Variant(name, options), 16, 250, 0) for options in sets) > 0, "no game ended"


def check_pettingzoo(name: str, sets: Sets) -> None:
    from pettingzoo.test import api_test, seed_test  # they import pytest, which the other checks do not need

    with warnings.catch_warnings(action="ignore", category=UserWarning):
        for options in sets:
            api_test(make(name, **options), num_cycles=40)
            seed_test(functools.partial(make, name, **options), num_cycles=10)


def check_spaces(name: str, sets: Sets) -> None:
    envs = [dealt(name, {"players": players}) for players in _player_counts(name)]
    for env in envs:
        assert env.observation_space("player_1") == env.observation_space("player_0"), "spaces depend on the seat"
        assert env.variant.features == envs[0].variant.features, "the number of features depends on players"
        assert env.action_space("player_1") == envs[0].action_space("player_0"), "actions depend on players"
        assert env.state_space.contains(env.state()), "state() is outside state_space"


def check_whole_games(name: str, sets: Sets) -> None:
    """Any mix of options plays to an end, which can be told in words."""
    for seed in range(12):
        env = play_randomly(dealt(name, random_options(name, random.Random(seed)), seed), seed=seed)
        assert all(env.terminations.values()) or env.position.table.steps == env.variant.options.max_steps
        assert env.winners(), "nobody won"
        audit(env.variant, env.position.state[None])
    assert env.history("player_0")[-1] in env.text("player_0") and env.prompt("player_0")


def check_masks(name: str, sets: Sets) -> None:
    """Only the mover has legal moves, and each has a name of its own."""
    env = dealt(name)
    for step in range(150):
        for seat in env.agents:
            expected = sorted(env.legal_moves().values()) if seat == env.agent_selection else []
            assert env.observe(seat)["action_mask"].nonzero()[0].tolist() == expected, "two legal moves share a name"
        assert (not env.legal_moves()) == (env.terminations["player_0"] or env.truncations["player_0"])
        play_randomly(env, 1, step)


def _check_one_games_rewards(name: str, options: OptionSet) -> None:
    players = options["players"]
    env, batch = make(name, **options), make_batch(name, seeds=[players], **options)
    env.reset(seed=players)
    from_last, from_rewards = np.zeros((2, players))
    for seat in env.agent_iter():
        observation, earned, terminated, truncated, _ = env.last()
        from_last[env.seat_number(seat)] += earned
        if terminated or truncated:
            env.step(None)
            continue
        assert np.array_equal(observation["observation"], batch.observations[0]), "the batch shows another view"
        assert np.array_equal(observation["action_mask"], batch.masks[0]) and env.seat_number(seat) == batch.seats[0]
        actions = batch.random_actions()
        env.step(actions[0])
        rewards, ended, cut = batch.step(actions)
        assert (ended[0], cut[0]) == (env.terminations[seat], env.truncations[seat])
        assert rewards[0].tolist() == list(env.rewards.values()), "the batch pays otherwise"
        from_rewards += rewards[0]
    scores = np.array(list(env.scores().values()))
    shares = np.isin(env.possible_agents, env.winners()) / len(env.winners())
    margins = scores - (scores.sum() - scores) / (players - 1)
    expected = {"win": (players * shares - 1) / (players - 1), "margin": margins, "score": scores}[options["reward"]]
    by_place = options["reward"] == "win" and env.position.table.pays_by_place
    assert np.allclose([from_last, from_rewards], from_last if by_place else expected), f"wrong rewards with {options}"
    assert np.array_equal(batch.final_scores[0], scores) and np.array_equal(batch.final_wins[0], shares)


def check_rewards(name: str, sets: Sets) -> None:
    """A game's rewards add up to its result, and the batch plays as one table does."""
    counts = _player_counts(name)
    for players, reward, max_steps in itertools.product((counts[0], counts[-1]), REWARD_MODES, (5000, 3)):
        _check_one_games_rewards(name, {"players": players, "reward": reward, "max_steps": max_steps})


def check_copies(name: str, sets: Sets) -> None:
    """A copy, a pickle and a replayed record go on as the game does."""
    for options in sets[-3:]:
        env = play_randomly(dealt(name, options, 5), 4)
        env.history("player_0")
        twins = [copy.deepcopy(env), pickle.loads(pickle.dumps(env)), replay(json.loads(json.dumps(env.record())))]
        for game in (env, *twins):
            play_randomly(game, 200, seed=1)
        for twin in twins:
            assert same_position(env, twin), "a copy went another way"
            assert (twin.history("player_1"), twin.dealt()) == (env.history("player_1"), env.dealt())


def check_deals(name: str, sets: Sets) -> None:
    """A seed fixes a game whatever came before it, and a stacked deck fixes its cards."""
    used, fresh = play_randomly(dealt(name, sets[-1]), 30), make(name, **sets[-1])
    for env in (used, fresh):
        env.reset(seed=9)
    assert same_position(used, fresh) and used.record() == fresh.record(), "a game depends on the one before"
    cards = dealt(name, seed=1).dealt()
    assert dealt(name, seed=2, deck=cards).dealt() == cards, "reset does not put the stacked cards on top"


def check_illegal_moves(name: str, sets: Sets) -> None:
    env = dealt(name)
    before = copy.deepcopy(env)
    for action in (*np.flatnonzero(env.last()[0]["action_mask"] == 0)[:2], -1, 10**30, None, "no such move", 0.5):
        refusal = ""
        try:
            env.step(action)
        except IllegalMove as error:
            refusal = str(error)
        assert next(iter(before.legal_moves())) in refusal, f"{action!r} was not refused with the legal moves"
    assert same_position(env, before) and (env.record(), env.rewards) == (before.record(), before.rewards)


def check_pictures(name: str, sets: Sets) -> None:
    for players in _player_counts(name):
        env = play_randomly(dealt(name, {"players": players}), 2 * players)
        env.render_mode = "rgb_array"
        picture = env.render()
        assert (picture.shape, picture.dtype) == ((720, 960, 3), np.uint8) and picture.std() > 10
        env.render_mode = "ansi"
        assert env.possible_agents[-1] in env.render(), "the text leaves out a seat"


CHECKS = [
    check_invariants,
    check_pettingzoo,
    check_spaces,
    check_whole_games,
    check_masks,
    check_rewards,
    check_copies,
    check_deals,
    check_illegal_moves,
    check_pictures,
]
