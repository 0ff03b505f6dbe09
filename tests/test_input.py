"""Bad input gets a clear error and changes nothing; files work as people really save them."""

import json
import pickle

import numpy as np
import pytest
import safetensors.numpy

import pubzoo
from pubzoo.agents.networks.arrays_file import save_arrays
from pubzoo.agents.networks.policy_file import read_policy
from pubzoo.envs.core.engine import MAX_FEATURES
from pubzoo.envs.core.files import CONFIGS, read_json
from pubzoo.envs.core.options import MAX_DRINKS_AT_ONCE, MAX_STEPS
from pubzoo.envs.registry import find_game
from pubzoo.train.config import resolve
from tests.helpers import moves, play_randomly, shipped_policy, table

CARDS = (CONFIGS / "four_pints_cards.toml").read_text("utf-8")


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("poker", {}, "choose from: four_pints, bullshit"),
        ("kings", {"tight_bounds": "no"}, "tight_bounds must be True or False"),
        ("kings", {"plyers": 3}, "unknown option 'plyers'; did you mean 'players'"),
        ("bullshit", {"players": 2}, "from 3 to 6, not 2"),
        ("bullshit", {"players": 3.5}, "whole number"),
        ("bullshit", {"reward": "wins"}, "'win' or 'margin' or 'score'"),
        ("bullshit", {"play_on": "maybe"}, "true or false"),
        ("bullshit", {"render_mode": "video"}, "human, ansi, rgb_array"),
        ("bullshit", {"max_steps": 10**9}, "to 100000"),
        ("kings", {"groups": ["guy"]}, "each of 4 seats"),
        ("kings", {"beer": 10**12}, "to 1000"),
        ("screw_the_dealer", {"inattention": float("nan")}, "from 0 to 1"),
        ("four_pints", {"cards": "nowhere.toml"}, "cannot read nowhere.toml"),
    ],
)
def test_a_bad_option_names_the_valid_ones(name, options, message):
    with pytest.raises(ValueError, match=message) as caught:
        pubzoo.make(name, **options)
    assert "\n" not in str(caught.value)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"options": {"first": 4}}, "from 0 to 3"),
        ({"options": {"deck": ["1X"]}}, "unknown card '1X'"),
        ({"options": {"deck": ["2H", "2h"]}}, "2H 2 times"),
        ({"options": {"deck": "2H"}}, "a list"),
        ({"options": {"frist": 1}}, "'frist'; did you mean 'first'"),
        ({"options": {"options": {"first": 1}}}, "unknown option of reset"),
        ({"seed": -1}, "seed must be"),
    ],
)
def test_a_bad_reset_leaves_the_game(arguments, message):
    env = play_randomly(table("bullshit"), 9)
    before = env.record()
    with pytest.raises(ValueError, match=message):
        env.reset(**arguments)
    assert env.record() == before


def test_nothing_works_before_reset():
    env = pubzoo.make("kings")
    for call in (lambda: env.step(0), env.last, env.agent_iter, env.legal_moves):
        with pytest.raises(ValueError, match="reset"):
            call()


@pytest.mark.parametrize("name", pubzoo.games())
def test_no_score_can_overflow_within_the_limits(name):
    """The worst is Kings: a seat drinks at most this for each of 52 cards, doubled, and for every mate."""
    assert max(MAX_STEPS * MAX_DRINKS_AT_ONCE, 52 * 2 * 10 * 12 * MAX_DRINKS_AT_ONCE) < 2**28
    fields = find_game(name).options.model_fields
    largest = {key: rule.le for key, field in fields.items() for rule in field.metadata if hasattr(rule, "le")}
    batch = pubzoo.make_batch(name, tables=4, seed=0, **largest | {"reward": "score"})
    totals = sum(batch.step(batch.random_actions())[0].copy() for _ in range(3000))
    assert np.abs(totals).max() < 2**28
    assert batch.variant.view_size <= MAX_FEATURES


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda a: a[:-1], r"shape \(8,\)"),
        (lambda a: a[:, None], r"shape \(8,\)"),
        (lambda a: a.astype(float), "integers, not float64"),
        (lambda a: [*a[:5], None, *a[6:]], "table 5"),
        (lambda a: np.where(np.arange(8) == 6, -1, a), "table 6 cannot play -1"),
        (lambda a: np.where(np.arange(8) == 6, 2**40, a), "table 6"),
        (lambda a: np.where(np.arange(8) == 7, 14, a), "table 7 cannot play 14; its legal moves: lay"),
    ],
)
def test_wrong_actions_change_no_table(spoil, message):
    batch = pubzoo.make_batch("bullshit", tables=8, seed=0, threads=2)
    before = batch.states.copy()
    with pytest.raises(ValueError, match=message):
        batch.step(spoil(batch.random_actions()))
    assert np.array_equal(batch.states, before)


def test_the_batchs_masks_cannot_be_spoiled():
    with pytest.raises(ValueError, match="read-only"):
        pubzoo.make_batch("bullshit", tables=2).masks[:] = 1


