"""Jobs on other processes. pytest has threads, so workers start afresh here; a script's are forks."""

import functools
import os
import pickle
import subprocess
import sys
import threading
import types

import psutil
import pytest

from pubzoo import BadInput
from pubzoo.agents.user_bot import find_class
from pubzoo.workers import pool, serialization
from pubzoo.workers.pool import WorkerLost, run_jobs
from tests.helpers import ROOT, python

NOTEBOOK = """
import os, sys, threading, time, multiprocessing
import numpy as np
from pubzoo import BadInput
from pubzoo.agents.user_bot import find_class
from pubzoo.workers.pool import count_workers, run_jobs

print("the script starts")
if sys.argv[1] == "threads":
    threading.Thread(target=time.sleep, args=[100], daemon=True).start()

class Odd(Exception):
    def __init__(self, one, two): super().__init__(f"{one} and {two}")

class Mine:
    def __call__(self):
        print("a job may print")
        return os.getpid(), np.random.random(), count_workers(None), self

def refuse():
    raise BadInput("refused") from Odd(1, 2)

np.random.seed(0)
done = dict(run_jobs([Mine(), refuse], 1))
pid, drawn, nested, mine = done[0]
assert (pid != os.getpid(), drawn != np.random.random(), nested, type(mine).__name__) == (True, True, 0, "Mine")
assert (type(done[1]), str(done[1]), str(done[1].__cause__)) == (BadInput, "refused", "Odd: 1 and 2")
assert "in refuse" in done[1].__notes__[0]

def wait():
    print(os.getpid(), file=sys.stderr, flush=True)
    time.sleep(100)

sys.stdout.flush()
list(run_jobs([wait], 1))
"""


def find_bot(name):
    return find_class(name, "bot", lambda kind: hasattr(kind, "act"), "with an act method")


@pytest.mark.parametrize("start", ["alone", "threads"])
def test_a_script_without_a_guard_sends_its_own_classes_and_leaves_no_worker_when_killed(tmp_path, start):
    (tmp_path / "script.py").write_text(NOTEBOOK)
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    command, environment = [sys.executable, tmp_path / "script.py", start], os.environ | {"PYTHONPATH": str(ROOT)}
    with subprocess.Popen(command, env=environment, **pipes) as script:
        said = []
        for line in script.stderr:
            said.append(line)
            if line.strip().isdecimal():
                break
        assert said[-1].strip().isdecimal(), "".join(said)
        forked = psutil.Process(int(said[-1])).cmdline() == psutil.Process(script.pid).cmdline()
        script.kill()
        out, _ = script.communicate(timeout=30)  # the worker holds these pipes for as long as it lives
    assert out.count("the script starts") == 1
    assert forked == (start == "alone" and sys.platform == "linux")


def die_once(flag):
    if not flag.exists():
        flag.touch()
        psutil.Process().kill()
    return "survived"


def test_a_death_is_retried_then_explained_and_what_cannot_be_sent_runs_here(tmp_path, monkeypatch):
    monkeypatch.setattr(pool, "RETRIES", 1)
    lock = threading.Lock()
    jobs = [functools.partial(die_once, tmp_path / "flag"), functools.partial(os._exit, 3), lambda: lock and "here"]
    done = dict(run_jobs(jobs, 1))
    assert (done[0], done[2]) == ("survived", "here")
    assert isinstance(done[1], WorkerLost) and "died 2 times (exit status 3)" in str(done[1])


def test_another_error_is_raised_with_its_cause_and_ends_the_workers():
    def fail():
        raise KeyError("lost") from OSError("why")

    before = psutil.Process().children()
    with pytest.raises(KeyError, match="lost") as caught:
        list(run_jobs([fail], 1))
    assert str(caught.value.__cause__) == "why"
    assert psutil.Process().children() == before


BOT = """
import strategy
class Bot:
    def act(self):
        from parts.late import LATE
        return strategy.NAME + LATE
"""


def test_each_bot_has_its_own_siblings_which_travel_with_it_and_may_be_edited(tmp_path):
    for name in "ab":
        (tmp_path / name / "parts").mkdir(parents=True)
        (tmp_path / name / "bot.py").write_text(BOT)
        (tmp_path / name / "strategy.py").write_text(f"NAME = {name!r}")
        (tmp_path / name / "parts/late.py").write_text(f"LATE = {name.upper()!r}")
    bots = [find_bot(f"{tmp_path / name}/bot.py:Bot") for name in "ab"]
    assert [bot().act() for bot in bots] == ["aA", "bB"]
    (tmp_path / "a/strategy.py").write_text("NAME = 'edited'")
    assert find_bot(f"{tmp_path}/a/bot.py:Bot")().act() == "editedA"

    (tmp_path / "sent").write_bytes(pickle.dumps((bots[0], serialization.dumps(bots[1]()))))
    for name in "ab":
        (tmp_path / name).rename(tmp_path / f"gone {name}")
    read = "import pickle, sys; a, b = pickle.load(open(sys.argv[1], 'rb')); print(a().act(), pickle.loads(b).act())"
    done = python("-c", read, tmp_path / "sent")
    assert done.stdout == "aA bB\n", done.stderr


def test_a_bot_may_be_named_like_a_library_and_unpickle_its_siblings_classes(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    (tmp_path / "saved_model.py").write_text("class Model: move = 2")
    (tmp_path / "numpy.py").write_text(
        "import numpy, pickle\nclass Bot:\n"
        "    def act(self): return numpy.add(1, pickle.loads(b'csaved_model\\nModel\\n.').move)"
    )
    assert find_bot(f"{tmp_path}/numpy.py:Bot")().act() == 3


def stand_in_for_ray(monkeypatch, **calls):
    """Ray's own exceptions, from calls that reach no cluster."""
    exceptions = pytest.importorskip("ray.exceptions")
    ray = types.SimpleNamespace(
        exceptions=exceptions,
        init=lambda *_, **__: None,
        remote=lambda **_: lambda _: types.SimpleNamespace(remote=id),
        wait=lambda waiting: (waiting[:1], waiting[1:]),
        shutdown=lambda: None,
    )
    for name, error in calls.items():

        def fail(*_, error=error, **__):
            raise error(exceptions)

        setattr(ray, name, fail)
    monkeypatch.setitem(sys.modules, "ray", ray)


@pytest.mark.parametrize(
    ("error", "message"),
    [
        (lambda errors: errors.OutOfMemoryError("low\non memory"), "OutOfMemoryError: low on memory"),
        (lambda errors: errors.LocalRayletDiedError(), "LocalRayletDiedError"),
        (
            lambda errors: errors.RayTaskError("f", "", ModuleNotFoundError("pubzoo"), "w", 1, "127.0.0.1"),
            "is this version there",
        ),
    ],
)
def test_a_failure_on_ray_is_that_jobs_result(monkeypatch, error, message):
    stand_in_for_ray(monkeypatch, get=error)
    ((_, result),) = run_jobs([int], 0, "auto")
    assert isinstance(result, BadInput) and message in str(result)


@pytest.mark.parametrize(
    ("calls", "message"),
    [
        ({"init": lambda _: RuntimeError("Version mismatch:\n  Ray: 1")}, "cannot join .* Version mismatch: Ray: 1"),
        ({"wait": lambda errors: errors.RaySystemError("gone")}, "lost the Ray cluster"),
    ],
)
def test_a_ray_cluster_that_cannot_be_used_gets_one_line(monkeypatch, calls, message):
    stand_in_for_ray(monkeypatch, **calls)
    with pytest.raises(BadInput, match=message):
        list(run_jobs([int], 0, "auto"))
