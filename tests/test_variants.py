"""Many variants of a game at one set of tables, and one policy for them all."""

import hashlib
import json
import shutil

import numpy as np
import pytest

import pubzoo
from pubzoo.agents.loader import find_player
from pubzoo.envs.core.files import read_toml
from pubzoo.envs.core.rng import many_seeded
from pubzoo.envs.variant import Variant
from pubzoo.train.config import TrainConfig
from tests.helpers import ROOT
from tests.test_command_line import run  # noqa: F401

PINTS, BLUFF = "four_pints", "blind_mans_bluff"
LISTS = pubzoo.random_variants(PINTS, 6, seed=3)
CARD_LISTS = sorted((ROOT / "benchmarks/card_lists").iterdir())
TINY = {"steps": 3000, "tables": 16, "rollout": 16, "hidden": [8], "final_games": 2, "check_games": 2, "checks": 1}
TINY |= {"workers": 1, "quiet": True, "choose_form": False}


def shuffled(options, seed=0):
    beers = options["cards"]["beers"]
    order = np.random.default_rng(seed).permutation(len(beers))
    return options | {"cards": options["cards"] | {"beers": [beers[place] for place in order]}}


def test_drawn_lists_are_playable_and_the_test_set_is_fixed_and_held_out():
    drawn, test = pubzoo.random_variants(PINTS, 500, seed=0), pubzoo.random_variants(PINTS, 50, seed="test")
    for players in (2, 3, 4):
        variants = [Variant(PINTS, options | {"players": players}) for options in drawn + test]
    assert {len(own.options.cards.beers) for own in variants} == set(range(3, 9))
    assert {own.options.slip_spills for own in variants} == {False, True} and all(own.in_order for own in variants)
    assert not any(variants[0].game.levels.unusual(own.options) for own in variants)
    assert drawn[:6] == pubzoo.random_variants(PINTS, 6) and not any(options in drawn for options in test)
    assert hashlib.sha256(json.dumps(test).encode()).hexdigest()[:12] == "d7871a60a589"


def test_generators_from_the_middle_are_those_of_the_whole():
    assert np.array_equal(many_seeded(7, 5, first=3), many_seeded(7, 8)[3:])


@pytest.mark.parametrize(
    ("name", "variants"),
    [(PINTS, [LISTS[0] | {"players": 2}, *LISTS[1:]]), ("kings", [{"players": 3}, {"players": 6, "can": False}])],
)
def test_each_table_of_a_batch_plays_as_its_own_environment(name, variants):
    tables = pubzoo.make_batch(name, seeds=range(len(variants)), variants=variants)
    envs = [pubzoo.make(name, **options) for options in variants]
    for seed, env in enumerate(envs):
        env.reset(seed=seed)
    for _ in range(700):
        for env, observation, mask in zip(envs, tables.observations, tables.masks, strict=True):
            own, features, actions = env.last()[0], env.variant.features, env.variant.actions
            assert np.array_equal(own["observation"], observation[:features]) and not observation[features:].any()
            assert np.array_equal(own["action_mask"], mask[:actions]) and not mask[actions:].any()
        rewards, terminated, _ = tables.step(actions := tables.random_actions())
        for table, env in enumerate(envs):
            env.step(actions[table])
            assert rewards[table].tolist() == [*env.rewards.values()] + [0] * (rewards.shape[1] - env.num_agents)
            if terminated[table]:
                env.reset()
    assert tables.games_begun.max() > 1


@pytest.mark.parametrize("agent", ["expert", "general:1"])
def test_agents_at_a_mixed_batch_play_as_at_each_list_alone(agent):
    lists, settings = [shuffled(own) for own in LISTS[:3]], {"agents": [None, *[agent] * 3], "auto_reset": False}

    def scores(tables):
        while (tables.seats >= 0).any():
            tables.step(tables.masks.argmax(1))
        return tables.final_scores.tolist()

    alone = [scores(pubzoo.make_batch(PINTS, seeds=[n], **settings, **own))[0] for n, own in enumerate(lists)]
    assert scores(pubzoo.make_batch(PINTS, seeds=range(3), variants=lists, **settings)) == alone


