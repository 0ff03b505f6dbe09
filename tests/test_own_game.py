"""A user's own game: from a file or a package, in other processes, and under the shared suite."""

import json
import pickle

import gymnasium
import pettingzoo
import pytest

import pubzoo
from pubzoo.envs import registry
from pubzoo.testing import check_game, check_secrets, play_randomly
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


@pytest.mark.parametrize("example", ["relay", "house_rule"])
def test_the_examples_pass_the_shared_suite(example):
    check_game(ROOT / f"examples/{example}.py")


def test_the_house_rule_changes_its_own_game_alone():
    for name, mover in ((ROOT / "examples/house_rule.py", "player_0"), ("ninety_nine", "player_1")):
        env = table(name, "QC")
        env.step("play Q")
        assert env.agent_selection == mover
        assert ("House rule" in env.rules_text()) == (name != "ninety_nine")
    assert pubzoo.compare("queens_again", "expert", "random", 200).win_rate > 0.25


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
