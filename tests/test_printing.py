"""A result prints as its command does, and shows as a table in a notebook."""

import json
import pickle
import re
import sys
from html.parser import HTMLParser
from pathlib import Path

import pytest

import pubzoo
from pubzoo.cli import main
from tests.helpers import ROOT
from tests.training import SMALL

BLUFF = "blind_mans_bluff"
SMALL_RUN = " ".join(f"--hyper {name}={json.dumps(value)}" for name, value in SMALL.items())
TINY = {"players": 2, "ranks": 2, "max_bet": 2}


@pytest.fixture
def command(monkeypatch, capsys, tmp_path):
    def run(line):
        monkeypatch.setattr(sys, "argv", ["pubzoo", *line.split()])
        with pytest.raises(SystemExit) as exit:
            main()
        assert not exit.value.code
        return capsys.readouterr().out

    monkeypatch.chdir(tmp_path)
    return run


def words(text):
    return text.replace("─", "").split()


def read_html(result):
    """Its words, and its tags."""
    parser, found, tags = HTMLParser(), [], set()
    parser.handle_data, parser.handle_starttag = found.append, lambda tag, _: tags.add(tag)
    parser.feed(result._repr_html_())
    return words(" ".join(found)), tags


@pytest.mark.parametrize(
    ("line", "call"),
    [
        (
            "compare --agent casual --versus random --series 2 --games 40 --workers 0",
            lambda: pubzoo.compare(BLUFF, "casual", games=40, versus="random", series=2, workers=0),
        ),
        ("gauntlet --agent casual --games 4 --workers 0", lambda: pubzoo.gauntlet(BLUFF, "casual", 4, workers=0)),
        (
            "tournament --agents casual random --games 40 --workers 0",
            lambda: pubzoo.tournament(BLUFF, ["casual", "random"], 40, workers=0),
        ),
        (
            "exploit --agent casual --exact --players 2 --set ranks=2 --set max_bet=2",
            lambda: pubzoo.exploit(BLUFF, "casual", exact=True, **TINY),
        ),
    ],
    ids=lambda line: line.split()[0] if isinstance(line, str) else "",
)
def test_a_result_prints_and_shows_as_its_command_does(line, call, command):
    printed, result = command(f"{line} --env {BLUFF}"), call()
    assert str(result) == repr(result) and words(str(result)) == words(printed)
    shown, tags = read_html(result)
    assert shown == words(printed) and ("table" in tags) == ("─" in printed)


def test_an_analysis_and_a_review_print_as_their_commands_do_between_the_position_and_the_saved_games(command):
    (env := pubzoo.make(BLUFF)).reset(seed=0)
    Path("game.json").write_text(json.dumps(env.record()))
    analysis, review = pubzoo.analyse(env, deals=64), pubzoo.review(BLUFF, "random", games=4)
    assert words(command("analyse game.json --deals 64")) == words(f"{env.text(analysis.mover)} {analysis}")
    printed = words(command(f"review --env {BLUFF} --agent random --games 4"))
    assert review.worst and printed[: printed.index("1:")] == words(str(review))
    for result in (analysis, review):
        shown, tags = read_html(result)
        assert shown == words(repr(result)) and "table" in tags


def test_a_name_stays_text():
    name = "<script>[bold]\x1b[2J"
    result = pubzoo.tournament(BLUFF, {name: "casual", "other": "random"}, 4, workers=0)
    shown, tags = read_html(result)
    assert "script" not in tags and r"<script>[bold]\x1b[2J" in set(shown) & set(words(str(result)))


def test_a_run_shows_its_closing_table_and_is_still_a_path(command, monkeypatch):
    monkeypatch.setattr("pubzoo.train.report.write_report", lambda *_, **__: "")
    printed = command(f"train --env {BLUFF} --steps 300 --out typed {SMALL_RUN}")
    run = pubzoo.learn(BLUFF, steps=300, out="called", quiet=True, **SMALL)
    first, table = repr(run).split("\n", 1)
    assert first == "Run folder: called" and "against" in table and " ".join(words(table)) in " ".join(words(printed))
    assert read_html(run)[0] == words(repr(run)) and run.results[0].games == SMALL["final_games"]
    assert (str(run), f"{run}@any", run, pickle.loads(pickle.dumps(run))) == ("called", "called@any", *[Path(run)] * 2)
    assert repr(run / "config.toml") == repr(Path("called/config.toml"))


def test_the_version_is_one_everywhere(command):
    assert command("--version") == f"pubzoo {pubzoo.__version__}\n"
    for file in ("pyproject.toml", "CITATION.cff"):
        text = (ROOT / file).read_text("utf-8")
        assert re.findall(r'^version(?: =|:) "?([\d.]+)', text, re.MULTILINE) == [pubzoo.__version__]


def test_the_quickstart_notebook_runs_and_shows_tables(tmp_path, monkeypatch):
    import nbformat
    from IPython.core.interactiveshell import InteractiveShell
    from traitlets.config import Config

    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # the shell puts its own there
    shell = InteractiveShell(config=Config(HistoryManager={"enabled": False}), ipython_dir=str(tmp_path))
    shell.user_ns["SMALL"] = SMALL
    nbformat.validate(notebook := nbformat.read(ROOT / "examples/quickstart.ipynb", as_version=4))
    pages = []
    for cell in (cell for cell in notebook.cells if cell.cell_type == "code"):
        code = re.sub(r"games=[\d_]+", "games=8", re.sub(r"seconds=\d+", "steps=1000, **SMALL", cell.source))
        (done := shell.run_cell(code)).raise_error()
        pages.append(shell.display_formatter.format(done.result)[0].get("text/html", ""))
    assert sum("<table>" in page for page in pages) == 5
