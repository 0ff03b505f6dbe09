"""Make a shipped policy that its own search has taught.

python benchmarks/teach.py SETTINGS.toml OUT_FOLDER

In each round the latest student plays itself. At some choices its likeliest moves are tried on the same deals, for a
lap of the table, and valued by the analyser. The next student learns from all such targets so far. That needs millions
of targets, so the recipes do without it. It does not suit Bullshit, where deals must be drawn by beliefs.
The shipped course writes 4.6 GB of targets, and holds three copies of them in memory.

The settings are a training config with an `init`, and a table `[course]`. Each round's targets are kept in the folder,
and made only if they are not there. A round must fit in 2 GB, which is about 150,000 games of 4 Pints.
"""

import time
from pathlib import Path

import numpy as np
import typer

from pubzoo.agents.loader import find_analyser, find_player
from pubzoo.agents.networks.arrays_file import load_arrays, save_arrays
from pubzoo.agents.networks.mlp import Network
from pubzoo.agents.networks.policy_file import POLICY_FILE, save_policy
from pubzoo.agents.provenance import tested_against
from pubzoo.benchmarks.distillation.student import Course, distill
from pubzoo.benchmarks.distillation.targets import Targets, find_targets, joined
from pubzoo.envs.core.errors import BadInput
from pubzoo.train.config import TrainConfig
from pubzoo.train.settings.config_file import read_config_file

TARGETS_FORMAT = 1


def main(settings: Path, out: Path) -> None:
    given = read_config_file(settings)
    course = Course.check(given.pop("course", {}), settings)
    config = TrainConfig.check(given | {"steps": 1}, settings)  # the course's games are the budget
    variant, rounds, seconds = config.variant(), list[Targets](), 0.0
    player = find_player(config.init or "pretrained", variant)
    if not isinstance(first := player.source, Network):
        raise BadInput(f"only the default network can be taught, and {player.name} is not one")
    analyser, student = find_analyser(variant, player), first
    newly_met = {*config.opponents, *tested_against(first.arrays, variant)}
    met = None if player.met is None else sorted({*player.met, *newly_met})
    out.mkdir(parents=True, exist_ok=True)
    for number, games in enumerate(course.games, 1):
        path, start = out / f"targets-{number}.safetensors", time.process_time()
        if not path.exists():
            found = find_targets(analyser, student, games, np.random.default_rng(config.seed + number))
            save_arrays(path, {"format": TARGETS_FORMAT, "seconds": time.process_time() - start}, found._asdict())
        (header, arrays), start = load_arrays(path, TARGETS_FORMAT), time.process_time()
        rounds.append(Targets(**arrays))
        student = distill(first, joined(rounds), config, course)
        seconds += header["seconds"] + time.process_time() - start
        about = {"hidden": student.hidden, "temperature": config.temperature, "met": met, "seconds": round(seconds, 1)}
        command, choices = f"python benchmarks/teach.py {settings} {out}", sum(len(own.gains) for own in rounds)
        save_policy(out / POLICY_FILE, variant, student.arrays, command=command, decisions=choices, **about)
        print(f"round {number}: {choices:,} targets in {seconds:,.0f} s", flush=True)


if __name__ == "__main__":
    typer.run(main)
