"""The batch's calls for other algorithms, each against one table played alone."""

import copy
import multiprocessing
import pickle
import runpy
import types

import numpy as np
import pytest

import pubzoo
from pubzoo.envs.core.arrays import seeded_each
from pubzoo.envs.core.rng import MAX_SEED, seeded
from pubzoo.envs.registry import game_ids
from pubzoo.testing import audit
from tests.helpers import ROOT

BOTS = [None, "expert", "random", "honest"]


def play(tables, steps):
    """The lowest legal actions, which draw on no generator. Returns all that the caller saw."""
    return [
        [array.tolist() for array in (*tables.step(tables.masks.argmax(1)), tables.observations, tables.seats)]
        for _ in range(steps)
    ]


def shuffled(tables, steps):
    for _ in range(steps):
        tables.step(tables.random_actions())
    return tables


def field(view, path):
    name, _, inner = path.partition(".")
    if isinstance(view, list):
        return [field(item, path) for item in view]
    return field(view[name], inner) if inner else view[name]


@pytest.mark.parametrize("name", game_ids())
def test_views_states_and_fields_are_those_of_one_table(name):
    tables, envs = pubzoo.make_batch(name, 3, seed=0, auto_reset=False), [pubzoo.make(name) for _ in range(3)]
    shuffled(tables, 5).reset(seeds=[7, 8, 9])
    for env, seed in zip(envs, (7, 8, 9), strict=True):
        env.reset(seed=seed)
    for step in range(30):
        seats = (step + np.arange(3)) % 4
        seen, fields = tables.observe(seats), tables.fields(tables.observe(2))
        for row, env in enumerate(envs):
            assert np.array_equal(seen[row], env.observe(f"player_{seats[row]}")["observation"])
            assert np.array_equal(tables.state()[row], env.state())
        view = envs[1].view("player_2")
        assert {path.partition(".")[0] for path in fields} == set(view)
        assert all(np.array_equal(values[1], field(view, path)) for path, values in fields.items())
        for env, action in zip(envs, actions := tables.random_actions(), strict=True):
            if env.legal_moves():
                env.step(action)
        tables.step(actions)


@pytest.mark.parametrize("name", game_ids())
def test_resampled_branches_look_alike_and_go_apart(name):
    root, tables = shuffled(pubzoo.make_batch(name, 1, seed=1), 6), pubzoo.make_batch(name, 16, seed=2)
    tables.restore(root.snapshot().repeat(16, 0))
    again = copy.deepcopy(tables)
    for branches in (tables, again):
        branches.resample(1, seed=3)
    audit(tables.variant, tables.states)
    assert np.array_equal(tables.observe(1), root.observe(1).repeat(16, 0))
    assert np.array_equal(tables.observations, tables.observe(tables.seats))
    assert np.array_equal(tables.states, again.states) and len(np.unique(tables.states, axis=0)) == 16


def test_seeds_in_bulk_are_seeded_as_one_is():
    seeds = [0, 5, np.uint64(2**64 - 1), MAX_SEED]
    assert np.array_equal(seeded_each(seeds, 4), [seeded(seed) for seed in seeds])


@pytest.mark.parametrize("rows", [[4, 1], np.arange(6) % 3 == 1, slice(1, None, 3)])
def test_reset_deals_only_the_rows_named(rows):
    tables = shuffled(pubzoo.make_batch("bullshit", 6, seed=0), 9)
    before = tables.snapshot()
    tables.reset(rows)
    assert (tables.snapshot() != before).any(1).nonzero()[0].tolist() == [1, 4]
    assert np.array_equal(tables.observations, tables.observe(tables.seats))


