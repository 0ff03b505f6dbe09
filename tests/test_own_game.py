"""A user's own game: from a file or a package, in other processes, and under the shared suite."""

import json
import pickle

import gymnasium
import pettingzoo
import pytest

import pubzoo
from pubzoo.agents.loader import agent_names, baselines
from pubzoo.agents.panel import panel
from pubzoo.envs import registry
from pubzoo.testing import check_game, check_secrets, play_randomly
from pubzoo.train.config import resolve
from tests.helpers import ROOT, python, table

RELAY = (ROOT / "examples/relay.py").read_text()
UNREGISTERED = RELAY[: RELAY.index('register("relay"')]


@pytest.fixture(autouse=True)
def _forget_new_games():
    registries = (registry._LISTINGS, gymnasium.registry, pettingzoo.aec_registry)
    before = [dict(one) for one in registries]
    yield
    for one, entries in zip(registries, before, strict=True):
        one.clear()
        one.update(entries)


@pytest.fixture
def game_file(tmp_path):
    def write(source=UNREGISTERED):
        (tmp_path / "my_game.py").write_text(source)
        return tmp_path / "my_game.py"

    return write


@pytest.mark.parametrize("example", ["relay", "house_rule", "up_or_down"])
def test_the_examples_pass_the_shared_suite(example):
    check_game(ROOT / f"examples/{example}.py")


def test_the_house_rule_changes_its_own_game_alone():
    for name, mover in ((ROOT / "examples/house_rule.py", "player_0"), ("ninety_nine", "player_1")):
        env = table(name, "QC")
        env.step("play Q")
        assert env.agent_selection == mover
        assert ("House rule" in env.rules_text()) == (name != "ninety_nine")
    assert pubzoo.compare("queens_again", "expert", "random", 200).win_rate > 0.25


def test_a_seat_may_go_down_once():
    env = pubzoo.make(ROOT / "examples/up_or_down.py")
    env.reset(0, {"position": {"hands": [["5", "K"]], "due": "7"}})
    env.step("go down")
    assert list(env.legal_moves()) == ["lay 5", "lay K"]
    env.step("lay 5")
    env.step("done")
    assert env.history("player_1")[-1] == "player_0 claims 1 × 5"


def derived(game_file, changes="", more=""):
    return pubzoo.make(
        game_file(f"""
import dataclasses
from pubzoo.envs.bullshit import GAME as B
GAME = dataclasses.replace(B, name="mine", {changes})
{more}
""")
    ).variant


def recipe(name):
    return resolve({"env": name}).model_dump(exclude={"env"})


def test_a_house_rule_inherits_the_suite(game_file, capsys):
    own, parents = derived(game_file), pubzoo.make("bullshit").variant
    assert recipe("mine") == recipe("bullshit")
    assert panel(own).rule_based == panel(parents).rule_based
    assert panel(own).networks == tuple(f"{name}@any" for name in panel(parents).networks)
    assert len(panel(own).strangers) == len(panel(parents).strangers)
    results = [pubzoo.compare(name, "pretrained@any", "crowd", 8, workers=1) for name in ("mine", "bullshit")]
    assert results[0].margin == results[1].margin and "inherit" not in capsys.readouterr().err
    with pytest.raises(pubzoo.BadInput, match=r"trained on bullshit-v0.*@any"):
        pubzoo.compare("mine", "pretrained", games=8)


def test_a_house_rules_own_bots_join_its_parents(game_file):
    bots = baselines(derived(game_file, more="def expert(view, mask, weights): pass\nBASELINES = [expert]").game)
    assert "casual" in bots and not bots["expert"].__module__.startswith("pubzoo.agents")


@pytest.mark.parametrize(
    ("moves", "lost", "opponents"),
    [("B.moves(*given) + ['shrug']", "shipped policies", ["crowd"]), ("B.moves(*given)[:-1]", "bots", [])],
)
def test_a_house_rule_says_once_what_it_cannot_inherit(game_file, capsys, moves, lost, opponents):
    own = derived(game_file, f"moves=lambda *given: {moves}")
    assert list(recipe("mine")["opponents"]) == opponents and recipe("mine")["hidden"] == recipe("bullshit")["hidden"]
    assert ("expert" in agent_names(own.game)) == bool(opponents) and not panel(own).networks
    assert not any("pretrained" in name for name in agent_names(own.game))
    assert capsys.readouterr().err.count(f"mine cannot inherit bullshit's {lost}") == 1