@pytest.mark.parametrize(
    ("name", "variants", "cause"),
    [
        (BLUFF, [{"max_bet": 2}, {"max_bet": 5}], "variants 0 and 1 cannot share a network: one has"),
        (PINTS, [{}, {"reward": "margin"}], "cannot share a network: one pays for the margin"),
        (PINTS, [{}, {"players": 9}], "variant 1: .*players must be"),
        (PINTS, [], "the number of variants"),
        (PINTS, {"players": 2}, "must be a list of dicts"),
        (PINTS, "nowhere", "there is no folder nowhere"),
        (PINTS, 2000, "2,000 variants need as many tables"),
        (BLUFF, 5, "has no random variants"),
    ],
)
def test_variants_that_cannot_be_played_are_refused_with_the_cause(name, variants, cause):
    with pytest.raises(pubzoo.BadInput, match=cause):
        pubzoo.make_batch(name, variants=variants)


class Widths(pubzoo.Policy):
    def probabilities(self, observations, masks):
        assert observations.shape[1] == max(Variant(PINTS, own).features for own in LISTS)
        return masks


def test_a_comparison_shares_its_games_and_gives_each_variants_mean(run, tmp_path):  # noqa: F811
    result = pubzoo.compare(PINTS, Widths(), "random", 60, variants=LISTS)
    assert np.allclose(result.by_variant, result.per_game["win"].reshape(6, 10).mean(1))
    sizes = pubzoo.compare(BLUFF, "pretrained", games=40, variants=[{"players": 2, "fold_cost": "matched"}, {}])
    assert sizes.par == (1 / 2 + 1 / 4) / 2 and sizes.per_game["seat"][:20].max() == 1
    folder = shutil.copytree(CARD_LISTS[0].parent, tmp_path / "lists")
    bot = ROOT / "examples/my_bots.py:Cautious"
    status, out, _ = run(
        f"compare --env {PINTS} --agent {bot} --variants {folder} --games 12 --workers 0 --json r.json"
    )
    stored = json.loads((tmp_path / "r.json").read_text())
    assert (status, len(stored["by_variant"]), len(stored["variants"])) == (0, 3, 3) and "Over 3 variants" in out


def test_a_run_on_many_lists_plays_any_list_and_goes_on(tmp_path):
    lists = [own for own in pubzoo.random_variants(PINTS, 400) if len(own["cards"]["beers"]) < 8]
    folder = pubzoo.learn(PINTS, variants=lists, player_counts=[2, 4], out=tmp_path / "run", **TINY)
    assert pubzoo.compare(PINTS, folder, games=6, variants=lists[:3]).games == 6
    assert pubzoo.compare(PINTS, pubzoo.load_run(folder), games=2, players=3).games == 2
    assert pubzoo.compare(PINTS, folder, games=2, cards=CARD_LISTS[-1]).games == 2
    pubzoo.learn(PINTS, resume=folder, steps=6000, quiet=True)
    with pytest.raises(pubzoo.BadInput, match="nothing trains on it"):
        pubzoo.learn(PINTS, variants="test")


def test_with_more_variants_than_tables_every_one_is_played():
    model = pubzoo.SelfPlayPPO("MlpPolicy", "red_or_black", variants=[{"max_steps": n} for n in range(2, 42)], tables=4)
    seen = set()
    model.learn(6000, callback=lambda *_: seen.update(model.tables.room.tables.max_steps.tolist()) or True)
    assert seen == set(range(2, 42))


def test_a_network_of_ones_own_trains_on_many_lists(tmp_path):
    network = f"{ROOT}/examples/own_network.py:Residual"
    folder = pubzoo.learn(PINTS, variants=40, network=network, out=tmp_path / "run", **TINY)
    assert pubzoo.compare(PINTS, f"{folder}@{network}", games=4, variants=LISTS[:2], workers=0).games == 4