@pytest.mark.parametrize("agents", [None, BOTS])
@pytest.mark.parametrize("steps_before", [0, 20])
def test_a_snapshot_goes_on_identically_at_any_table(agents, steps_before):
    options = {"agents": agents, "reward": "margin", "max_steps": 90}
    tables, other = (pubzoo.make_batch("bullshit", 5, seed, **options) for seed in (0, 1))
    saved = shuffled(tables, steps_before).snapshot()
    twin, expected = pickle.loads(pickle.dumps(tables)), play(tables, 100)
    tables.restore(saved)
    other.restore(saved[::-1], rows=[4, 3, 2, 1, 0])
    assert play(tables, 100) == play(other, 100) == play(twin, 100) == expected


def edited(saved):
    saved[2, 9] += 1
    return saved


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (edited, "row 2 was edited"),
        (np.zeros_like, "row 0 was edited"),
        (lambda saved: saved.astype(float), "float64"),
        (lambda saved: saved[:2], "2 rows, for 4 tables"),
        (lambda saved: pubzoo.make_batch("ride_the_bus", 4).snapshot(), "no snapshot of pyramid-v0"),
        (lambda saved: pubzoo.make_batch("pyramid", 4, players=3).snapshot(), "with these options"),
    ],
)
def test_restore_refuses_all_but_its_own_snapshots(spoil, message):
    tables = pubzoo.make_batch("pyramid", 4, seed=0)
    saved = tables.snapshot()
    before = shuffled(tables, 3).snapshot()
    with pytest.raises(pubzoo.BadInput, match=message):
        tables.restore(spoil(saved))
    assert np.array_equal(tables.snapshot(), before)


@pytest.mark.parametrize(
    "agents", [None, [None, "expert", None, "pretrained"], [None, "search:random", "random", None]]
)
def test_a_finished_table_waits_and_its_rewards_add_up(agents):
    tables = pubzoo.make_batch("red_or_black", 12, seed=0, auto_reset=False, agents=agents, reward="score")
    earned, ends = np.zeros((12, 4)), np.zeros(12)
    for _ in range(60):
        assert all(agents is None or agents[seat] is None for seat in tables.seats if seat != -1)
        rewards, terminated, _ = tables.step(tables.random_actions())
        earned, ends = earned + rewards, ends + terminated
        assert np.array_equal(tables.seats == -1, ends > 0)
    assert (ends == 1).all() and not tables.masks.any() and not tables.observations.any()
    assert np.array_equal(earned, tables.final_scores) and np.allclose(tables.final_wins.sum(1), 1)
    assert not pubzoo.load_policy("expert", tables).probabilities(tables.observations, tables.masks).any()
    tables.reset([3])
    assert (tables.seats != -1).nonzero()[0].tolist() == [3]


def test_a_finished_snapshot_is_dealt_again_where_tables_do_not_wait():
    ended = shuffled(pubzoo.make_batch("red_or_black", 2, seed=0, auto_reset=False), 60)
    tables = pubzoo.make_batch("red_or_black", 2, seed=1)
    tables.restore(ended.snapshot())
    assert tables.masks.any(1).all() and np.array_equal(tables.final_scores, ended.final_scores)


def test_seated_agents_move_on_from_a_position_at_which_it_is_their_turn():
    plain, seated = pubzoo.make_batch("bullshit", 20, seed=0), pubzoo.make_batch("bullshit", 20, agents=BOTS)
    assert plain.seats.any()
    seated.restore(plain.snapshot())
    assert not seated.seats.any() and np.array_equal(seated.observations, seated.observe(0))


def test_a_seed_fixes_the_seated_agents_too():
    fresh, used = (pubzoo.make_batch("bullshit", seeds=seeds, agents=BOTS) for seeds in ([3, 4], [5, 6]))
    shuffled(used, 9).reset(seeds=[3, 4])
    assert play(used, 50) == play(fresh, 50)


