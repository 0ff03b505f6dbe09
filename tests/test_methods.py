"""`sweep` and `report` lead with what the game pays, and their intervals over seeds cover as they say."""

import contextlib
import csv
import dataclasses
import json
import re
import shutil

import numpy as np
import pytest
import torch

import pubzoo
from pubzoo.cli import reporting
from pubzoo.envs.variant import Variant
from pubzoo.evaluate.reports.methods import Method, mean_over_seeds
from pubzoo.evaluate.stats.intervals import share_interval
from pubzoo.train.experiments.sweep import free_device, plan
from pubzoo.train.runs.finished_runs import as_methods, read_runs
from tests.helpers import ROOT

SMALL = ["tables=16", "rollout=8", "hidden=[8]", "checks=1", "check_games=4", "final_games=200"]


@pytest.mark.parametrize("seeds", [2, 3, 5])
@pytest.mark.parametrize(("rate", "spread"), [(0.3, 0), (0.3, 0.1), (0.995, 0)])
def test_an_interval_over_seeds_covers_the_methods_mean(seeds, rate, spread):
    rng, trials, covered = np.random.default_rng(0), 400, 0
    for _ in range(trials):
        wins = (rng.random((seeds, 200)) < rng.normal(rate, spread, (seeds, 1))).astype(float)
        _, (low, high) = mean_over_seeds([(own.mean(), share_interval(own)) for own in wins])
        covered += low < rate < high
    assert covered / trials > 0.93


def test_seeds_that_differ_get_students_interval_and_those_without_their_own_get_none():
    mean, interval = mean_over_seeds([(value, (value - 0.1, value + 0.1)) for value in (1, 2, 3)])
    assert (mean, *interval) == pytest.approx((2, 2 - 2.484, 2 + 2.484), abs=1e-3)
    assert mean_over_seeds([(1, None), (3, (2, 4))]) == (2, None)


@pytest.mark.parametrize(
    ("measure", "values", "possible"),
    [("win_rate", (0.1, 0.9), (0, 1)), ("margin", (-1, 2), (-6, 6)), ("reward", (-1, -3), (-6, 0))],
)
def test_an_interval_over_seeds_stays_within_what_the_game_allows(measure, values, possible):
    played = pubzoo.compare("blind_mans_bluff", "random", "random", games=4)
    figures = [{measure: value, f"{measure}_ci": (value - 0.05, value + 0.05)} for value in values]
    seeds = [{"random": dataclasses.replace(played, **own)} for own in figures]
    assert Method("", Variant("blind_mans_bluff", {}), seeds, frozenset()).figure("random", measure)[1] == possible


@pytest.mark.parametrize("name", pubzoo.games())
def test_scores_stay_within_their_declared_range(name):
    tables = pubzoo.make_batch(name, 64, seed=0)
    low, high = tables.variant.game.score_range(tables.variant.options)
    for _ in range(500):
        tables.step(tables.random_actions())
        for scores in (tables.variant.named(tables.states).table.scores, tables.final_scores):
            assert low <= scores.min() and scores.max() <= high


@pytest.fixture(scope="module")
def swept(tmp_path_factory):
    out = tmp_path_factory.mktemp("sweep")
    with (out / "printed.txt").open("w") as printed, contextlib.redirect_stdout(printed):
        sweep(out)
    return out


def sweep(out, **flags):
    given = {"seeds": [0, 1], "vary": ["reward=margin,win"], "players": 2, "steps": 300, "hyper": SMALL, "workers": 0}
    reporting.sweep(out, ["blind_mans_bluff"], **given | flags)


def test_a_sweep_leads_with_what_each_game_pays(swept):
    printed = (swept / "printed.txt").read_text()
    runs, means = (json.loads((swept / "sweep.json").read_text())[key] for key in ("rows", "methods"))
    margins = [row["margin"] for row in runs if (row["settings"], row["against"]) == ("reward=margin", "expert")]
    assert len(margins) == 2
    assert re.search(
        rf"Bluff: margin.*expert +reward=margin +{re.escape(f'{np.mean(margins):+.2f} (')}", printed, re.DOTALL
    )
    assert re.search(r"Bluff: win rate.*reward=win +[\d.]+% \(", printed, re.DOTALL)
    for row in runs + means:
        assert row["measure"] == ("margin" if "margin" in row.get("settings", row.get("method")) else "win_rate")
        assert row["low"] < row["value"] == row[row["measure"]] < row["high"] or row["value"] in (0, 1)
    assert (swept / "sweep.csv").read_text("utf-8-sig").splitlines()[0] == ",".join(runs[0])
    page = (swept / "report.html").read_text()
    assert re.findall("<th>against</th><th>(.*?) ", page) == ["margin", "win"]


def test_a_report_names_methods_by_what_differs_and_counts_no_seed_twice(swept, tmp_path):
    folders = sorted(swept.glob("*-seed?"))
    methods = as_methods(read_runs([*folders, folders[0]]))
    assert sorted((m.name, len(m.seeds)) for m in methods) == [('reward="margin"', 2), ('reward="win"', 2)]
    copy = shutil.copytree(folders[0], tmp_path / "copy")
    assert [len(method.seeds) for method in as_methods(read_runs([folders[0], copy]))] == [1, 1]


