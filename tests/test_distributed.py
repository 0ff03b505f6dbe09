"""One run on several workers: in one process's care, and on two hosts under torchrun."""

import errno
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import psutil
import pytest
import torch

import pubzoo
from pubzoo.train import job
from pubzoo.train.config import resolve
from pubzoo.train.distributed import group
from pubzoo.train.distributed.resources import find_device, free_memory, worker_count
from pubzoo.train.runs.run_files import read_progress
from tests.helpers import ROOT, needs_signals, python
from tests.training import SMALL, weights

FLAGS = ["--env", "red_or_black", *(f"--hyper={name}={json.dumps(value)}" for name, value in SMALL.items())]

NOTEBOOK = f"""
import sys, torch, pubzoo

class Net(torch.nn.Linear):
    def __init__(self, features, actions): super().__init__(features, actions + 1)
    def forward(self, observations):
        output = super().forward(observations)
        return output[:, :-1], output[:, -1]

class InStep(pubzoo.SelfPlayPPO):
    def train(self):
        super().train()
        own = self.policy.weight.detach()
        assert self.group.size == 2 and torch.equal(self.group.all_reduce(own.clone()), 2 * own)
        first_games = torch.from_numpy(self.tables.room.states[0].copy())
        assert not torch.equal(self.group.all_reduce(first_games.clone()), 2 * first_games)

def meddle(local, _):  # as a callback, it runs in the first worker alone
    model = local["self"]
    model.learning_rate, model.batch_size = 0.001 * model.updates, 32 + 16 * model.updates
    model.policy.weight.data *= 0.999
    return True

for out in "ab":
    settings = dict(network=Net, algorithm=InStep, callback=meddle, workers=2, steps=3000, **{SMALL})
    pubzoo.learn("red_or_black", out=out, quiet=True, **settings)
"""


def test_workers_share_gradients_from_a_notebook_and_repeat_to_the_byte(tmp_path):
    done = python("-c", NOTEBOOK, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert weights(tmp_path / "a") == weights(tmp_path / "b")
    summary = json.loads((tmp_path / "a/summary.json").read_text())
    assert (summary["workers"], summary["communication_seconds"] > 0) == (2, True)
    assert 3000 <= summary["decisions"] < 4000 and summary["learner_choices"] > 0.6 * 32 * 8 * len(
        read_progress(tmp_path / "a")
    )


def test_by_default_there_is_a_worker_a_core_up_to_the_cap(monkeypatch):
    for cores, tables, workers in ((1, 1024, 1), (3, 1024, 3), (64, 4096, 4), (64, 32, 1)):
        monkeypatch.setattr("pubzoo.train.distributed.resources.count_workers", lambda _, cores=cores: cores)
        assert worker_count(resolve({"env": "kings", "tables": tables})) == workers


def test_each_accelerator_gets_one_worker_and_a_cpu_run_asks_for_none(monkeypatch):
    monkeypatch.setattr("pubzoo.train.distributed.resources.count_workers", lambda _: 8)
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda check_available: torch.device("cuda"))
    for count, device, workers in ((1, "auto", 1), (3, "auto", 3), (3, "cuda", 3), (3, "cuda:1", 1), (3, "cpu", 4)):
        monkeypatch.setattr(torch.accelerator, "device_count", lambda count=count: count)
        assert worker_count(resolve({"env": "kings", "device": device})) == workers
    assert [find_device("cuda", rank).index for rank in range(3)] == [0, 1, 2]
    for name, value in {"RANK": "4", "LOCAL_RANK": "2", "WORLD_SIZE": "6", "MASTER_ADDR": "first"}.items():
        monkeypatch.setenv(name, value)
    assert find_device("cuda", 4).index == 2
    monkeypatch.setattr(torch.accelerator, "current_accelerator", None)
    assert find_device("cpu").type == "cpu"


@pytest.mark.skipif(sys.platform != "linux", reason="cgroups are Linux's")
@pytest.mark.parametrize(
    ("groups", "limit"),
    [
        ("0::/", "/sys/fs/cgroup/memory.max"),
        ("0::/slurm/job_7/step_0", "/sys/fs/cgroup/slurm/job_7/memory.max"),
        ("4:memory:/job\n1:cpu,cpuacct:/", "/sys/fs/cgroup/memory/job/memory.limit_in_bytes"),
    ],
)
def test_free_memory_is_within_the_jobs_own_limit(groups, limit, monkeypatch):
    files = {"/proc/self/cgroup": groups, limit: "1500000000\n"}
    monkeypatch.setattr(Path, "read_text", lambda path: files.get(str(path), "max\n"))
    assert free_memory() < 1.5e9


def test_workers_that_nobody_asked_for_are_done_without_where_they_cannot_start(monkeypatch):
    def refuse(*_):
        raise OSError(errno.EINVAL, "Invalid argument")

    monkeypatch.setattr("pubzoo.train.distributed.resources.count_workers", lambda _: 2)
    monkeypatch.setattr(os, "sched_setscheduler", refuse, raising=False)
    with group._polite_threads():
        monkeypatch.setattr(group, "Worker", refuse)
    assert pubzoo.SelfPlayPPO("MlpPolicy", "red_or_black", **SMALL | {"tables": 512}).learn(1).workers == 1