def test_a_recurrent_network_and_a_bot_train_on_lists_of_any_width(tmp_path):
    bot = f"{ROOT}/examples/my_bots.py:Cautious"
    folder = pubzoo.learn(PINTS, variants=LISTS, network="gru", opponents=[bot], out=tmp_path / "run", **TINY)
    assert (
        pubzoo.compare(
            PINTS, f"{folder}@greedy", games=4, variants=[shuffled(LISTS[0]), {"cards": CARD_LISTS[-1]}]
        ).games
        == 4
    )


@pytest.mark.parametrize("options", LISTS[:3])
def test_the_order_of_the_beers_does_not_matter_to_the_general_policy(options):
    envs = [pubzoo.make(PINTS, **own) for own in (options, shuffled(options))]
    names, rng = [beer["name"] for beer in options["cards"]["beers"]], np.random.default_rng(0)
    deck = [envs[0].variant.vocabulary["card"][card] for card in envs[0].variant.game.deck(envs[0].variant.options)]
    deck = rng.permutation(deck).tolist()
    assert set(names) <= set(deck)
    for env in envs:
        env.reset(seed=0, options={"deck": deck, "first": 0})
    for _ in range(25):
        odds = [pubzoo.load_agent("general:1", env, env.agent_selection).probabilities(env.last()[0]) for env in envs]
        named = [{move: own[n] for move, n in env.legal_moves().items()} for env, own in zip(envs, odds, strict=True)]
        assert named[0] == pytest.approx(named[1], abs=1e-3)
        move = rng.choice(sorted(named[0]))
        for env in envs:
            env.step(str(move))


def test_pretrained_and_init_take_the_general_policy_where_the_specialist_does_not_fit():
    def weights(name, **options):
        return find_player(name, Variant(PINTS, options)).source.arrays["weight0"]

    assert np.array_equal(weights("pretrained"), weights("pretrained:3"))
    for options in ({"cards": CARD_LISTS[1]}, {"slip_spills": True}):
        assert np.array_equal(weights("pretrained", **options), general := weights("general:1", **options))
        model = pubzoo.SelfPlayPPO("MlpPolicy", PINTS, init="pretrained", **options)
        assert np.array_equal(model.as_policy().arrays["weight0"], general)
    with pytest.raises(pubzoo.BadInput, match="trained with other cards, so it cannot read these observations"):
        weights("pretrained:3", cards=CARD_LISTS[1])
    assert pubzoo.compare(PINTS, "general:1", "rulebook", 1000, variants=5).win_rate > 0.35


def test_the_general_policy_never_trained_on_a_list_that_it_is_measured_on():
    def plain(variant):
        cards = variant.options.cards
        return str((sorted((beer.price, beer.points, beer.copies) for beer in cards.beers), cards.money, cards.events))

    runs = map(read_toml, (ROOT / "agents/pretrained").glob("*.general-1.*toml"))
    configs = [TrainConfig(**{key: made[key] for key in ("env", "variants", "seed", "steps")}) for made in runs]
    trained = [member for config in configs for member in config.variant().members]
    measured = [{}, *({"cards": path} for path in CARD_LISTS), *pubzoo.random_variants(PINTS, 50, "test")]
    assert set(map(plain, trained)).isdisjoint(plain(Variant(PINTS, options)) for options in measured)


def test_a_list_far_outside_gets_one_warning_with_the_command():
    cards = LISTS[0]["cards"] | {"events": {"drunk": 30, "elbowing": 1, "slip": 0, "happy_hour": 0}}
    with pytest.warns(UserWarning, match="30 Drunk cards.*pubzoo train --env four_pints .*--init pretrained") as said:
        pubzoo.compare(PINTS, "pretrained", "general:1", 4, cards=cards)
    assert len(said) == 1


def test_frozen_layers_need_a_policy_to_start_from():
    with pytest.raises(pubzoo.BadInput, match="frozen_layers does nothing without init"):
        pubzoo.learn(BLUFF, frozen_layers=1)
