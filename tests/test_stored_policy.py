"""What a run stores: the form of its policy, whom that met, and the configs of the shipped ones."""

import shutil

import pytest
import torch

import pubzoo
from pubzoo.agents.loader import Player, find_player
from pubzoo.agents.networks.policy_file import read_policy
from pubzoo.agents.networks.shipped import SHIPPED
from pubzoo.agents.panel import panel
from pubzoo.agents.provenance import members_met
from pubzoo.envs.variant import Variant
from pubzoo.testing.playing import dealt
from pubzoo.train.config import resolve
from pubzoo.train.runs.stored_policy import Form, forms
from tests.training import SMALL

BLUFF = "blind_mans_bluff"
MEMBER = SHIPPED / f"{BLUFF}-v0.safetensors"  # pretrained:1


def model_for(game=BLUFF, **settings):
    return pubzoo.SelfPlayPPO("MlpPolicy", game, **SMALL | settings)


def test_a_recipes_temperature_is_a_wish_and_a_named_one_is_kept():
    assert [form.temperature for form in forms(resolve({"env": "kings"}))] == [0.1, 0.215, 0.464, 1] * 2
    assert forms(resolve({"env": "kings", "averaging": 0.5})) == forms(resolve({"env": "kings"}))[:4]
    assert forms(resolve({"env": "kings", "temperature": 0.5})) == [Form(True, 0.5)]


@pytest.mark.parametrize(("damage", "wanted"), [("average", Form(False, 0.1)), ("latest", Form(True, 0.1))])
def test_the_form_that_plays_best_is_stored(damage, wanted, tmp_path):
    """One set of weights is the shipped policy's, made unsure, and the other is untrained."""
    good = find_player("pretrained", Variant("red_or_black", {})).source.arrays
    good = good | {name: good[name] / 10 for name in ("weight2", "bias2")}
    model = model_for("red_or_black", hidden=[64, 64], choose_form=True).learn(1)
    if damage == "latest":
        model.stored.average = good
    else:
        model.policy.load_state_dict({name: torch.tensor(array) for name, array in good.items()})
        model.provenance.stop_learning(model.policy)
    model.save(tmp_path / "model.zip")
    header, arrays = read_policy(tmp_path / "model.zip")
    assert (arrays["weight0"] == good["weight0"]).all() and header.temperature < 0.3
    assert pubzoo.SelfPlayPPO.load(tmp_path / "model.zip").stored_form().averaged == wanted.averaged


def test_a_policy_whose_likeliest_move_is_not_yet_its_best_is_not_sharpened():
    """It leans towards drawing for ever, which a low temperature would make certain."""
    model = model_for("four_pints", choose_form=True, learning_rate=0, opponents=["random"], max_steps=300)
    model.policy.bias1.data[dealt("four_pints", {}).legal_moves()["draw"]] += 1
    assert model.learn(1).as_policy().temperature > 0.4


def met(model, folder):
    model.save(folder / "model.zip")
    return members_met(find_player(folder / "model.zip", model.variant), panel(model.variant).members, model.variant)


def test_a_member_is_known_by_its_weights_or_its_rule_under_any_name(tmp_path):
    tables = pubzoo.make_batch(BLUFF, 2)
    copy = shutil.copy(MEMBER, tmp_path / "copy.safetensors")
    for opponent in (MEMBER, copy, f"{copy}@any", pubzoo.load_run(copy), pubzoo.load_policy("pretrained:1", tables)):
        assert met(model_for(opponents=[opponent]).learn(1), tmp_path) == ["pretrained:1"]
    renamed = Player("other", find_player("casual", tables.variant).source)
    assert met(model_for(opponents=[renamed], imitation=1).learn(1), tmp_path) == ["expert", "casual"]
    assert met(model_for(opponents=[model_for().as_policy(), "crowd"]).learn(1), tmp_path) == []
    assert model_for(opponents=["casual"], opponent_share=0).learn(1).provenance.met == set()


def test_met_is_unknown_after_a_users_code_or_weights_from_outside(tmp_path):
    class Wraps(pubzoo.Policy):
        inner = pubzoo.load_run(MEMBER)

        def probabilities(self, observations, masks):
            return self.inner.probabilities(observations, masks)

    taught = model_for(opponents=["expert"]).learn(1)

    def load(model):
        model.policy.load_state_dict(taught.policy.state_dict())

    by_sb3, by_torch = model_for(), model_for(averaging=0.9).learn(1)
    by_sb3.set_parameters(taught.get_parameters())
    load(by_torch)
    assert (by_torch.as_policy().arrays["bias1"] == taught.policy.bias1.detach().numpy()).all()
    born_taught = pubzoo.SelfPlayPPO(lambda *sizes: taught.policy, BLUFF, **SMALL)
    for model in (model_for(opponents=[Wraps()]), by_sb3, by_torch):
        assert met(model.learn(1), tmp_path) is None
    assert born_taught.learn(1).provenance.met is None


@pytest.mark.parametrize("file", sorted(SHIPPED.glob("*.safetensors")), ids=lambda file: file.stem)
@pytest.mark.filterwarnings("ignore:.*has imitation_span")
def test_a_shipped_policy_comes_with_its_whole_config(file):
    header, _ = read_policy(file)
    if header.command.startswith("pubzoo train"):
        # Thousands of variants take seconds at each table size, so a few stand for them there.
        few = {"variants": 8} if header.varied else {}
        assert resolve(few, file.with_suffix(".toml")).training_variant().players >= header.options["players"]
        config = resolve({"player_counts": []}, file.with_suffix(".toml"))
        assert (config.env, config.variant().option_values(), config.hidden) == (
            header.game,
            header.options,
            header.hidden,
        )
        assert config.temperature == header.temperature and config.steps == pytest.approx(header.decisions, rel=0.05)
        assert "recipe = false" in file.with_suffix(".toml").read_text()