def test_outside_agents_stand_beside_the_runs(swept, tmp_path, capsys):
    folders = [
        method.runs for method in as_methods(read_runs(sorted(swept.glob("*-seed?")))) if method.measure == "margin"
    ]
    runs, agents = [swept / run.name for run in folders[0]], ["<b>$x^$=casual", "<b>$x^$=bluffer", "expert"]
    reporting.report(runs, tmp_path, agents=agents, against=["expert"], games=300)
    rows = list(csv.DictReader((tmp_path / "methods.csv").read_text("utf-8-sig").splitlines()))
    assert [(row["method"], row["seeds"]) for row in rows[1:]] == [("<b>$x^$", "2"), ("expert", "1")]
    for row, players in zip(rows, (runs, ["casual", "bluffer"], ["expert"]), strict=True):
        seeds = [pubzoo.compare("blind_mans_bluff", one, games=300, seed=n, players=2) for n, one in enumerate(players)]
        assert float(row["value"]) == pytest.approx(np.mean([result.margin for result in seeds]))
    assert "<b>$x^$" in capsys.readouterr().out
    assert "<b>" not in (tmp_path / "report.html").read_text()
    assert (tmp_path / "methods.png").exists()


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ({"vary": ["players=2,3"]}, "players is both varied and fixed"),
        ({"vary": ["n_steps=4,8"]}, "rollout is both varied and fixed"),
        ({"vary": ["epochs=1,2", "epochs=3"]}, "epochs is given twice"),
        ({"vary": ["seed=[]"], "seeds": None}, "gives seed no values"),
        ({"vary": ["seed=1,2"]}, "seeds once"),
        ({"seeds": [0, 0]}, "seed=0 comes twice"),
        ({"hyper": ["steps=5"]}, "steps is given twice"),
        ({"hyper": ["env=kings"]}, "with --envs"),
        ({"hyper": ["options={ranks=3}"]}, "with --set"),
        ({"sets": ["players=3"]}, "players is given twice"),
        ({"agents": ["nobody"]}, "unknown agent 'nobody'"),
        ({"games": 0}, "games must be"),
        ({"ray_address": "auto"}, "--workers counts local processes"),
    ],
)
def test_a_sweep_refuses_what_it_would_drop(tmp_path, flags, message):
    with pytest.raises(pubzoo.BadInput, match=message):
        sweep(tmp_path, **flags)


def test_a_report_refuses_what_it_would_drop(swept):
    folders = list(swept.glob("*-seed0"))
    with pytest.raises(pubzoo.BadInput, match=r"none of these runs trained the network net\.py:Net"):
        pubzoo.report(folders, network="net.py:Net")
    with pytest.raises(pubzoo.BadInput, match="none of these runs is of that game"):
        reporting.report(folders, env="kings")


@pytest.mark.parametrize(("seeds", "varied"), [([1, 2, 3], {}), ([], {"seed": [1, 2, 3]})])
def test_a_sweep_runs_every_seed_however_it_is_given(seeds, varied):
    assert [run.config.seed for run in plan(["kings"], seeds, varied, {}, None).values()] == [1, 2, 3]
    assert [run.config.seed for run in plan(["kings"], [], {}, {"seed": 7}, None).values()] == [7]


def test_runs_at_one_time_get_an_accelerator_each(tmp_path, monkeypatch):
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: torch.device("cuda"))
    monkeypatch.setattr(torch.accelerator, "device_count", lambda: 2)
    with free_device("auto", tmp_path) as first:
        for _ in range(2):
            with free_device("cuda", tmp_path) as second:
                assert (first, second) == ("cuda:0", "cuda:1")


def test_a_stored_interval_from_too_few_games_is_not_shown():
    (method,) = as_methods(read_runs([ROOT / "tests/stored/run-1"]))
    assert method.figure("expert", "margin")[1] is None


def test_a_game_that_pays_the_score_leads_with_it():
    result = pubzoo.compare("blind_mans_bluff", "casual", games=200, reward="score")
    header, (row,) = Method(
        "", Variant("blind_mans_bluff", {"reward": "score"}), [{"expert": result}], frozenset()
    ).table()
    assert (header[1], row[1].split()[0]) == ("score (95%)", f"{result.reward:+.2f}")


def test_forfeits_are_shown_and_random_moves_are_no_score():
    result = pubzoo.compare("blind_mans_bluff", "casual", games=200)
    seeds = [{"expert": dataclasses.replace(result, forfeits=3, invalid_replies=20, text_choices=100)}]
    method = Method("model", Variant("blind_mans_bluff", {}), seeds, frozenset(["expert"]))
    assert method.words("expert", "margin") == "not scored, met, 3 forfeited, 20 random moves"
    assert [method.rows()[0][column] for column in ("value", "margin", "forfeits")] == [None, None, 3]


def test_a_sweep_varies_whole_configs():
    runs = plan(["four_pints"], [], {"config": ["recipe", "plain"]}, {}, None).values()
    assert [(run.settings, run.config.optimizer) for run in runs] == [
        ("config=recipe", "soap"),
        ("config=plain", "adam"),
    ]
    with pytest.raises(pubzoo.BadInput, match="config is both varied and fixed"):
        plan(["four_pints"], [], {"config": ["recipe"]}, {}, "plain")
