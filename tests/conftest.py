"""The tests run with bounds checks on, from a cache in which each game was compiled by a process of its own."""

import gc
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from uuid import uuid4

import pytest

ROOT = Path(__file__).parents[1]
os.environ.setdefault("NUMBA_BOUNDSCHECK", "1")
os.environ.setdefault("PUBZOO_CACHE_DIR", str(ROOT / ".pytest_cache" / "compiled"))
os.environ.setdefault("PUBZOO_ANALYSIS_ROUNDS", "1")  # for what is not shipped
os.environ.setdefault("OMP_NUM_THREADS", "1")
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
gc.set_threshold(50_000)  # importing and compiling make many objects and little garbage

COMPILE = """
import gc; gc.disable()
import sys, pubzoo
from pubzoo.agents.loader import baseline, baselines
from tests.soak import soak
env = pubzoo.make(sys.argv[1])
env.reset(seed=0)
env.resample("player_0", 0)
soak(env.variant, 2, 2, 0)
for name in baselines(env.variant.game):
    baseline(name, env.variant).address
"""


@pytest.fixture(autouse=True)
def replies(monkeypatch, tmp_path_factory):
    """Each test has a folder of its own for text agents' replies."""
    folder = tmp_path_factory.getbasetemp() / uuid4().hex
    monkeypatch.setattr("pubzoo.agents.text.transcript.FOLDER", folder)
    return folder


def pytest_collection_finish():
    """Torch, Numba and the rest leave a million objects, which each full collection would otherwise walk again."""
    gc.freeze()


def pytest_sessionstart(session):
    if hasattr(session.config, "workerinput") or not session.config.getoption("numprocesses"):
        return  # with -n0, a few tests compile only what they use
    import pubzoo

    def compile_alone(name):
        done = subprocess.run([sys.executable, "-c", COMPILE, name], cwd=ROOT, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr

    with ThreadPoolExecutor(2) as pool:
        list(pool.map(compile_alone, reversed(pubzoo.games())))
