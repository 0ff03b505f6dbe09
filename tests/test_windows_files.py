"""Windows locks a file that a spreadsheet has open, and says that any folder can be written."""

import os
from pathlib import Path

import pytest

import pubzoo
from pubzoo.outputs import check_output, write_csv
from pubzoo.train.callbacks.logs import open_logs
from pubzoo.train.runs.run_files import DECISIONS, read_progress


@pytest.fixture
def locked(monkeypatch):
    """The files and folders that cannot be written, replaced or removed."""
    places = set()

    def guard(method, target):
        real = getattr(Path, method)

        def guarded(*arguments, **keywords):
            if (path := target(*arguments)) and places & {path, path.parent}:
                raise PermissionError(13, "Permission denied", str(path))
            return real(*arguments, **keywords)

        monkeypatch.setattr(Path, method, guarded)

    guard("open", lambda path, mode="r", *_: path if mode[0] != "r" else None)
    guard("replace", lambda _, target: target)
    guard("unlink", lambda path, *_: path)
    return places


def log(logger, *steps, name="train/loss"):
    for step in steps:
        logger.record(name, step)
        logger.dump(step)


def steps_in(folder):
    return [row[DECISIONS] for row in read_progress(folder)]


def test_the_rows_follow_once_the_log_is_free(tmp_path, locked):
    logger = open_logs(tmp_path, 0)
    log(logger, 1)
    locked.add(tmp_path / "progress.csv")
    log(logger, 2, 3, name="a/new column")
    locked.add(tmp_path / "progress.new.csv")
    log(logger, 4)
    locked.clear()
    log(logger, 5, 6)
    assert [path.name for path in tmp_path.glob("*.csv")] == ["progress.csv"]
    assert steps_in(tmp_path) == [1, 2, 3, 4, 5, 6] and read_progress(tmp_path)[2]["a/new column"] == 3
    logger.close()


def test_a_run_that_ends_or_resumes_while_its_log_is_open_loses_no_row(tmp_path, locked):
    logger = open_logs(tmp_path, 0)
    log(logger, 1)
    locked.add(tmp_path / "progress.csv")
    log(logger, 2, 3)
    logger.close()
    assert steps_in(tmp_path) == [1, 2, 3]
    log(logger := open_logs(tmp_path, 2), 4)
    locked.clear()
    logger.close()
    assert steps_in(tmp_path) == [1, 2, 4] and not (tmp_path / "progress.new.csv").exists()


def test_a_table_that_is_open_is_written_beside_itself(tmp_path, locked, capsys):
    write_csv(table := tmp_path / "sweep.csv", [["old"]])
    locked.add(table)
    write_csv(table, [["new"]])
    assert (tmp_path / "sweep.new.csv").read_text("utf-8-sig") == "new\n"
    assert "sweep.new.csv" in capsys.readouterr().err
    locked.clear()
    write_csv(table, [["newest"]])
    assert list(tmp_path.iterdir()) == [table] and table.read_text("utf-8-sig") == "newest\n"


def test_a_folder_that_cannot_be_written_is_refused_at_once(tmp_path, locked):
    locked.add(tmp_path)
    assert os.access(tmp_path, os.W_OK)
    with pytest.raises(pubzoo.BadInput, match="Permission denied"):
        check_output(tmp_path / "runs", folder=True)
