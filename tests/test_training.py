"""Repeatable runs, and run folders that survive kills and a full disk."""

import errno
import json
import os
import random
import signal
import subprocess
import sys
import threading
import time

import numpy as np
import pytest
import torch
from numba.core import event
from stable_baselines3.common.callbacks import ConvertCallback

import pubzoo
from pubzoo.agents.loader import find_player
from pubzoo.agents.networks.arrays_file import load_arrays
from pubzoo.agents.networks.modules import Mlp, torch_threads
from pubzoo.agents.networks.optimizers import new_optimizer
from pubzoo.agents.networks.policy_file import read_policy
from pubzoo.agents.panel import panel
from pubzoo.agents.provenance import lasting_name
from pubzoo.arena.room import Room
from pubzoo.envs.core.files import CONFIGS
from pubzoo.envs.variant import Variant
from pubzoo.train import job
from pubzoo.train.config import resolve
from pubzoo.train.distributed.resources import stopwatch
from pubzoo.train.experiments.exploit import exploit_by_training
from pubzoo.train.parts.tables import TrainingTables
from pubzoo.train.ppo import SelfPlayPPO
from pubzoo.train.report import write_report
from pubzoo.train.runs import run_folder
from pubzoo.train.runs.checkpoint import CHECKPOINT_FORMAT, save_model
from pubzoo.train.runs.run_files import read_progress
from tests.helpers import ROOT, needs_signals, python
from tests.training import SMALL, train, weights


def decisions(folder):
    return load_arrays(folder / "checkpoint.safetensors", CHECKPOINT_FORMAT)[0]["decisions"]


def test_the_trainer_solves_a_game_that_pays_on_the_other_seats_turn():
    code = f"""
import pathlib, sys, tempfile, pubzoo, examples.relay
from pubzoo.train import config, job
flags = {SMALL} | dict(env="relay", steps=40_000, learning_rate=0.01, options=dict(players=2, reward="score"))
with tempfile.TemporaryDirectory() as folder:
    job.train(config.resolve(flags), pathlib.Path(folder), quiet=True)
    print(pubzoo.compare("relay", folder, "random", 4000, players=2, reward="score").reward)
"""
    done = python("-c", code)
    assert float(done.stdout or 0) > 0.46, done.stderr  # first half the time, and then +1 at best; -1/3 at random


@pytest.mark.parametrize("name", pubzoo.games())
def test_every_recipe_runs(name, tmp_path):
    assert (CONFIGS / f"{name}.toml").exists()
    folder = train(tmp_path, name, options={"max_steps": 300}, league_share=0.2, snapshot_every=2, imitation=0.1)
    summary = json.loads((folder / "summary.json").read_text())
    assert summary["decisions"] >= 3000
    assert summary["train_seconds"] > 0
    assert {"config.toml", "versions.json", "progress.csv", "tensorboard"} <= {path.name for path in folder.iterdir()}
    assert "data:image/png" in write_report([folder], folder).read_text()


@pytest.mark.parametrize("name", pubzoo.games())
def test_a_recipe_is_in_steps_and_never_asks_a_member_of_the_panel(name, monkeypatch):
    """Every agent that training or the choice of a form seats is noted, whatever the settings call it."""
    model, seated, open_tables = SelfPlayPPO("MlpPolicy", name, tables=8, rollout=2, max_steps=20), set(), Room.__init__
    assert model.config.seconds is None and not any(model.config.imitation)

    def note(room, variant, players, *rest, **more):
        seated.update(lasting_name(player, variant).partition(" ")[0] for player in players)
        open_tables(room, variant, players, *rest, **more)

    monkeypatch.setattr(Room, "__init__", note)
    monkeypatch.setattr("pubzoo.train.runs.stored_policy.FEWEST_GAMES", 64)
    model.learn(1).as_policy()
    assert {"crowd"} <= seated <= {"crowd", "policy"} and "crowd" not in panel(model.variant).members


