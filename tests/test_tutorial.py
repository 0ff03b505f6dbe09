"""The tutorial's commands and code, in order, with its budgets cut."""

import io
import re
import shlex
import sys

import pytest

from pubzoo.cli import main
from tests.helpers import ROOT
from tests.training import SMALL

SMALL_RUN = " ".join(f"--hyper {name}={str(value).replace(' ', '')}" for name, value in SMALL.items())


def test_every_step_runs(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "stdin", io.StringIO("rules\nhint\ndraw\nquit\n"))
    names, text = {}, (ROOT / "docs/tutorial.md").read_text("utf-8")
    for language, code in re.findall(r"```(\w+)\n(.*?)```", text, re.DOTALL):
        code = re.sub(r"(games[ =])\d+", r"\g<1>8", re.sub(r"--steps \d+", f"--steps 2000 {SMALL_RUN}", code))
        if "class Cautious" in code:
            (tmp_path / "my_bots.py").write_text(code)
        elif "class Mended" in code:
            (tmp_path / "mended_bot.py").write_text(code)
        elif language == "python":
            exec(code, names)
        else:
            monkeypatch.setattr(sys, "argv", shlex.split(code))
            with pytest.raises(SystemExit) as exit:
                main()
            assert not exit.value.code, capsys.readouterr().err
    assert (tmp_path / "runs/first/report.html").exists() and names["result"].games == 8
    printed = capsys.readouterr().out
    assert all(words in printed for words in ("par is 25%", "Drunk card rather than draw", "Mended minus"))
