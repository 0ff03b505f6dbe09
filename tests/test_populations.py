"""Opponents with weights, a run's earlier policies, and the PSRO example that stands on them."""

import runpy
import shutil

import numpy as np
import pytest

import pubzoo
from pubzoo.agents.networks.policy_file import read_policy
from pubzoo.arena.room import CALLER
from pubzoo.cli.training import _weighted
from pubzoo.train.config import resolve
from pubzoo.train.runs.run_folder import read_config
from pubzoo.train.settings.opponents import share_out
from tests.helpers import ROOT
from tests.training import SMALL, train, weights

BLUFF = "blind_mans_bluff"


def test_opponents_get_tables_by_their_weights():
    given = {"expert": 7, "random": 0, "casual": 3}
    model = pubzoo.SelfPlayPPO("MlpPolicy", BLUFF, opponents=given, **SMALL | {"tables": 100}).learn(1)
    owners = model.tables.room.owners
    assert [player.name for player in model.opponents] == ["expert", "casual"] and model.provenance.met == {
        "expert",
        "casual",
    }
    assert np.bincount(owners.max(1)).tolist() == [70, 30] and ((owners == CALLER).sum(1) == 1).all()


def test_equal_weights_take_turns_and_extreme_ones_are_shared_too():
    assert share_out(list("abc"), 7).tolist() == share_out(dict.fromkeys("abc", 0.1), 7).tolist() == [0, 1, 2] * 2 + [0]
    assert share_out({"a": 1e-300, "b": 1e308, "c": 1e308}, 4).tolist() == [1, 2, 1, 2]


def test_weights_may_be_of_objects_and_are_stored_and_can_change(tmp_path):
    policy = pubzoo.load_policy("casual", pubzoo.make_batch(BLUFF, 1))
    assert (
        pubzoo.SelfPlayPPO("MlpPolicy", BLUFF, opponents={policy: 1, "rock": 2}, **SMALL).tables.room.owners.max() == 1
    )
    run = train(tmp_path / "run", BLUFF, opponents={"rock": 0.75, "casual": 0.25})
    assert list(resolve({}, run / "config.toml").opponents.items()) == [("rock", 0.75), ("casual", 0.25)]
    pubzoo.learn(BLUFF, resume=run, steps=4000, opponents={"rock": 1, "casual": 2}, quiet=True)
    assert read_config(run).opponents == {"rock": 1, "casual": 2}
    assert """--hyper opponents='{"rock"=1.0,"casual"=2.0}'""" in read_policy(run)[0].command


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"rock": -1}, "weight of rock must be a number from 0 up"),
        ({"rock": "much"}, "weight of rock"),
        ({"rock": float("nan")}, "weight of rock"),
        ({"rock": 0}, "at least one weight"),
        (3, "names and weights"),
        (["rock"] * 65, "at most 64"),
    ],
)
def test_bad_weights_are_refused(given, message):
    with pytest.raises(pubzoo.BadInput, match=message):
        resolve({"env": BLUFF, "opponents": given})


def test_weights_on_the_command_line(tmp_path):
    (folder := tmp_path / "gamma=0.9").mkdir()
    assert _weighted(["rock=.7", f"{folder}=3"]) == {"rock": 0.7, str(folder): 3}
    assert _weighted(["rock", str(folder)]) == ["rock", str(folder)]
    for words in (["rock=1", "casual"], ["rock=1", "rock=2"]):
        with pytest.raises(pubzoo.BadInput, match="one weight for each"):
            _weighted(words)


def kept(run):
    return sorted((run / "policies").iterdir())


def test_a_run_keeps_evenly_spaced_policies_and_trains_as_without(tmp_path):
    run, plain = train(tmp_path / "a", BLUFF, steps=20_000, keep_policies=4), train(tmp_path / "b", BLUFF, steps=20_000)
    decisions = [read_policy(file)[0].decisions for file in kept(run)]
    assert decisions == [int(file.stem) for file in kept(run)] and [n // 1000 for n in decisions] == [5, 10, 15, 20]
    assert kept(run)[-1].read_bytes() == weights(run) == weights(plain) and not (plain / "policies").exists()
    assert pubzoo.compare(BLUFF, kept(run)[0], kept(run)[1], games=8, workers=0).games == 8


def test_a_stopped_run_ends_with_as_many_and_a_longer_one_keeps_them(tmp_path):
    def goes_on(local, _):
        return local["self"].num_timesteps < 10_000

    run, settings = tmp_path / "run", SMALL | {"keep_policies": 4, "checkpoint_seconds": 0}
    pubzoo.learn(BLUFF, out=run, steps=20_000, callback=goes_on, quiet=True, **settings)
    shutil.copy(kept(run)[0], run / "policies" / "000000019000.safetensors")  # as if written after the checkpoint
    pubzoo.learn(BLUFF, resume=run, quiet=True)
    assert [int(file.stem) // 1000 for file in kept(run)] == [5, 10, 15, 20]
    pubzoo.learn(BLUFF, resume=run, steps=40_000, quiet=True)
    assert [int(file.stem) // 1000 for file in kept(run)] == [5, 10, 15, 20, 30, 40]


@pytest.fixture(scope="module")
def example():
    return runpy.run_path(str(ROOT / "examples/psro.py"))


def test_psro_solves_the_game_between_its_policies(example):
    rock_paper_scissors_and_a_loser = np.array([[0, -1, 2, 1], [1, 0, -1, 1], [-2, 1, 0, 1], [-1, -1, -1, 0]])
    assert example["equilibrium"](rock_paper_scissors_and_a_loser) == pytest.approx([0.25, 0.5, 0.25, 0])


def test_psros_second_response_beats_its_first(example, tmp_path):
    rounds = example["psro"](tmp_path, games=2000)
    first, second = next(rounds), next(rounds)
    _, older, newer = second
    assert first == {"random": 0, older: 1} and second[newer] > 0
    assert pubzoo.compare(BLUFF, newer, older, 2000, workers=0, **example["OPTIONS"]).margin_ci[0] > 0.5
    assert len((ROOT / "examples/psro.py").read_text().splitlines()) < 120
