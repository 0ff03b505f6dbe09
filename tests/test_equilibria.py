"""Magnetic mirror descent, and exact NashConv in a run's log."""

import dataclasses
import runpy

import numpy as np
import pytest
import torch

import pubzoo
from pubzoo.agents.search.game_tree import GameTree
from pubzoo.benchmarks.equilibria import mixed
from pubzoo.envs.variant import Variant
from pubzoo.train.config import resolve
from pubzoo.train.runs.run_files import NASH_CONV, read_progress
from tests.helpers import ROOT
from tests.test_ppo import a_minibatch, model_for
from tests.training import SMALL, train

BLUFF = "blind_mans_bluff"
TINY = {"players": 2, "fold_cost": "matched", "ranks": 4, "max_bet": 3}


def logged(run):
    return [row[NASH_CONV] for row in read_progress(run) if NASH_CONV in row]


def test_mmd_nears_an_equilibrium_and_the_log_and_the_report_show_it(tmp_path):
    sizes = {"tables": 256, "rollout": 8, "minibatch": 256, "checks": 4, "check_games": 4, "final_games": 4}
    run = pubzoo.learn(BLUFF, config="mmd", options=TINY, steps=300_000, workers=1, out=tmp_path, quiet=True, **sizes)
    curve, exact = logged(run), pubzoo.exploit(BLUFF, run, exact=True, **TINY).as_json()["nash_conv"]
    assert len(curve) == 5 and curve[-1] == pytest.approx(exact, abs=0.005) and exact < 0.15 * curve[0]
    assert 'alt="Plot: nash_conv"' in pubzoo.report(run).read_text() and (run / "nash_conv.png").exists()


@pytest.mark.parametrize(
    "settings", [{}, {"options": TINY, "network": "gru"}, {"variants": [TINY, TINY | {"ranks": 3}]}]
)
def test_a_run_that_cannot_be_solved_trains_without_it(tmp_path, settings):
    run = train(tmp_path, BLUFF, steps=500, **settings)
    assert read_progress(run) and not logged(run)


@pytest.mark.parametrize("name", pubzoo.games())
def test_mmd_is_self_play_with_a_magnet_in_any_game(name):
    config = resolve({"env": name}, "mmd")
    assert (config.opponent_share, config.teacher, config.temperature, config.margin_bonus) == (
        0,
        "snapshot",
        1,
        (0, 0),
    )


def test_the_kl_penalty_is_on_average_the_divergence_from_the_policy_that_played():
    model = model_for(BLUFF, entropy=0, value_weight=0, kl_penalty=2, **SMALL | {"tables": 2048})
    batch = a_minibatch(model)

    def distribution():
        logits = model.policy(batch.observations)[0].detach()
        return torch.distributions.Categorical(logits=logits.masked_fill(batch.masks == 0, -1e9))

    old = distribution()
    list(model.policy.parameters())[-1].data[:-1] += torch.linspace(-1, 1, model.variant.actions)
    losses, _ = model.losses(dataclasses.replace(batch, advantages=torch.zeros_like(batch.returns)))
    wanted = torch.distributions.kl_divergence(distribution(), old).mean().item()
    assert wanted > 0.05 and losses.mean().item() == pytest.approx(2 * wanted, rel=0.03)


def test_the_benchmarks_exact_mixture_earns_what_psros_drawn_one_does():
    example, weights = runpy.run_path(str(ROOT / "examples/psro.py")), {"rock": 0.6, "random": 0.4}
    tree = GameTree(Variant(BLUFF, example["OPTIONS"]))
    mixture, other = mixed(tree, weights), mixed(tree, {"bluffer": 1})

    def earns(policy):
        """Against `bluffer`, over both seats."""
        total = 0.0
        for seat in range(2):
            own = tree.walk(tree.uniform(), seat).reach.any(1, keepdims=True)
            total += tree.walk(np.where(own, policy, other), seat).value / 2
        return total

    exact = earns(mixture)
    assert exact == pytest.approx(sum(weight * earns(mixed(tree, {name: 1})) for name, weight in weights.items()))
    played = pubzoo.compare(BLUFF, example["Mixture"](weights), "bluffer", 20_000, workers=0, **example["OPTIONS"])
    assert played.margin == pytest.approx(exact, abs=0.08)
