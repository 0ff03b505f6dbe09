"""Finished runs, read back. Those that differ only in their seed are one method."""

import json
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from pubzoo.agents.loader import Player
from pubzoo.agents.networks.fitting import fitted
from pubzoo.agents.networks.policy_file import BUILT_IN_NETWORKS, POLICY_FILE, read_policy
from pubzoo.agents.networks.trained import load_network
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.registry import stored_name
from pubzoo.envs.variant import Variant
from pubzoo.evaluate.compare import Comparison
from pubzoo.evaluate.reports.methods import Method
from pubzoo.evaluate.stats.intervals import FEWEST_GAMES
from pubzoo.train.runs.run_files import CONFIG, SUMMARY, Summary, read_progress, read_settings, read_summary
from pubzoo.train.runs.run_folder import read_config

MOST_SETTINGS_IN_A_NAME = 3


@dataclass(frozen=True)
class Run:
    name: str
    config: dict[str, Any]
    variant: Variant
    decisions: int
    seconds: float
    results: list[Comparison]
    log: list[dict[str, float]]
    player: Player

    @property
    def seed(self) -> int:
        return self.config.get("seed", 0)

    @property
    def settings(self) -> dict[str, str]:
        """The game's options and the training's settings, but for the seed, as text."""
        training = {key: value for key, value in self.config.items() if key not in ("options", "seed")}
        training["device"] = str(training.get("device", "cpu")).partition(":")[0]  # its number makes no other method
        settings = self.variant.option_values() | training
        return {key: json.dumps(value, ensure_ascii=False, default=str) for key, value in settings.items()}


@dataclass(frozen=True)
class TrainedMethod(Method):
    runs: Sequence[Run]

    @classmethod
    def of(cls, name: str, runs: Sequence[Run]) -> "TrainedMethod":
        seeds = [{result.against: result for result in run.results} for run in runs]
        return cls(name, runs[0].variant, seeds, frozenset(met for run in runs for met in run.player.met or ()), runs)


def read_run(folder: Path, network: Any = None) -> Run:
    summary, config = Summary.model_validate(read_summary(folder)), read_settings(folder)
    game = stored_name(config["env"], folder / CONFIG)
    try:
        variant = Variant(game, config["options"])
        if config.get("variants"):  # its choices are shown at the first
            variant = read_config(folder).variant().members[0]
    except BadInput as error:
        raise BadInput(f"{folder / CONFIG}: {error}") from None
    trained = read_policy(folder / POLICY_FILE)[0].decisions
    if trained != summary.decisions:
        raise BadInput(
            f"{folder / SUMMARY} is from {summary.decisions:,} decisions, but the policy is from {trained:,}; "
            f"finish the run with: pubzoo train --resume {folder}"
        )
    player = Player(str(folder), fitted(load_network(folder / POLICY_FILE, variant, folder, network), variant))
    size = summary.decisions, summary.train_seconds
    results = [
        result if result.games >= FEWEST_GAMES else replace(result, margin_ci=None, reward_ci=None)
        for result in summary.results
    ]
    return Run(folder.resolve().name, config, variant, *size, results, read_progress(folder), player)


def read_runs(folders: Sequence[Path], network: Any = None) -> list[Run]:
    """`network` may be a list, of which a run gets the one that its config names."""
    networks = network if isinstance(network, list | tuple) else [network] * (network is not None)
    named = {getattr(one, "__name__", str(one)): one for one in networks}
    runs, used = [], set()
    for folder in {folder.resolve(): folder for folder in folders}.values():
        read_summary(folder)  # refuses what is no run
        name = read_settings(folder).get("network", BUILT_IN_NETWORKS[0])
        if name not in BUILT_IN_NETWORKS and len(named) == 1:
            (name,) = named
        used.add(name)
        runs.append(read_run(folder, named.get(name)))
    for name in named.keys() - used:
        raise BadInput(f"none of these runs trained the network {name}")
    return runs


def as_methods(runs: Sequence[Run]) -> list[TrainedMethod]:
    """A seed that comes twice is no new sample, so its second run starts another method."""
    repeats, alike = Counter[tuple[str, int]](), defaultdict(list)
    for run in runs:
        settings = json.dumps(run.settings, sort_keys=True)
        repeats[settings, run.seed] += 1
        alike[settings, repeats[settings, run.seed]].append(run)
    groups = list(alike.values())
    return [TrainedMethod.of(_name(group, groups), group) for group in groups]


def _name(runs: list[Run], groups: list[list[Run]]) -> str:
    """The few settings that tell these runs from the others of their game, or else their first folder."""
    own, game = runs[0].settings, runs[0].variant.game
    others = [group[0].settings for group in groups if group is not runs and group[0].variant.game is game]
    differing = [key for key in own if any(other.get(key) != own[key] for other in others)]
    if 0 < len(differing) <= MOST_SETTINGS_IN_A_NAME and own not in others:
        return " ".join(f"{key}={own[key]:.40}" for key in differing)
    return runs[0].player.name + f" and {len(runs) - 1} more" * (len(runs) > 1)
