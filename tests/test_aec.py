"""One table: PettingZoo's conventions, by comparison with its own tic-tac-toe, and reading from several threads."""

import copy
import sys
import warnings
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pettingzoo
import pytest
from pettingzoo.utils import wrappers

import pubzoo
from pubzoo.envs.core.events import EVENTS_PER_STEP
from tests.helpers import play_randomly, same_position, table


def run_out(env, interrupt=lambda env, move: None):
    """Play to the end. Returns how the seats left: each one's flags and reward, and what then remained."""
    leaving = []
    for move, seat in enumerate(env.agent_iter(500)):
        wrong = interrupt(env, move)
        observation, reward, terminated, truncated, info = env.last()
        assert env.observation_space(seat).contains(observation) and info == {}
        if terminated or truncated:
            with pytest.raises(ValueError, match="None"):
                env.unwrapped.step(0)
            env.step(None)
            kept = (env.terminations, env.truncations, env.rewards, env.infos, env._cumulative_rewards)
            leaving.append((terminated, truncated, reward, env.num_agents, [list(d) == env.agents for d in kept]))
        else:
            env.step(observation["action_mask"].argmin() if wrong else observation["action_mask"].argmax())
    return leaving


def setting(flags):
    def interrupt(env, move):
        if move == 2:
            setattr(env.unwrapped, flags, dict.fromkeys(env.agents, True))

    return interrupt


def without_rewards(leaving):
    return [(*left[:2], *left[3:]) for left in leaving]


def render_without_a_mode(env):
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        return env.render(), len(caught)


def frame(env):
    env.unwrapped.render_mode = "rgb_array"
    picture = env.render()
    return type(picture), picture.dtype, picture.ndim, picture.shape[2], "rgb_array" in env.metadata["render_modes"]


def seeded_twice(env):
    firsts = []
    for _ in range(2):
        returned = env.reset(seed=4, options={"options": 1})
        firsts.append((env.agent_selection, env.last()[0]["observation"].tobytes()))
        run_out(env)
    return returned, firsts[0] == firsts[1]


def wrapped(wrapper, *arguments):
    def make(env):
        env = wrapper(env, *arguments)
        env.reset(seed=0)
        return env

    return make


USES = {
    "a whole game": lambda env: without_rewards(run_out(env)),
    "truncated from outside": lambda env: without_rewards(run_out(env, setting("truncations"))),
    "terminated from outside": lambda env: without_rewards(run_out(env, setting("terminations"))),
    "an illegal move": lambda env: without_rewards(
        run_out(wrapped(wrappers.TerminateIllegalWrapper, -1)(env), lambda env, move: move == 2)
    ),
    "order and bounds": lambda env: without_rewards(
        run_out(wrapped(wrappers.OrderEnforcingWrapper)(wrappers.AssertOutOfBoundsWrapper(env)))
    ),
    "three episodes": lambda env: without_rewards(run_out(wrapped(wrappers.MultiEpisodeEnv, 3)(env))),
    "a copy": lambda env: without_rewards(run_out(copy.deepcopy(env))),
    "seeds and options": seeded_twice,
    "masks": lambda env: [env.observe(s)["action_mask"].any() == (s == env.agent_selection) for s in env.agents],
    "no render mode": render_without_a_mode,
    "a frame": frame,
}


@pytest.mark.parametrize("use", USES)
def test_it_behaves_as_pettingzoos_own_game_does(use, monkeypatch):
    monkeypatch.setenv("SDL_VIDEODRIVER", "dummy")
    pytest.importorskip("pygame")
    from pettingzoo.classic.tictactoe.tictactoe import raw_env

    ours, theirs = pubzoo.make("red_or_black", players=2), raw_env()
    for env in (ours, theirs):
        env.reset(seed=0)
    assert USES[use](ours) == USES[use](theirs)


def test_one_seat_truncated_from_outside_ends_the_game_for_all():
    env = table("bullshit")
    env.truncations["player_0"] = True
    assert [left[:2] for left in run_out(env)] == [(False, True)] * 4