def test_the_same_seed_and_steps_give_the_same_policy(tmp_path):
    first, again, other = (weights(train(tmp_path / str(n), seed=seed)) for n, seed in enumerate((1, 1, 2)))
    assert first == again != other


def test_a_run_is_never_overwritten_or_shared(tmp_path, monkeypatch):
    before = weights(train(tmp_path / "run"))
    with pytest.raises(ValueError, match="already in use"):
        train(tmp_path / "run", seed=5)
    with run_folder.held(tmp_path / "run"), pytest.raises(ValueError, match="still going"):
        job.resume(tmp_path / "run")
    assert weights(tmp_path / "run") == before
    monkeypatch.chdir(tmp_path)
    assert len({run_folder.new_folder("kings") for _ in range(3)}) == 3


def test_resume_goes_on_and_keeps_the_log(tmp_path):
    train(tmp_path, league_share=0.3, snapshot_every=1)
    log = read_progress(tmp_path)
    job.resume(tmp_path, {"steps": 6000}, quiet=True)
    assert read_progress(tmp_path)[: len(log)] == log
    assert 6000 <= decisions(tmp_path) < 7500
    (tmp_path / "checkpoint.safetensors").write_bytes((tmp_path / "checkpoint.safetensors").read_bytes()[:-4])
    with pytest.raises(ValueError, match="cut off"):
        job.resume(tmp_path)


@pytest.mark.parametrize(("optimizer", "other"), [("adam", "soap"), ("soap", "adam")])
def test_a_checkpoint_brings_the_whole_optimizer_back(optimizer, other, tmp_path):
    run = train(tmp_path / "run", optimizer=optimizer)
    save_model(tmp_path, model := SelfPlayPPO.load(run), "")
    assert (tmp_path / "checkpoint.safetensors").read_bytes() == (run / "checkpoint.safetensors").read_bytes()
    assert all(tensor.any() for state in model.optimizer.state.values() for tensor in state.values())
    with pytest.raises(ValueError, match="cannot change optimizer"):
        SelfPlayPPO.load(run, optimizer=other)


def test_soap_fits_correlated_features_sooner_than_adam():
    generator = torch.Generator().manual_seed(0)
    features = torch.randn(256, 1, generator=generator) + 0.03 * torch.randn(256, 8, generator=generator)
    wanted = features @ torch.randn(8, 1, generator=generator)

    def loss_after_training(name):
        torch.manual_seed(0)
        net = Mlp(8, 0, [])
        optimizer = new_optimizer(name, list(net.parameters()))
        for step in range(300):
            optimizer.param_groups[0]["lr"] = 0.03 * (1 - step / 300)
            optimizer.zero_grad()
            (loss := (net(features)[1] - wanted[:, 0]).square().mean()).backward()
            optimizer.step()
        return loss.item()

    assert loss_after_training("soap") < loss_after_training("adam") / 10


def test_a_full_disk_leaves_the_last_checkpoint(tmp_path, monkeypatch):
    train(tmp_path)
    before, writes = decisions(tmp_path), iter(range(10**6))

    def fsync(_):
        if next(writes) > 6:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fsync)
        with pytest.raises(OSError, match="No space left"):
            job.resume(tmp_path, {"steps": 10**9, "checkpoint_seconds": 0}, quiet=True)
    assert decisions(tmp_path) > before
    assert not list(tmp_path.glob(".*.partial"))
    job.resume(tmp_path, {"steps": 9000}, quiet=True)


@needs_signals
@pytest.mark.slow
def test_killed_at_random_moments_it_always_resumes(tmp_path):
    train(tmp_path, checkpoint_seconds=0)
    rng, command = (
        random.Random(0),
        [sys.executable, "train/ppo.py", "--resume", tmp_path, "--steps", "1000000000"],
    )
    for sent in (signal.SIGKILL, signal.SIGKILL, signal.SIGKILL, signal.SIGINT):
        before = decisions(tmp_path)
        with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as run:
            while decisions(tmp_path) == before and run.poll() is None:
                time.sleep(0.05)
            time.sleep(rng.random() / 3)
            run.send_signal(sent)
            errors = run.stderr.read()
        assert decisions(tmp_path) > before, errors
        find_player(tmp_path, Variant("red_or_black", {}))
    assert (run.returncode, "--resume" in errors, "Traceback" in errors) == (130, True, False)
    logged = [row["time/decisions"] for row in read_progress(tmp_path)]
    assert logged == sorted(set(logged))


