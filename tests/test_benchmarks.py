"""What the benchmarks share, and the command that runs them."""

import subprocess

import pytest
import typer

from pubzoo.bench.speed import in_turns
from pubzoo.benchmarks import write_pages
from pubzoo.benchmarks.pages.markdown import NOT_MEASURED, markdown_table, updated_table, write_block


def test_measurements_take_turns_and_each_gives_its_median():
    clock = iter([1, 20, 9, 40, 2, 30])
    assert in_turns(dict.fromkeys("ab", lambda: next(clock)), 3) == {"a": 2, "b": 30}


def test_a_block_is_written_on_whichever_page_has_it(tmp_path, capsys):
    (page := tmp_path / "games" / "page.md").parent.mkdir()
    page.write_text("before\n<!-- own -->\nold\n<!-- end -->\nafter")
    write_block("own", r"new \1", tmp_path)
    assert page.read_text() == "before\n<!-- own -->\nnew \\1\n<!-- end -->\nafter"
    with pytest.raises(SystemExit, match="<!-- other -->"):
        write_block("other", "an hour's work", tmp_path)
    assert "an hour's work" in capsys.readouterr().out


def test_a_table_takes_new_rows_and_keeps_the_others():
    header = ["game", "2", "3"]
    old = "The method.\n\n" + markdown_table(header, [["a", "1", ""], ["c", "", "3"], ["d", "4", "4"], ["e", "5", "5"]])
    new = updated_table(old, header, {"d": ["0", "0"], "b": ["2", "2"], "e": None}, "abcde")
    assert new == markdown_table(header, [["a", "1", ""], ["b", "2", "2"], ["c", "", "3"], ["d", "0", "0"]])
    assert updated_table(old, ["game", "other", "columns"], {}, "abcde") == NOT_MEASURED


def test_the_pages_are_written_by_name_and_one_failure_does_not_stop_the_rest(monkeypatch):
    ran = []

    def run(command, cwd):
        ran.append(command[1])
        return subprocess.CompletedProcess(command, command[1].stem == "methods")

    monkeypatch.setattr(subprocess, "run", run)
    with pytest.raises(typer.BadParameter, match="choose from"):
        write_pages.main(["results", "nothing"])
    write_pages.main(["results"])
    assert [script.name for script in ran] == ["results_page.py"]
    with pytest.raises(SystemExit, match=r"Not written: methods$"):
        write_pages.main()
    assert len(ran) == 1 + len(write_pages.SCRIPTS) and all(script.exists() for script in ran)
