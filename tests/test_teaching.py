"""A search's targets, and the student that learns them."""

import numpy as np
import pytest

import pubzoo
from pubzoo.agents.loader import find_analyser, find_player
from pubzoo.agents.networks.arrays_file import load_arrays
from pubzoo.agents.networks.mlp import Network
from pubzoo.agents.networks.policy_file import read_policy
from pubzoo.benchmarks import teach as script
from pubzoo.benchmarks.distillation.student import Course, distill
from pubzoo.benchmarks.distillation.targets import Targets, find_targets, joined, legal_logits
from pubzoo.envs.four_pints.state import DRAW, PASS
from pubzoo.envs.variant import Variant
from pubzoo.train.config import resolve

VARIANT, FIRST = Variant("four_pints", {}), "pretrained:2"
COURSE = Course(games=[1], logit_worth=0.002, old_share=0.1, old_weight=1, barrier=0)


@pytest.fixture(scope="module")
def first():
    return find_player(FIRST, VARIANT).source


@pytest.fixture(scope="module")
def targets(first):
    return find_targets(find_analyser(VARIANT, FIRST), first, 64, np.random.default_rng(0))


def test_targets_try_legal_moves_against_the_likeliest_and_mostly_late(targets):
    tried, rows = ~np.isnan(targets.gains), np.arange(len(targets.gains))
    assert np.isfinite(targets.logits[tried]).all() and set(tried.sum(1)) == {2, 3, 4}
    assert (targets.gains[rows, targets.logits.argmax(1)] == 0).all()
    assert np.nanmean(targets.gains[targets.logits < -5]) < np.nanmean(targets.gains[targets.logits > -2]) - 0.005
    rounds_left = [VARIANT.decode(seen.astype(np.float32))["rounds_left"] for seen in targets.observations]
    assert np.mean(np.equal(rounds_left, 0)) > 0.5


def test_a_student_follows_the_mean_of_noisy_gains_and_not_their_usual_sign(first, targets):
    """Passing loses a little nine times in ten, and gains more in the tenth."""
    asked = np.flatnonzero(np.isfinite(targets.logits[:, [DRAW, PASS]]).all(1))[:20].repeat(100)
    made_up = targets._make(part[asked] for part in targets)
    made_up.gains[:] = np.where(np.isfinite(made_up.logits), 0, np.nan)
    made_up.gains[:, PASS] = np.where(np.arange(len(asked)) % 10, -0.02, 0.6)
    config = resolve({"env": "four_pints", "tables": 64, "minibatch": 256, "epochs": 30, "learning_rate": (0.01, 0)})
    student, observations = distill(first, made_up, config, COURSE), made_up.observations.astype(np.float32)
    before, after = (legal_logits(net.outputs(observations), np.isfinite(made_up.logits)) for net in (first, student))
    assert np.mean(before[:, PASS] == 0) < 0.2 and np.mean(after[:, PASS] == 0) > 0.8


def test_the_script_makes_a_policy_that_gains_by_its_targets_and_keeps_them(first, tmp_path):
    course = COURSE.model_dump() | {"games": [4, 4]}
    lines = [f'env = "four_pints"\ninit = "{FIRST}"\nopponents = ["crowd"]\ntables = 16\nepochs = 40\n[course]']
    (tmp_path / "teach.toml").write_text("\n".join(lines + [f"{key} = {value}" for key, value in course.items()]))
    weights = []
    for _ in range(2):
        script.main(tmp_path / "teach.toml", tmp_path / "out")
        header, arrays = read_policy(tmp_path / "out")
        weights.append(arrays["weight0"])
    assert header.met == ["crowd"] and len(list(tmp_path.glob("out/targets-*"))) == 2 and np.array_equal(*weights)
    assert pubzoo.compare("four_pints", tmp_path / "out", "casual", 200).win_rate > 0.5
    found = joined(Targets(**load_arrays(file, script.TARGETS_FORMAT)[1]) for file in tmp_path.glob("out/targets-*"))

    def gain(net):
        """What its likeliest moves gained in the search, over the guide's."""
        logits = legal_logits(net.outputs(found.observations.astype(np.float32)), ~np.isnan(found.gains))
        return found.gains[np.arange(len(logits)), logits.argmax(1)].sum()

    assert gain(Network(arrays)) - gain(first) > 0.25 * (np.nanmax(found.gains, 1).sum() - gain(first)) > 0