def test_a_best_response_finds_a_users_bot_out():
    class Folds:
        def __init__(self, seat):
            self.seat = seat

        def act(self, observation):
            return self.seat.legal_moves().get("fold", 2)

    variant = Variant("blind_mans_bluff", {"players": 2})
    flags = SMALL | {"steps": 15_000, "learning_rate": 0.01}
    assert 5.5 < exploit_by_training(variant, find_player(Folds, variant), flags, 2000, quiet=True)["gain"] <= 6


def test_names_stay_text_in_the_report_and_seeds_are_shown_together(tmp_path):
    cards = Variant("four_pints", {}).option_values()["cards"]
    cards["beers"][0]["name"] = "<script>x</script>"
    runs = [train(tmp_path / f"<i>{seed}", "four_pints", seed=seed, options={"cards": cards}) for seed in (0, 1)]
    page = write_report(runs, tmp_path).read_text()
    assert ("<script>" in page, "<i>" in page, "&lt;script&gt;" in page, "over 2 seeds" in page) == (
        False,
        False,
        True,
        True,
    )
    assert all(words in page for words in ("learned: stopping", "<h3>The policy</h3>", "<h3>expert</h3>", "<li>"))


def test_a_stored_config_cannot_run_a_bots_file(tmp_path):
    train(tmp_path / "run", opponents=["casual"])
    (tmp_path / "bot.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    config = tmp_path / "run/config.toml"
    config.write_text(config.read_text().replace('"casual"', f'"{tmp_path}/bot.py:Bot"'))
    for attempt in (lambda: job.resume(tmp_path / "run"), lambda: resolve({}, config)):
        with pytest.raises(ValueError, match="to allow that, add --opponents"):
            attempt()
    assert not (tmp_path / "ran").exists()


def test_a_stored_config_cannot_run_a_networks_or_a_games_file(tmp_path):
    config = train(tmp_path / "run", critic="observation") / "config.toml"
    (tmp_path / "code.py").write_text(f"open({str(tmp_path / 'ran')!r}, 'w')")
    sound = config.read_text()
    for ours, theirs in (('"mlp"', f'"{tmp_path}/code.py:Net"'), ('"red_or_black-v0"', f'"{tmp_path}/code.py"')):
        config.write_text(sound.replace(ours, theirs))
        for attempt in (job.resume, SelfPlayPPO.load, lambda run: resolve({}, config)):
            with pytest.raises(ValueError, match="to allow that"):
                attempt(tmp_path / "run")
    config.write_text(sound.replace('"mlp"', f'"{tmp_path}/code.py:Net"'))
    with pytest.raises(ValueError, match="not of mlp"):
        job.resume(tmp_path / "run", {"network": "mlp"})
    assert not (tmp_path / "ran").exists()


def test_an_edited_copy_of_the_script_trains_by_its_own_code(tmp_path):
    edited = (ROOT / "train/ppo.py").read_text().replace('"entropy": entropy,', '"mine": entropy,')
    (tmp_path / "mine.py").write_text(edited)
    flags = [f"--hyper={name}={json.dumps(value)}" for name, value in SMALL.items()]
    done = python("mine.py", "--env", "blind_mans_bluff", "--steps", "500", "--out", "run", *flags, cwd=tmp_path)
    assert done.returncode == 0, done.stderr
    assert "train/mine" in read_progress(tmp_path / "run")[-1]
    with pytest.raises(ValueError, match="--algorithm"):
        job.resume(tmp_path / "run")


def test_a_larger_budget_winds_the_learning_rate_back_and_the_other_schedules_if_asked(tmp_path):
    def first_values(steps, **how):
        seen = []
        note = ConvertCallback(lambda own, _: seen.append([own["self"].scheduled(n) for n in names]) or True)
        job.resume(tmp_path, {"steps": steps} | how.pop("flags", {}), quiet=True, callbacks=[note], **how)
        return seen[0]

    names = ("learning_rate", "entropy")
    train(tmp_path, learning_rate=[1, 0], entropy=[1, 0], max_grad_norm=1e-9, optimizer="adam")
    assert first_values(6000) == pytest.approx([0.5, 0], abs=0.15)
    assert first_values(12_000, rewind=True) == pytest.approx([0.5, 0.5], abs=0.15)
    assert first_values(13_000, flags={"learning_rate": [0.01, 0]})[0] == 0.01


def test_a_runs_config_makes_the_same_policy_on_other_cores_and_under_another_recipe(tmp_path, monkeypatch):
    first = train(tmp_path / "first", "kings", steps=1000, value_lambda=None, options={"max_steps": 50})
    monkeypatch.setattr("pubzoo.train.distributed.resources.count_workers", lambda _: 8)
    monkeypatch.setattr("pubzoo.train.distributed.resources.FEWEST_TABLES_A_WORKER", 1)
    again = job.train(resolve({}, first / "config.toml"), tmp_path / "again", quiet=True)
    assert weights(first) == weights(again)


def test_a_run_folder_says_only_what_is_true_of_its_policy(tmp_path):
    config = (train(tmp_path) / "config.toml").read_text()
    with pytest.raises(ValueError, match="gamma would do nothing"):
        job.resume(tmp_path, {"gamma": 0.1}, quiet=True)
    job.resume(tmp_path, {"steps": 10}, quiet=True)
    assert (tmp_path / "config.toml").read_text() == config

    def meddle(own, _):
        own["self"].learning_rate = 1e-5
        with pytest.raises(ValueError, match="rollout cannot change"):
            own["self"].n_steps = 3
        assert not (tmp_path / "summary.json").exists()
        return True

    pubzoo.learn("red_or_black", resume=tmp_path, steps=5000, callback=meddle, quiet=True)
    assert SelfPlayPPO.load(tmp_path).learning_rate == 1e-5


def test_a_class_that_shares_our_name_must_be_named_again(tmp_path):
    own = type("SelfPlayPPO", (SelfPlayPPO,), {"__module__": __name__})
    pubzoo.learn("red_or_black", out=tmp_path, algorithm=own, steps=100, quiet=True, **SMALL)
    for attempt in (job.resume, SelfPlayPPO.load):
        with pytest.raises(ValueError, match="your SelfPlayPPO"):
            attempt(tmp_path)
    job.resume(tmp_path, {"steps": 1000}, quiet=True, algorithm=own)


def test_the_first_weights_do_not_depend_on_the_machines_threads():
    with torch_threads(2):
        two = SelfPlayPPO("MlpPolicy", "four_pints").policy.state_dict()
    with torch_threads(1):
        one = SelfPlayPPO("MlpPolicy", "four_pints").policy.state_dict()
    assert all(torch.equal(one[name], two[name]) for name in one)


def test_compiling_is_off_the_clock(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(time, "perf_counter", lambda: now[0])
    monkeypatch.setattr(event, "timer", lambda: now[0])
    with stopwatch(5) as clock:
        with event.trigger_event("numba:compiler_lock"):
            now[0] += 30
        now[0] += 2
        assert clock() == 7


def test_a_diverged_run_keeps_its_last_good_checkpoint(tmp_path):
    def ruin(own, _):
        for parameter in own["self"].policy.parameters() if own["self"].updates > 2 else ():
            parameter.data *= 3  # finite for a long while yet
        return True

    with pytest.raises(ValueError, match="diverged"):
        pubzoo.learn("red_or_black", out=tmp_path, callback=ruin, checkpoint_seconds=0, quiet=True, **SMALL)
    assert max(np.abs(array).max() for array in read_policy(tmp_path)[1].values()) < 10
    job.resume(tmp_path, {"steps": 3000}, quiet=True)


def test_a_full_disk_under_the_log_is_one_error_that_names_the_folder(tmp_path, monkeypatch):
    def full(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr("tensorboard.summary.writer.record_writer.RecordWriter.write", full)
    monkeypatch.setattr(threading, "excepthook", (printed := []).append)
    with pytest.raises(OSError, match="No space left") as raised:
        train(tmp_path)
    assert (raised.value.filename, printed) == (str(tmp_path), [])


def test_settings_that_cannot_fit_in_memory_are_refused_before_any_work(tmp_path, monkeypatch):
    monkeypatch.setattr("pubzoo.train.distributed.resources.free_memory", lambda: 4 * 10**9)
    with pytest.raises(ValueError, match=r"need about \S+ GB of memory, and 4.0 GB is free"):
        train(tmp_path / "run", "kings", tables=262_144, rollout=16)
    assert not (tmp_path / "run").exists()


def test_sb3s_spellings_and_single_numbers_are_settings_too():
    config = resolve({"env": "kings", "n_steps": 5, "ent_coef": 0.5, "batch_size": 7, "vf_coef": 2, "hidden": 16})
    assert (config.rollout, config.entropy, config.minibatch, config.value_weight) == (5, (0.5, 0.5), 7, 2)
    assert config.hidden == [16]
    with pytest.raises(ValueError, match="one setting"):
        resolve({"env": "kings", "n_steps": 5, "rollout": 6})


@pytest.mark.parametrize("share", [0, 0.7, 1])
def test_a_share_of_the_crowds_tables_have_one_set_of_habits_which_is_new_each_game(share):
    config = resolve({"env": "bullshit", "tables": 400, "opponent_share": 1, "alike_share": share})
    crowd = find_player("crowd", config.variant())
    room = TrainingTables(config, [crowd], crowd, seed=0, rank=0, workers=1).room
    before = room._traits.copy()
    room.deal(room.rows)
    assert (room._traits != before).all()
    assert (room._traits == room._traits[:, :1]).all((1, 2)).mean() == pytest.approx(share, abs=0.06)


@pytest.mark.parametrize(
    ("in_file", "flags", "sizes"),
    [
        ("", {}, (2048, 2048)),
        ("", {"steps": 10**10}, (2048, 2048)),
        ("", {"steps": 37_500_000}, (1024, 1024)),
        ("", {"seconds": 37.5}, (1024, 1024)),
        ("", {"total_timesteps": 1000}, (512, 512)),
        ("", {"steps": 1000, "tables": 2000}, (2000, 512)),
        ("steps = 1000\nminibatch = 100", {}, (512, 100)),
        ("steps = 1000", {"seconds": 600}, (2048, 2048)),
    ],
)
def test_a_short_budget_shrinks_the_sizes_that_are_not_named(tmp_path, in_file, flags, sizes):
    (tmp_path / "own.toml").write_text(in_file)
    config = resolve({"env": "bullshit"} | flags, tmp_path / "own.toml")
    assert (config.tables, config.minibatch) == sizes
    assert (config.steps is None) == ("seconds" in flags) != (config.seconds is None)


@pytest.mark.parametrize("name", ["four_pints", "bullshit"])
def test_a_budget_changes_nothing_else_and_no_size_jumps(name):
    configs = [resolve({"env": name, "steps": int(steps)}) for steps in np.geomspace(5e6, 4e8, 150)]
    assert len({config.model_dump_json(exclude={"steps", "tables", "minibatch"}) for config in configs}) == 1
    growth = np.diff(np.log([(config.tables, config.minibatch) for config in configs]), axis=0)
    assert growth.min() == 0 and growth.max() < 0.04


def test_a_resumed_run_keeps_its_sizes(tmp_path):
    run = pubzoo.learn("bullshit", steps=1, out=tmp_path, quiet=True, choose_form=False, check_games=2, final_games=2)
    assert SelfPlayPPO.load(run, steps=10**9).config.tables == run_folder.read_config(run).tables == 512