def test_max_cycles_truncates_after_so_many_decisions_a_seat():
    env = pettingzoo.make("aec", "pubzoo/bullshit-v0", max_cycles=3, players=5)
    env.reset(seed=0)
    assert len(play_randomly(env).record()["moves"]) == 15 and all(env.truncations.values())
    with pytest.raises(ValueError, match="not both"):
        pubzoo.make("bullshit", max_cycles=3, max_steps=9)


def test_a_move_may_be_named():
    by_name, by_number = table("bullshit"), table("bullshit")
    for _ in range(30):
        name, number = list(by_name.legal_moves().items())[-1]
        by_name.step(name)
        by_number.step(number)
    assert by_name.record() == by_number.record()


def test_tight_bounds_change_only_the_space():
    loose, tight = table("bullshit", tight_bounds=False), table("bullshit")
    highs = [env.observation_space("player_0")["observation"].high.max() for env in (loose, tight.resample("player_0"))]
    assert highs[0] == 2**28 > highs[1] and loose.record() == tight.record()


def test_a_frame_can_be_drawn_on():
    assert table("bullshit", render_mode="rgb_array").render().flags.writeable


def test_a_replay_does_not_go_past_its_record():
    record = play_randomly(table("bullshit"), 1).record()
    with pytest.raises(pubzoo.BadInput, match="moves must be a whole number from -1 to 1"):
        pubzoo.replay(record, 2)


def test_human_rendering_prints_the_table(capsys):
    table("bullshit", render_mode="human")
    assert "to move" in capsys.readouterr().out


@pytest.mark.parametrize("in_a_batch", [False, True])
def test_resampling_with_the_deals_seed_does_not_find_the_real_cards(in_a_batch):
    def hands(states):
        return tables.variant.named(states).players.hand.by_rank[:, 1] @ np.arange(13)

    tables = pubzoo.make_batch("ninety_nine", **{"tables": 600, "seed": 0} if in_a_batch else {"seeds": range(600)})
    real = tables.states.copy()
    if in_a_batch:
        tables.resample(0, seed=0)
    else:
        env = pubzoo.make("ninety_nine")
        for seed in range(600):
            env.reset(seed=seed)
            tables.states[seed] = env.resample("player_0", seed).position.state
    assert abs(np.corrcoef(hands(real), hands(tables.states))[0, 1]) < 0.15


def test_a_step_may_have_more_events_than_the_log_holds():
    beers, events = [{"name": "A", "copies": 16, "price": 1, "points": 3}], {"elbowing": 0, "slip": 0, "happy_hour": 0}
    env = table("four_pints", players=2, cards={"beers": beers, "money": {1: 2}, "events": events | {"drunk": 198}})
    longest = 0
    while env.legal_moves() and longest <= EVENTS_PER_STEP:
        told = len(env.history("player_0")) + len(env.dealt())
        env.step(next(iter(env.legal_moves())))
        longest = len(env.history("player_0")) + len(env.dealt()) - told
    assert longest > EVENTS_PER_STEP
    revealed = [line for line in env.history("player_0") if " reveals " in line]
    assert len(revealed) == sum(card != "A" for card in env.dealt())
    assert same_position(env, pubzoo.replay(env.record()))


def test_a_history_can_be_read_from_any_line():
    env, told = table("bullshit"), []
    for step in range(40):
        told += play_randomly(env, 1, step).chronicle.history(1, len(told))
    assert told == env.history("player_1") and env.chronicle.history(1, -5) == told[-5:]


def test_several_threads_may_read_one_table():
    def read(env, seat):
        words = env.history(seat), env.dealt(), env.text(seat), env.prompt(seat), env.record()
        arrays = [env.state(), env.resample(seat, 1).state(), *(env.observe(seat)["observation"] for _ in range(300))]
        return words, env.winners(), {array.tobytes() for array in arrays}

    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        for seed in range(8):
            env, alone = (play_randomly(table("bullshit", seed=seed), 150) for _ in range(2))
            with ThreadPoolExecutor(4) as pool:
                assert list(pool.map(read, [env] * 4, env.agents)) == [read(alone, seat) for seat in env.agents]
    finally:
        sys.setswitchinterval(interval)
