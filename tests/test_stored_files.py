"""Files stored by a release must open in every later one. Add to tests/stored; never change what is there."""

import shutil

import pytest

import pubzoo
from pubzoo.envs.core.files import read_json
from pubzoo.evaluate.reports.html_report import write_report
from pubzoo.evaluate.run_files import read_summary
from pubzoo.train import job
from tests.helpers import ROOT, is_over

STORED = ROOT / "tests" / "stored"


@pytest.mark.parametrize("name", pubzoo.games())
def test_a_format_1_record(name):
    stored = read_json(STORED / "records-1" / f"{name}.json")
    env = pubzoo.replay(stored["record"])
    assert is_over(env)
    assert env.scores() == stored["scores"]


@pytest.mark.parametrize(("stored", "options"), [("run-1", {}), ("run-1-soap", {"max_bet": 2})])
def test_a_format_1_run_folder(stored, options, tmp_path):
    folder = shutil.copytree(STORED / stored, tmp_path / "run")
    assert pubzoo.compare("blind_mans_bluff", folder, games=4, **options).games == 4
    assert write_report([folder], folder).exists()
    before = read_summary(folder)["decisions"]
    job.resume(folder, {"steps": 2 * before}, quiet=True)
    assert read_summary(folder)["decisions"] >= 2 * before