def test_seated_and_loaded_agents_are_as_strong_as_in_a_match():
    tables = pubzoo.make_batch("red_or_black", 4000, seed=0, auto_reset=False, agents=[None, *["random"] * 3])
    expert = pubzoo.load_policy("expert", tables)
    while (tables.seats != -1).any():
        tables.step(expert.probabilities(tables.observations, tables.masks).argmax(1))
    expected = pubzoo.compare("red_or_black", "expert", "random", 4000).win_rate
    assert expected > 0.35 and tables.final_wins[:, 0].mean() == pytest.approx(expected, abs=0.04)


class Counter(pubzoo.MemoryPolicy):
    def allocate(self, tables, players, rng):
        self.choices = np.zeros((tables, players), int)

    def probabilities_at(self, observations, masks, turns):
        self.choices[turns.tables, turns.seats] *= ~turns.starts
        self.choices[turns.tables, turns.seats] += 1
        Counter.shown = self.choices
        return masks


def test_a_loaded_memory_sees_each_choice_once_and_forgets_with_the_game():
    tables = pubzoo.make_batch("red_or_black", 3, seed=0)
    policy, expected, games = pubzoo.load_policy(Counter(), tables), np.zeros((3, 4), int), tables.games_begun.copy()
    for step in range(80):
        if step == 50:
            tables.restore(tables.snapshot([0]), [2])
        expected[tables.games_begun != games], games = 0, tables.games_begun.copy()
        expected[np.arange(3), tables.seats] += 1
        for _ in range(2):
            policy.probabilities(tables.observations, tables.masks)
        assert np.array_equal(Counter.shown[np.arange(3), tables.seats], expected[np.arange(3), tables.seats])
        shuffled(tables, 1)
    assert games.min() > 2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: pubzoo.make_batch("bullshit", 2, agents=["expert"] * 4), "None for yours"),
        (lambda: pubzoo.make_batch("bullshit", 2, agents=BOTS, players=5), "each of 5 seats"),
        (
            lambda: pubzoo.make_batch("bullshit", 2, agents=[None, None, "search:random"]).resample(0, 0),
            "search:random, which follows",
        ),
        (lambda: pubzoo.load_policy("search", pubzoo.make_batch("bullshit", 2)), "seat of its own"),
        (lambda: pubzoo.make_batch("bullshit", 2).reset([1, 1]), "table 1 more than once"),
        (lambda: pubzoo.make_batch("bullshit", 2).reset(seeds=[1]), "one seed a table: 2, not 1"),
        (lambda: pubzoo.make_batch("bullshit", 2).observe(4), "from 0 to 3, not 4"),
        (lambda: pubzoo.make_batch("bullshit", 2).observe([0, -1]), "table 1, which has not finished"),
    ],
)
def test_a_wrong_call_names_its_cause(call, message):
    with pytest.raises(pubzoo.BadInput, match=message):
        call()


def test_more_tables_than_memory_holds_are_refused(monkeypatch):
    monkeypatch.setattr("psutil.virtual_memory", lambda: types.SimpleNamespace(total=10**8))
    with pytest.raises(pubzoo.BadInput, match=r"100,000 tables need 0\.\d GB"):
        pubzoo.make_batch("bullshit", 100_000)


@pytest.mark.skipif("fork" not in multiprocessing.get_all_start_methods(), reason="needs fork")
def test_threads_go_on_in_a_forked_process():
    tables, context = pubzoo.make_batch("red_or_black", 1000, seed=0, threads=2), multiprocessing.get_context("fork")
    shuffled(tables, 3)
    receiver, sender = context.Pipe()
    child = context.Process(target=lambda: sender.send(shuffled(tables, 3).seats), daemon=True)
    child.start()
    assert receiver.poll(60) and np.array_equal(receiver.recv(), shuffled(tables, 3).seats)
    child.join()


def test_the_q_learning_example_learns():
    example = runpy.run_path(str(ROOT / "examples/q_learning.py"))
    trained, untrained = example["train"](rollouts=6), example["train"](rollouts=0)
    result = pubzoo.compare("four_pints", trained, "rulebook", 200, versus=untrained)
    assert result.margin_difference_ci[0] > 0
