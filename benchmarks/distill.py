"""Make a shipped policy that copies a slower network.

python benchmarks/distill.py SETTINGS.toml OUT_FOLDER

The teacher learns by PPO, with a network of its own. The student has the default network, which plays many times as
fast and needs no torch. It plays at the same tables, and learns what the teacher would have done there.

The settings are the teacher's training config, with no recipe under it. The table `[student]` has what differs for
the student. A teacher that is already in the folder goes on, or is used as it is.
"""

from pathlib import Path
from typing import Any, cast

import torch
import typer
from torch import Tensor, nn

from pubzoo.agents.networks.mlp import Network
from pubzoo.agents.networks.policy_file import MLP, POLICY_FILE, read_policy, save_policy
from pubzoo.agents.networks.trained import load_run
from pubzoo.train.buffer import Minibatch
from pubzoo.train.config import TrainConfig
from pubzoo.train.job import resume, train
from pubzoo.train.parts.distribution import ILLEGAL, MaskedCategorical
from pubzoo.train.ppo import SelfPlayPPO
from pubzoo.train.runs.plan import Given, Plan
from pubzoo.train.runs.run_files import SUMMARY
from pubzoo.train.settings.config_file import read_config_file

SHARPENING = 2  # multiplies the teacher's logits, so that the student spends itself on the likeliest move


class Distillation(SelfPlayPPO):
    teacher: nn.Module

    def losses(self, batch: Minibatch) -> tuple[Tensor, dict[str, Tensor]]:
        with torch.no_grad():
            wanted, wanted_values = self.teacher(batch.observations)
            probs = (SHARPENING * wanted).masked_fill(batch.masks == 0, ILLEGAL).softmax(1)
        logits, values = self.forward(batch)
        losses = MaskedCategorical(SHARPENING * logits, batch.legal).cross_entropy(probs)
        value_loss = (values - wanted_values).square()
        return losses + self.config.value_weight * value_loss, {}


def train_teacher(config: TrainConfig, folder: Path) -> nn.Module:
    if not folder.exists():
        train(config, folder, quiet=True)
    elif not (folder / SUMMARY).exists():
        resume(folder, quiet=True, network=config.network)
    policy: Any = load_run(folder, config.network)
    return policy.net


def main(settings: Path, out: Path) -> None:
    given = read_config_file(settings)
    differences = {"network": MLP, "workers": 1} | given.pop("student", {})
    teachers, students = (TrainConfig.check(own, settings) for own in (given, given | differences))
    model = Distillation("MlpPolicy", Plan(students, Given()))
    model.teacher = train_teacher(teachers, out / "teacher")
    model.learn()
    first, student = read_policy(out / "teacher")[0], cast(Network, model.as_policy())
    about = {"hidden": student.hidden, "temperature": student.temperature, "met": first.met}
    command, decisions = f"python benchmarks/distill.py {settings} {out}", first.decisions + model.num_timesteps
    save_policy(out / POLICY_FILE, model.variant, student.arrays, command=command, decisions=decisions, **about)


if __name__ == "__main__":
    typer.run(main)
