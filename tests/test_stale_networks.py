"""Networks that were learned for an agent and a game are found again, until an edit to either could change play."""

import dataclasses
import subprocess
import sys

import pytest

import pubzoo
from pubzoo.agents.analysis.shipped import shipped_networks
from pubzoo.agents.loader import _library, agent_names, find_player, is_ready
from pubzoo.agents.networks.mlp import Network
from pubzoo.envs import red_or_black
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.registry import find_game
from pubzoo.envs.variant import Variant
from tests.helpers import ROOT

GAME = "red_or_black"
NEVER = "observations[:, 0] == 123"  # so that no sample of play shows an edit
FILES = {
    "mine.py": f"""
import pathlib, numpy as np, pubzoo, torch, helper
TABLES = pubzoo.make_batch("{GAME}", 1)
WEIGHTS = pathlib.Path(__file__).with_name("weights.txt")
class Mine(pubzoo.Policy):
    boldness = 1
    def __init__(self):
        self.calls, self.answers, self.rng, self.kinds = 0, {{}}, np.random.default_rng(), {{"a", "b", "c"}}
        self.net = torch.nn.Linear(1, 1, bias=False)
        torch.nn.init.constant_(self.net.weight, 2)
    def probabilities(self, observations, masks):
        self.calls += TABLES.masks.ndim
        self.answers[observations.tobytes()] = masks
        if ({NEVER}).any():
            import rare
            return masks * rare.FACTOR * helper.factor() * float(WEIGHTS.read_text()) + 3
        return masks / 1
""",
    "helper.py": "def factor():\n    return 4\n",
    "rare.py": "FACTOR = 5\n",
    "weights.txt": "6",
}


def kept_as(agent, game=GAME, against=None, **options):
    return _library(Variant(game, options), agent, against)._path


@pytest.fixture
def mine(tmp_path):
    for name, text in FILES.items():
        (tmp_path / name).write_text(text)
    return f"{tmp_path}/mine.py:Mine"


def edit(file, old, new):
    assert old in file.read_text()
    file.write_text(file.read_text().replace(old, new))


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("mine.py", "+ 3", "+ 9"),
        ("mine.py", "boldness = 1", "boldness = 9"),
        ("mine.py", "weight, 2", "weight, 9"),
        ("helper.py", "4", "9"),
        ("rare.py", "5", "9"),
        ("weights.txt", "6", "9"),
    ],
)
def test_an_edit_to_an_agent_is_noticed_however_seldom_it_matters(mine, tmp_path, file, old, new):
    before = kept_as(mine)
    edit(tmp_path / file, old, new)
    assert kept_as(mine) != before


def test_an_edit_to_an_opponent_is_noticed_and_its_place_is_not(mine, tmp_path):
    before = kept_as("random", against=[mine, "random", None])
    assert kept_as("random", against=[None, mine, mine]) == before != kept_as("random")
    edit(tmp_path / "mine.py", "+ 3", "+ 9")
    assert kept_as("random", against=[mine, "random", None]) != before


def test_an_agent_is_the_same_after_use_after_a_comment_and_in_another_process(mine, tmp_path):
    policy = find_player(mine, Variant(GAME, {})).source
    before = kept_as(policy)
    assert kept_as(policy) == before != kept_as(policy, players=3)
    edit(tmp_path / "mine.py", "class Mine", "# A comment\nclass Mine")
    code = f"from tests.test_stale_networks import kept_as; print(kept_as({mine!r}), kept_as('expert'))"
    printed = subprocess.run([sys.executable, "-c", code], cwd=ROOT, capture_output=True, text=True, check=True).stdout
    assert printed.strip() == f"{before} {kept_as('expert')}"


HOUSE_RULE = """
import dataclasses
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.red_or_black import GAME as USUAL, rules
class Rules:
    step, resample, audit = rules.step, rules.resample, rules.audit
    @staticmethod
    @kernel
    def reset(state, stacked):
        rules.reset(state, stacked)
        state.table.scores[0] -= state.table.rng[0] == 1
    @staticmethod
    @kernel
    def legal(state, mask):
        rules.legal(state, mask)
        mask[0] |= state.table.rng[0] == 2
GAME = dataclasses.replace(USUAL, name="edited", rules=Rules)
"""


def test_an_edit_to_any_rule_is_noticed(tmp_path, monkeypatch):
    monkeypatch.setattr("pubzoo.envs.registry._LISTINGS", dict(sys.modules["pubzoo.envs.registry"]._LISTINGS))
    digests = set()
    for old, new in [("", ""), ("== 1", "== 9"), ("== 2", "== 9")]:
        (file := tmp_path / "edited.py").write_text(HOUSE_RULE.replace(old, new))
        digests.add(kept_as("random", file))
    assert len(digests) == 3


@pytest.fixture
def nothing_learned(tmp_path, monkeypatch):
    monkeypatch.setattr("pubzoo.agents.analysis.library.cache_folder", lambda: tmp_path)


@pytest.mark.parametrize("name", pubzoo.games())
def test_networks_are_shipped_for_every_table_size_and_every_baseline(name, nothing_learned):
    game = find_game(name)
    for players in game.options.player_counts():
        assert len(list(shipped_networks(Variant(name, {"players": players})))) == 2
    for other in set(agent_names(game)) - {"cfr"}:
        assert is_ready(Variant(name, {}), against=[other, None, "pretrained"]), other


def test_networks_are_shipped_for_any_card_list_but_no_other_options(nothing_learned):
    for players, options in enumerate(pubzoo.random_variants("four_pints", 3, seed="test"), 2):
        options["cards"]["beers"].reverse()
        assert is_ready(Variant("four_pints", options | {"players": players}), against=["expert"] * (players - 1))
    assert not is_ready(Variant("four_pints", {"reward": "margin"}))


def test_shipped_networks_are_not_for_other_weights_or_an_edited_game(monkeypatch, nothing_learned):
    variant, rules = Variant(GAME, {}), red_or_black.GAME.rules
    arrays = (shipped := find_player("pretrained", variant).source).arrays
    assert is_ready(variant, Network(dict(arrays), shipped.temperature))
    assert not is_ready(variant, Network(arrays | {"bias0": arrays["bias0"] + 1e-6}, shipped.temperature))
    step = rules.step

    @kernel
    def with_a_last_drink(state, action):
        step(state, action)
        state.table.scores[0] -= state.table.over

    edited = type("Rules", (), {"reset": rules.reset, "legal": rules.legal, "step": with_a_last_drink})
    monkeypatch.setattr(red_or_black, "GAME", dataclasses.replace(red_or_black.GAME, rules=edited))
    assert not list(shipped_networks(Variant(GAME, {})))