@pytest.mark.parametrize(
    ("right", "wrong", "message"),
    [
        ("    if seat == state.table.first:\n", "    if True:\n", "check_secrets.*observation depends on"),
        ("if seat != state.table.first:", "if False:", "check_secrets.*resample leaves a trace"),
        ('Scene("Pick a door."', "Scene(str(state.card)", "check_secrets.*text"),
        ("left == CARDS - 1", "left == CARDS", "check_invariants"),
        ('f"door {door}"', '"door"', "check_masks.*share a name"),
    ],
)
def test_the_suite_finds_a_planted_fault(game_file, right, wrong, message):
    assert right in UNREGISTERED
    with pytest.raises(AssertionError, match=message):
        check_game(game_file(UNREGISTERED.replace(right, wrong)))


def test_a_game_that_tells_everyone_its_secret_does_not_pass_for_safe(game_file):
    told = UNREGISTERED.replace("only(state.table.first)", "EVERYONE").replace("event, only,", "EVERYONE, event,")
    told = told.replace("if seat != state.table.first:", "if False:")
    with pytest.raises(AssertionError, match="twins proved nothing"):
        check_secrets(game_file(told), [{}])


def test_an_edited_file_is_run_again(game_file):
    assert pubzoo.make(game_file()).variant.game.title == "Relay"
    assert pubzoo.make(game_file(UNREGISTERED.replace('"Relay"', '"Baton"'))).variant.game.title == "Baton"
    assert pubzoo.make("relay").variant.game.title == "Baton"


def test_a_table_for_two_is_the_default_where_four_cannot_sit(game_file):
    assert pubzoo.make(game_file(UNREGISTERED.replace("seats(2, 4)", "seats(2, 2)"))).variant.players == 2


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("", "has no GAME"),
        ("def (", "could not be loaded: SyntaxError"),
        ("raise SystemExit(3)", "could not be loaded: SystemExit"),
        (UNREGISTERED.replace('name="relay"', 'name="kings"'), "a name of its own"),
        (UNREGISTERED.replace("    table: Table\n    card: int", "    card: int\n    table: Table"), "first field"),
        (UNREGISTERED.replace('only", DOORS', 'only", 600'), "to 512, not 600"),
        (UNREGISTERED.replace("right_door: Floats", "right_door: Doubles"), "must be `float`"),
    ],
    ids=range(7),
)
def test_a_file_that_holds_no_usable_game(game_file, source, message):
    with pytest.raises(pubzoo.BadInput, match=message):
        pubzoo.make(game_file(source))


def test_a_version_must_be_the_one_registered_and_a_bare_name_stays_v0(game_file):
    pubzoo.register("bullshit", 1)
    with pytest.raises(pubzoo.BadInput, match=r"bullshit-v1 is registered .* whose GAME is bullshit-v0"):
        pubzoo.make("bullshit-v1")
    assert pubzoo.make("bullshit").variant.game.id == "bullshit-v0"
    assert "bullshit-v1" in registry.game_ids() and pubzoo.games().count("bullshit") == 1


def test_a_record_never_runs_the_file_that_it_names(game_file, tmp_path):
    path = game_file(f"open({str(tmp_path / 'ran')!r}, 'w')")
    with pytest.raises(pubzoo.BadInput, match="would be run"):
        pubzoo.replay(table("bullshit").record() | {"game": str(path)})
    assert not (tmp_path / "ran").exists()


def test_a_game_reaches_a_process_that_lacks_its_file(game_file):
    env = play_randomly(table(path := game_file()), 1)
    parcels = [pickle.dumps(thing).hex() for thing in (gymnasium.spec("pubzoo/relay-v0"), env)]
    path.unlink()
    code = """
import gymnasium, json, pickle, sys
spec, env = map(bytes.fromhex, json.load(sys.stdin))
gymnasium.make(pickle.loads(spec)).reset(seed=0)
print(json.dumps(pickle.loads(env).history("player_0")))
"""
    done = python("-c", code, text=json.dumps(parcels))
    assert done.returncode == 0, done.stderr
    assert json.loads(done.stdout) == env.history("player_0")


def test_an_installed_package_adds_its_game(game_file, tmp_path):
    game_file()
    (info := tmp_path / "my_game-1.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: my-game\nVersion: 1\n")
    (info / "entry_points.txt").write_text("[pubzoo.games]\nrelay = my_game\n")
    code = """
import sys; sys.path.append(sys.argv[1])
import pettingzoo, pubzoo
print(pubzoo.games()[-1], "my_game" in sys.modules, pettingzoo.make("aec", "pubzoo/relay-v0"))
"""
    done = python("-c", code, tmp_path)
    assert done.stdout == "relay False relay_v0\n", done.stderr