def wait_for_updates(folder, *runs):
    deadline = time.monotonic() + 200
    while not ((folder / "progress.csv").exists() and (folder / "progress.csv").read_text().count("\n") > 3):
        assert all(run.poll() is None for run in runs) and time.monotonic() < deadline
        time.sleep(0.1)


@needs_signals
def test_a_dead_worker_stops_the_run_and_it_resumes_with_another_count(tmp_path):
    command = [sys.executable, "train/ppo.py", *FLAGS, "--workers", "3", "--seconds", "600", "--out", tmp_path]
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as run:
        wait_for_updates(tmp_path, run)
        workers = psutil.Process(run.pid).children()
        workers[0].kill()
        errors = [line for line in run.communicate(timeout=30)[1].splitlines() if "compiling" not in line]
    assert (run.returncode, len(workers), len(errors)) == (1, 2, 1), errors
    assert "died (Killed)" in errors[0] and "--resume" in errors[0]
    assert not any(worker.is_running() for worker in workers)
    reached = read_progress(tmp_path)[-1]["time/decisions"]
    job.resume(tmp_path, {"workers": 1, "steps": int(reached) + 1000}, quiet=True)
    assert read_progress(tmp_path)[-1]["time/decisions"] < reached + 2000


def test_an_error_in_another_worker_keeps_its_cause():
    main = os.getpid()

    class FailsElsewhere(pubzoo.Policy):
        def probabilities(self, observations, masks):
            return masks * (1 if os.getpid() == main else torch.nan)

    model = pubzoo.SelfPlayPPO("MlpPolicy", "red_or_black", opponents=FailsElsewhere(), workers=2, **SMALL)
    with pytest.raises(pubzoo.BotFailure, match=r"FailsElsewhere failed: .*NaN"):
        model.learn(1000)


def test_an_opponent_that_cannot_travel_keeps_the_run_in_one_process():
    class Locked(pubzoo.Policy):
        lock = threading.Lock()

        def probabilities(self, observations, masks):
            return masks

    settings = SMALL | {"opponents": Locked(), "tables": 1024}
    assert pubzoo.SelfPlayPPO("MlpPolicy", "red_or_black", **settings).learn(1).workers == 1
    with pytest.raises(pubzoo.BadInput, match="set workers=1"):
        pubzoo.SelfPlayPPO("MlpPolicy", "red_or_black", workers=2, **settings).learn(1)


@pytest.fixture
def hosts():
    """Two network namespaces of the test's own, joined by a link."""
    names = [f"pubzoo{os.getpid()}{side}" for side in "ab"]

    def ip(*words):
        return subprocess.run(["ip", *words], capture_output=True).returncode == 0

    if not shutil.which("ip") or not all(ip("netns", "add", name) for name in names):
        pytest.skip("it needs `ip`, and the right to make network namespaces")
    try:
        assert ip("-n", names[0], "link", "add", "link0", "type", "veth", "peer", "link0", "netns", names[1])
        for number, name in enumerate(names, 1):
            assert ip("-n", name, "addr", "add", f"10.213.0.{number}/24", "dev", "link0")
            assert ip("-n", name, "link", "set", "link0", "up") and ip("-n", name, "link", "set", "lo", "up")
        yield names
    finally:
        for name in names:
            for pid in subprocess.run(["ip", "netns", "pids", name], capture_output=True).stdout.split():
                os.kill(int(pid), signal.SIGKILL)
            ip("netns", "delete", name)


def torchrun(hosts, folder, *flags):
    """Each host has a working folder of its own, as if they shared no disk."""
    runs = []
    for rank, host in enumerate(hosts):
        (folder / host).mkdir(exist_ok=True)
        launcher = f"-m torch.distributed.run --nnodes 2 --node-rank {rank} --master-addr 10.213.0.1".split()
        command = ["ip", "netns", "exec", host, sys.executable, *launcher, ROOT / "train/ppo.py", *flags]
        environment = os.environ | {"GLOO_SOCKET_IFNAME": "link0"}
        log = (folder / f"{host}.log").open("w")
        runs.append(subprocess.Popen(command, cwd=folder / host, env=environment, stdout=log, stderr=log))
        log.close()
    return runs


@pytest.mark.slow
def test_two_hosts_under_torchrun_stop_when_the_link_is_cut_and_then_resume(hosts, tmp_path):
    run = tmp_path / hosts[0] / "run"
    runs = torchrun(hosts, tmp_path, *FLAGS, "--seconds", "600", "--hyper", "checkpoint_seconds=0", "--out", "run")
    wait_for_updates(run, *runs)
    subprocess.run(["ip", "-n", hosts[1], "link", "set", "link0", "down"], check=True)
    assert runs[0].wait(60) != 0
    assert all("cannot be reached" in (tmp_path / f"{host}.log").read_text() for host in hosts[:1])
    subprocess.run(["ip", "-n", hosts[1], "link", "set", "link0", "up"], check=True)
    assert runs[1].wait(60) != 0
    steps = int(read_progress(run)[-1]["time/decisions"]) + 2000
    assert [run.wait(200) for run in torchrun(hosts, tmp_path, "--resume", "run", "--steps", str(steps))] == [0, 0]
    summary = json.loads((run / "summary.json").read_text())
    assert (summary["workers"], summary["decisions"] >= steps, list((tmp_path / hosts[1]).iterdir())) == (2, True, [])