@pytest.mark.parametrize(
    "data",
    [
        CARDS.replace("\n", "\r\n").encode(),
        CARDS.encode("utf-8-sig"),
        CARDS.replace("format = 1", "").encode(),
    ],
)
def test_a_card_list_as_people_save_it(tmp_path, data):
    (tmp_path / "cards.toml").write_bytes(data)
    assert (
        pubzoo.make("four_pints", cards=tmp_path / "cards.toml").variant.options == table("four_pints").variant.options
    )


def test_a_beer_with_accents_is_played_and_kept_in_the_record(tmp_path):
    path = tmp_path / "cards.toml"
    path.write_text(CARDS.replace("Lager", "Ko\u0308lsch <b>"), "utf-8")
    env = table("four_pints", ["KÖLSCH <B>", "5"], cards=str(path))
    path.unlink()
    assert "buy Kölsch <b>" in moves(env) == moves(pubzoo.replay(json.loads(json.dumps(env.record()))))


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (CARDS.encode("cp1252"), "not UTF-8"),
        (CARDS.encode("utf-16"), "not UTF-8"),
        (CARDS.replace("drunk", "Drunk").encode(), "unknown option 'Drunk'; did you mean 'drunk'"),
        (CARDS.replace("price = 3", 'price = "3,50"').encode(), "beers.1.price"),
        (CARDS.encode()[:420], "cut off"),
        (b"#" * 200_000, "limit of 100,000 bytes"),
        (b"a = " + b"[" * 5000, "malformed"),
    ],
    ids=range(7),
)
def test_a_card_list_that_cannot_be_read_names_the_cause(tmp_path, data, message):
    (tmp_path / "cards.toml").write_bytes(data)
    with pytest.raises(ValueError, match=message):
        pubzoo.make("four_pints", cards=tmp_path / "cards.toml")


def test_flags_lie_over_a_config_file_and_that_over_the_recipe(tmp_path):
    (tmp_path / "c.toml").write_bytes('env = "bullshit"\r\ntables = 8\r\nseed = 1\r\n'.encode("utf-8-sig"))
    config = resolve({"seed": 2, "steps": 5}, tmp_path / "c.toml")
    assert (config.tables, config.seed, config.steps, config.seconds) == (8, 2, 5, None)
    assert config.opponents == resolve({"env": "bullshit"}).opponents
    with pytest.raises(ValueError, match="at most"):
        resolve({"env": "bullshit", "tables": 200_000})


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda r: r | {"format": 99}, "upgrade pubzoo"),
        (lambda r: r | {"game": "kings-v9"}, "unknown game"),
        (lambda r: r | {"moves": r["moves"][:-1]}, "edited or damaged"),
        (lambda r: r | {"moves": ["x"] * 200_000}, "at most 100000"),
        (lambda r: {key: value for key, value in r.items() if key != "deck"}, "deck is missing"),
        (lambda r: [r], "no format number"),
    ],
)
def test_a_spoiled_record(edit, message):
    with pytest.raises(ValueError, match=message):
        pubzoo.replay(edit(play_randomly(table("kings"), 20).record()))


def test_a_cut_off_record(tmp_path):
    (tmp_path / "r.json").write_text(json.dumps(table("kings").record())[:-9])
    with pytest.raises(ValueError, match="cut off"):
        read_json(tmp_path / "r.json")


class Payload:
    def __init__(self, path):
        self.path = path

    def __reduce__(self):
        return open, (str(self.path), "w")


def test_a_spoiled_policy(tmp_path):
    env, path, marker = table("pyramid"), tmp_path / "policy.safetensors", tmp_path / "ran"
    data = shipped_policy(env.variant.game).read_bytes()
    header, arrays = read_policy(shipped_policy(env.variant.game))
    stored = header.model_dump()
    for spoil, message in [
        (lambda: path.write_bytes(data[:-9]), "cut off"),
        (lambda: path.write_bytes(data[:-9] + b"123456789"), "checksum"),
        (lambda: path.write_bytes(pickle.dumps(Payload(marker))), "not a safetensors"),
        (lambda: safetensors.numpy.save_file(arrays, path), "no format number"),
        (lambda: save_arrays(path, stored | {"format": 99}, arrays), "upgrade pubzoo"),
        (lambda: save_arrays(path, stored | {"game": "pyramid-v1"}, arrays), "trained on pyramid-v1"),
        (lambda: save_arrays(path, stored | {"layout": "other"}, arrays), "before the game was changed"),
        (lambda: save_arrays(path, stored, arrays | {"bias0": arrays["bias0"][1:]}), "layers"),
        (lambda: save_arrays(path, stored, arrays | {"bias0": arrays["bias0"] * np.nan}), "not finite"),
    ]:
        spoil()
        with pytest.raises(ValueError, match=message):
            pubzoo.load_agent(tmp_path, env, "player_0")
    assert not marker.exists()


def test_a_policy_for_other_options_is_refused():
    with pytest.raises(ValueError, match="play_on=False, not True"):
        pubzoo.load_agent("pretrained", table("bullshit", play_on=True), "player_0")
