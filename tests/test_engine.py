"""The batch, the generator, the compile cache and the package's imports."""

import copy
import os
import shutil
import sys
import types
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import stats

import pubzoo
from pubzoo.envs.core import rng
from pubzoo.envs.core.cards import RANK_COUNTS, RANKS
from pubzoo.envs.core.compiled import entry, kernel
from pubzoo.envs.core.fingerprint import fingerprint
from pubzoo.envs.core.pointers import scratch
from tests.helpers import ROOT, python
from tests.soak import main as soak_everything


def test_the_generator_is_xoshiro128_star_star():
    words = np.array([1, 2, 3, 4])
    assert [rng.next_word(words) for _ in range(4)] == [11520, 0, 5927040, 70819200]


@entry
def write_then_read(index):
    counts = scratch(RANK_COUNTS)
    for rank in range(RANKS):
        counts.by_rank[rank] = rank
    return counts.by_rank[index]


def test_writes_to_scratch_space_are_not_optimised_away():
    assert write_then_read(5) == 5


def test_deals_and_first_seats_are_uniform():
    states = (batch := pubzoo.make_batch("screw_the_dealer", tables=20_000, seed=0)).variant.named(batch.states)
    assert stats.chisquare(np.bincount(states.card * 4 + states.table.first)).pvalue > 0.001


def test_threads_and_copies_give_identical_results_and_seeds_do_not():
    batches = [pubzoo.make_batch("ride_the_bus", 601, seed, threads=n) for seed, n in ((4, 1), (4, 3), (5, 1))]
    one, _, other = batches
    for step in range(200):
        batches[1] = copy.deepcopy(batches[1]) if step == 100 else batches[1]
        assert (one.states != other.states).any(1).all()
        results = [batch.step(batch.random_actions()) for batch in batches]
        assert all(map(np.array_equal, *results[:2]))
        assert np.array_equal(one.observations, batches[1].observations)
    assert one.games_begun.min() > 1


@pytest.mark.parametrize("bounds_checks", [0, 1])
def test_no_odd_array_crashes_a_table_or_a_batch(bounds_checks):
    done = python("-m", "tests.odd_arrays", 1500, "blind_mans_bluff", NUMBA_BOUNDSCHECK=bounds_checks, timeout=300)
    assert done.returncode == 0, done.stderr
    assert 500 < int(done.stdout) < 1200  # refused


def test_a_short_soak(capsys):
    soak_everything(500_000, tables=32, steps=300)
    assert "no invariant failed" in capsys.readouterr().out


def test_importing_loads_no_heavy_library_and_envs_is_the_same_package():
    code = """
import sys, pubzoo, envs, envs.bullshit, envs.core.errors
assert envs is pubzoo.envs and envs.bullshit is sys.modules["pubzoo.envs.bullshit"]
assert pubzoo.envs.kings.env().metadata["name"] == "kings_v0"
assert envs.core.errors.IllegalMove is pubzoo.IllegalMove
pubzoo.load_agent("pretrained", envs.make("bullshit"), "player_0")
print(sorted({"torch", "PIL", "matplotlib", "ray"} & set(sys.modules)))
"""
    done = python("-c", code)
    assert done.stdout == "[]\n", done.stderr


def test_a_script_without_an_install_says_how_to_install():
    done = python("-S", "train/ppo.py", "--env", "four_pints")
    assert (done.returncode, done.stderr.count("\n")) == (1, 1)
    assert "pip install" in done.stderr


@pytest.fixture
def project(tmp_path):
    """Compiled code that leans on a helper in another file."""
    (tmp_path / "helper.py").write_text(
        "from pubzoo.envs.core.compiled import kernel\n@kernel\ndef value(): return 1\n"
    )
    (tmp_path / "main.py").write_text(
        "from helper import value\nfrom pubzoo.envs.core.compiled import entry\n"
        "@entry\ndef answer(): return value()\nprint(answer())\n"
    )

    def run(cache=tmp_path / "cache"):
        done = python("-B", "main.py", cwd=tmp_path, PUBZOO_CACHE_DIR=cache)
        assert done.returncode == 0, done.stderr
        return int(done.stdout), "compiling" in done.stderr

    return run


def test_the_cache_notices_an_edited_helper_and_survives_damage(project, tmp_path):
    assert [project(), project()] == [(1, True), (1, False)]
    (tmp_path / "helper.py").write_text((tmp_path / "helper.py").read_text().replace("return 1", "return 2"))
    assert project() == (2, True)
    for file in (tmp_path / "cache").iterdir():
        file.write_bytes(file.read_bytes()[:100])
    assert [project(), project()] == [(2, True), (2, False)]


