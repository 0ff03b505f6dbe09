"""Reports and exact solving trust neither files nor agents, and the results page shows only what was measured."""

import re
import shutil
import sys

import numpy as np
import pytest

import pubzoo
from pubzoo.agents.loader import Player, find_player
from pubzoo.agents.policy import MemoryPolicy, Policy
from pubzoo.benchmarks.pages.gauntlet_tables import side_by_side
from pubzoo.benchmarks.pages.measurements import Measurements
from pubzoo.benchmarks.results_page import write_results
from pubzoo.envs.variant import Variant
from pubzoo.evaluate.exact import exploit_exactly
from pubzoo.evaluate.explain import make_card
from tests.helpers import ROOT, shipped_policy

BLUFF = "blind_mans_bluff"
TINY = {"players": 2, "ranks": 2, "max_bet": 2}
PLAN = """
seeds = {}
gauntlet_games = 20
leaderboard_games = 20
search_games = 2
exploit_games = 20
exact = { env = "blind_mans_bluff", options = { players = 2 } }
"""


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(ROOT / "tests" / "stored" / "run-1", tmp_path / f"{BLUFF}-seed0")


def edit(path, pattern, replacement):
    text, count = re.subn(pattern, replacement, path.read_text(), flags=re.MULTILINE)
    assert count
    path.write_text(text)


@pytest.mark.parametrize(
    ("file", "pattern", "replacement", "message"),
    [
        ("summary.json", r'"decisions": \d+', '"decisions": 7', "is from 7 decisions, but the policy"),
        ("summary.json", r'"decisions": \d+', '"decisions": "2,000"', "damaged at decisions"),
        ("summary.json", r'"results": \[', '"results": [], "other": [', "damaged at results"),
        ("summary.json", r'"win_rate":', '"rate":', "damaged at results.0.win_rate"),
        ("progress.csv", r"^[^,\n]*,", "", "lacks time/decisions"),
        ("progress.csv", r"^111,", "111,1,", "more cells"),
        ("progress.csv", r"^111,", "many,", "not a training log"),
        ("config.toml", r"^env = .*", "env = 3", "damaged at env"),
        ("config.toml", r"^env = .*", 'env = "game.py"', "would be run"),
        ("config.toml", r"^players = 4", "players = 99", "config.toml: .*players"),
        ("config.toml", r"^format = 1", "format = 99", "upgrade pubzoo"),
    ],
)
def test_a_damaged_or_stale_run_gets_one_line(folder, file, pattern, replacement, message):
    edit(folder / file, pattern, replacement)
    with pytest.raises(pubzoo.BadInput, match=message) as refusal:
        pubzoo.report(folder)
    assert "\n" not in str(refusal.value)


def test_a_report_from_python_of_a_config_without_format(folder, tmp_path):
    edit(folder / "config.toml", r"^format = 1", "")
    assert pubzoo.report(str(folder), out=str(tmp_path / "page")) == tmp_path / "page" / "report.html"
    assert "data:image/png" in (tmp_path / "page" / "report.html").read_text()
    for wrong in ([], None, [3]):
        with pytest.raises(pubzoo.BadInput, match="one or more run folders"):
            pubzoo.report(wrong)


class Diverged(Policy):
    def probabilities(self, observations, masks):
        return np.full(masks.shape, np.nan)


class TakesNoSeat:
    def act(self, observation):
        return 0


class Exits:
    def __init__(self, seat):
        pass

    def probabilities(self, observation):
        sys.exit(0)


class IgnoresTheMask(Exits):
    def probabilities(self, observation):
        return np.ones(len(observation["action_mask"]))


class Forgetful(MemoryPolicy):
    def allocate(self, tables, players, rng):
        pass

    def probabilities_at(self, observations, masks, turns):
        return masks


