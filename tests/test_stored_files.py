"""Files stored by a release must open in every later one. Add to tests/stored; never change what is there."""

import shutil

import pytest

import pubzoo
from pubzoo.agents.search.game_tree import GameTree
from pubzoo.arena.journal import Journal, JournalGame, Opening
from pubzoo.envs.core.files import read_json, read_toml
from pubzoo.envs.episodes.record import Sitter, make_record
from pubzoo.train import job
from pubzoo.train.config import resolve
from pubzoo.train.report import write_report
from pubzoo.train.runs.run_files import read_progress, read_summary
from tests.helpers import ROOT, is_over, table

STORED = ROOT / "tests" / "stored"
# The first release doubled a beer for popping the can with a 9, though that card suspends the King's rule.
CORRECTED = {"kings": {"player_2": -59}}
TREES = {}


@pytest.fixture(autouse=True)
def shared_trees(monkeypatch):
    """Most of these runs log their NashConv on the same tree, which takes seconds to grow."""

    def tree(variant):
        key = repr(variant.option_values())
        return TREES[key] if key in TREES else TREES.setdefault(key, GameTree(variant))

    monkeypatch.setattr("pubzoo.train.callbacks.nash_conv.GameTree", tree)


@pytest.mark.parametrize("name", pubzoo.games())
def test_a_format_1_record(name):
    stored = read_json(STORED / "records-1" / f"{name}.json")
    env = pubzoo.replay(stored["record"])
    assert is_over(env)
    assert env.scores() == stored["scores"] | CORRECTED.get(name, {})


@pytest.mark.parametrize("stored", ["run-1", "run-1-soap", "run-2", "run-2-gru", "run-3", "run-4"])
def test_a_run_folder(stored, tmp_path):
    options = {} if stored == "run-1" else {"max_bet": 2}
    folder = shutil.copytree(STORED / stored, tmp_path / "run")
    assert pubzoo.compare("blind_mans_bluff", folder, games=4, **options).games == 4
    assert write_report([folder], folder).exists()
    before = read_summary(folder)["decisions"]
    job.resume(folder, {"steps": 2 * before}, quiet=True)
    assert read_summary(folder)["decisions"] >= 2 * before


def test_a_run_with_settings_that_are_gone_says_so_and_learns_on(tmp_path):
    folder = shutil.copytree(STORED / "run-3-dropped-settings", tmp_path / "run")
    assert write_report([folder], folder).exists()
    gone = r"mix_opponents = True, learner_seats = \[1, 2\], imitation_span = 0.5, critic = 'seats', which this"
    with pytest.warns(UserWarning, match=gone):
        assert pubzoo.SelfPlayPPO.load(folder).num_timesteps == read_summary(folder)["decisions"]
    with pytest.warns(UserWarning, match=gone):
        job.resume(folder, {"steps": 2000}, quiet=True)
    assert read_summary(folder)["decisions"] >= 2000 and read_toml(folder / "config.toml")["format"] == 2


def test_a_setting_that_is_gone_is_refused_in_a_new_config(tmp_path):
    (tmp_path / "new.toml").write_text("format = 2\nmix_opponents = false")
    for flags, file in (({}, tmp_path / "new.toml"), ({"mix_opponents": True}, None)):
        with pytest.raises(pubzoo.BadInput, match="mix_opponents"):
            resolve({"env": "kings"} | flags, file)


def test_a_saved_model():
    model = pubzoo.SelfPlayPPO.load(STORED / "model-2.zip")
    assert model.num_timesteps == read_summary(STORED / "run-2")["decisions"]
    assert model.learn(100, reset_num_timesteps=False).provenance.met == {"crowd"}


def test_a_format_1_run_learns_on_and_does_not_know_whom_it_met(tmp_path):
    folder = job.resume(shutil.copytree(STORED / "run-1", tmp_path / "run"), {"steps": 900}, quiet=True)
    assert read_progress(folder)[-1]["train/learning_rate"] > 0
    assert pubzoo.load_run(folder).header.met is None


def test_a_stored_table_with_the_searchs_earlier_name_goes_on(tmp_path):
    seats = [Sitter(name="ismcts", person=True), Sitter(name="ismcts:50", person=False)]
    journal = Journal(tmp_path, "old")
    journal.begin(Opening(record=make_record(table("red_or_black", players=2).chronicle, seats), viewers={}))
    assert [sitter.name for sitter in JournalGame(journal).sitters] == ["ismcts", "search"]