@pytest.mark.parametrize(
    "importing",
    [
        "try:\n    from helper import value\nexcept ImportError:\n    pass",
        "def find():\n    import helper\n    return helper.value\nvalue = find()",
        "value = __import__('helper').value",
    ],
)
def test_the_fingerprint_notices_a_helper_however_it_was_imported(importing, monkeypatch):
    digests = set()
    for number in (1, 2, 1):
        helper, main = types.ModuleType("helper"), {"kernel": kernel, "__name__": "main"}
        monkeypatch.setitem(sys.modules, "helper", helper)
        helper.kernel = kernel
        exec(f"NUMBER = {number}\n@kernel\ndef value(): return NUMBER", vars(helper))
        exec(f"{importing}\n@kernel\ndef answer(): return value()", main)
        digests.add(fingerprint(main["answer"]))
    assert len(digests) == 2
    helper.NUMBER = 3  # Numba may already hold value() with the old number
    assert fingerprint(main["answer"]) is None


def test_a_reload_runs_the_new_code_and_leaves_the_cache_true(project, tmp_path):
    code = """
import importlib, pathlib, helper, main
file = pathlib.Path("helper.py")
source = file.read_text()
file.write_text(source.replace("return 1", "return 777"))
importlib.reload(helper), importlib.reload(main)
file.write_text(source)
"""
    done = python("-B", "-c", code, cwd=tmp_path, PUBZOO_CACHE_DIR=tmp_path / "cache")
    assert done.stdout.split() == ["1", "777"], done.stderr
    again = python("-B", "-c", "import main", cwd=tmp_path, PUBZOO_CACHE_DIR=tmp_path / "cache")
    assert (again.stdout, again.stderr) == ("1\n", "")


def test_functions_made_by_one_factory_do_not_share_cached_code():
    def returning(number):
        return entry(lambda: number)

    assert [returning(1)(), returning(2)()] == [1, 2]


def test_with_nowhere_to_write_it_compiles_and_leaves_the_install_alone(project, tmp_path):
    assert project(tmp_path / "main.py" / "not a folder") == (1, True)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["helper.py", "main.py"]


def test_several_processes_may_start_cold_at_once(project):
    with ThreadPoolExecutor(4) as pool:
        assert [value for value, _ in pool.map(lambda _: project(), range(4))] == [1] * 4
    assert project() == (1, False)


def test_an_edit_to_a_shared_part_changes_the_digest_of_the_games_that_use_it(tmp_path):
    for folder in ("pubzoo", "envs", "configs"):
        shutil.copytree(ROOT / folder, tmp_path / folder, ignore=shutil.ignore_patterns("__pycache__"))
    code = """
from pubzoo.envs import bullshit, pyramid
from pubzoo.envs.core.fingerprint import fingerprint
print(fingerprint(pyramid.GAME.rules.step), fingerprint(bullshit.GAME.rules.step))
"""
    before = python("-c", code, cwd=tmp_path).stdout.split()
    with (tmp_path / "envs/parts/bus.py").open("a") as file:
        file.write("BUS_CARDS = 11\n")
    after = python("-c", code, cwd=tmp_path).stdout.split()
    assert [old == new for old, new in zip(before, after, strict=True)] == [False, True]


@pytest.mark.parametrize("name", pubzoo.games())
def test_every_kernel_of_a_game_can_be_cached(name):
    game = pubzoo.make(name).variant.game
    assert all(map(fingerprint, [game.rules.reset, game.rules.step, game.rules.resample, game.observe]))


def test_a_kernel_can_print_whether_it_is_compiled_or_loaded(project, tmp_path):
    (tmp_path / "helper.py").write_text(
        "from pubzoo.envs.core.compiled import kernel\n@kernel\ndef value():\n    print('here', 2)\n    return 1\n"
    )
    for _ in range(2):
        assert python("-B", "main.py", cwd=tmp_path, PUBZOO_CACHE_DIR=tmp_path / "cache").stdout == "here 2\n1\n"


@pytest.mark.skipif(sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2, reason="it forks, to a second core")
def test_a_fork_compiles_ahead_only_when_something_is_compiled_and_its_failure_is_harmless(tmp_path):
    (tmp_path / "main.py").write_text("""
from pubzoo.envs.core.cache import compiling_ahead
from pubzoo.envs.core.compiled import entry
@entry
def first(): return 1
@entry
def second(): return 2
def job():
    print("ahead", second(), flush=True)
    raise SystemExit
with compiling_ahead(job):
    first()
print(second(), sum(second.stats.cache_hits.values()))
""")
    runs = [python("-B", "main.py", cwd=tmp_path, PUBZOO_CACHE_DIR=tmp_path / "cache") for _ in range(2)]
    assert [run.stdout for run in runs] == ["ahead 2\n2 1\n", "2 1\n"]
    assert [run.stderr.count("\n") for run in runs] == [1, 0]


def test_the_calls_that_are_compiled_ahead_are_those_of_a_first_move():
    script = """
import pubzoo
from pubzoo.envs.episodes import position
position.compile_first_calls()
env = pubzoo.make("red_or_black")
env.reset()
env.step(min(env.legal_moves().values()))
print([len(call.signatures) for call in (position._deal, position._refresh, position._play)])
"""
    assert python("-c", script).stdout == "[1, 1, 1]\n"