@pytest.mark.parametrize(
    ("agent", "message"),
    [
        (Diverged(), "Diverged failed: .*NaN"),
        (TakesNoSeat, "TakesNoSeat failed: TypeError"),
        (Exits, "Exits failed: SystemExit"),
        (IgnoresTheMask, "IgnoresTheMask failed: .*illegal"),
        ("crowd", "no one policy"),
    ],
)
def test_exact_solving_names_the_agent_and_the_cause(agent, message):
    variant = Variant(BLUFF, TINY)
    with pytest.raises(pubzoo.BadInput, match=message):
        exploit_exactly(variant, find_player(agent, variant))


def test_a_policy_with_memory_is_solved_and_explained_like_any_other():
    variant = Variant(BLUFF, TINY)
    players = [find_player(agent, variant) for agent in (Forgetful(), "random")]
    remembering, plain = (exploit_exactly(variant, player)["nash_conv"] for player in players)
    assert remembering == pytest.approx(plain)
    cards = [make_card(variant, player, games=0, moves=512) for player in players]
    assert cards[0].agreement == pytest.approx(cards[1].agreement, abs=0.05)
    with pytest.raises(pubzoo.BadInput, match="mine failed"):
        make_card(variant, Player("mine", Diverged()))


def test_the_results_show_what_was_measured_for_the_policies_that_are_there(folder, tmp_path, capsys):
    docs = shutil.copytree(ROOT / "docs", tmp_path / "docs", ignore=shutil.ignore_patterns("*.gif"))
    pages = [docs / "results.md", docs / "games" / f"{BLUFF}.md", docs / "games" / "kings.md"]
    pages.append(shutil.copyfile(ROOT / "README.md", tmp_path / "README.md"))
    before = [page.read_text("utf-8") for page in pages]
    (tmp_path / "plan.toml").write_text(PLAN + f'pictured = ["{BLUFF}"]')
    found = Measurements(tmp_path / "plan.toml", tmp_path, workers=0)
    found.measure(["recipes", "gauntlet"], [BLUFF])
    assert "finished" in capsys.readouterr().out
    found.measure(["recipes", "gauntlet"], [BLUFF])
    assert not capsys.readouterr().out
    write_results(found, docs, ["gauntlet"], [BLUFF])
    results, page, kings, readme = (page.read_text("utf-8") for page in pages)
    recipe, expert = (f"| {pubzoo.gauntlet(BLUFF, agent, 20).strangers_mean:+.2f} " for agent in (folder, "expert"))
    assert recipe in results and expert in readme
    assert "; met the crowd" in page and "opponents unknown" in page and f"{BLUFF}-learning.png" in page
    assert kings == before[2]
    changed = set(results.splitlines()) ^ set(before[0].splitlines())
    assert all(line.startswith("| [Blind Man's Bluff") for line in changed)
    shutil.copy(ROOT / "tests" / "stored" / "run-1-soap" / "policy.safetensors", folder)
    found.plan.pictured.clear()
    write_results(found, docs)
    results, page, kings, _ = (page.read_text("utf-8") for page in pages)
    assert "| recipe" not in page and "Not measured" in kings
    assert ("[Blind Man's Bluff]" in results, "[Kings]" in results, "| rating |" in results) == (True, False, False)


def test_the_recipes_column_is_the_mean_over_its_seeds(folder, tmp_path):
    other = shutil.copytree(folder, tmp_path / f"{BLUFF}-seed1")
    shutil.copy(shipped_policy(Variant(BLUFF, {}).game), other / "policy.safetensors")
    (tmp_path / "plan.toml").write_text(PLAN)
    found = Measurements(tmp_path / "plan.toml", tmp_path, workers=0)
    found.measure(["gauntlet"], [BLUFF])
    column = side_by_side(found, next(row for row in found.rows if row.name == BLUFF))["recipe"]
    first, second = (pubzoo.gauntlet(BLUFF, run, 20).as_json() for run in (folder, other))
    assert first["mean"] != second["mean"] and column["mean"] == pytest.approx((first["mean"] + second["mean"]) / 2)
    margins = [result["cells"]["expert"]["margin"] for result in (first, second)]
    assert column["cells"]["expert"]["margin"] == pytest.approx(sum(margins) / 2)
