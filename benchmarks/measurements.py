"""The measurements behind the results page. Each is kept in a work folder, so that a stopped run goes on."""

import functools
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pubzoo.agents.loader import baselines, find_player
from pubzoo.arena.workers import Job, run_jobs
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.files import CONFIGS, read_json, read_toml, write_json
from pubzoo.envs.registry import games
from pubzoo.envs.variant import Variant
from pubzoo.evaluate.comparison import compare
from pubzoo.evaluate.exact import exploit_exactly
from pubzoo.evaluate.pairings import play_tournament
from pubzoo.evaluate.printing import say
from pubzoo.train.config import TrainConfig, resolve
from pubzoo.train.sweep import train_missing

EXACT_RUN = "exact"


@dataclass(frozen=True)
class Measurements:
    plan: dict[str, Any]
    runs: dict[str, list[Path]]  # by game
    figures: dict[str, Any]  # by "game.what"
    exact: list[dict[str, Any]]


def _leaderboard(name: str, count: int) -> dict[str, Any]:
    variant = Variant(name, {})
    result = play_tournament(variant, [*baselines(variant.game), "pretrained"], count, 0, workers=0)
    return result.as_json() | {"table": result.cross_table(margins=variant.options.reward != "win")}


def _against_expert(name: str, agent: str, count: int) -> dict[str, Any]:
    return compare(name, agent, "expert", count).as_json()


def _exploit(name: str, agent: str, seconds: float, count: int) -> dict[str, Any]:
    from pubzoo.train.best_response import exploit_by_training  # only the workers need torch

    variant = Variant(name, {})
    return exploit_by_training(variant, find_player(agent, variant), {"seconds": seconds}, count, quiet=True)


def recipe_runs(plan: dict[str, Any]) -> dict[str, TrainConfig]:
    runs = {
        f"{name}-seed{seed}": resolve({"env": name, "seed": seed, "final_games": plan["games"]})
        for name in games()
        for seed in range(plan["seeds"].get(name, 1))
    }
    return runs | {EXACT_RUN: resolve({}, CONFIGS / plan["exact_recipe"])}


def figure_jobs(plan: dict[str, Any]) -> dict[str, Job]:
    jobs: dict[str, Job] = {}
    for name in games():
        jobs[f"{name}.leaderboard"] = functools.partial(_leaderboard, name, plan["leaderboard_games"])
        jobs[f"{name}.pretrained"] = functools.partial(_against_expert, name, "pretrained", plan["games"])
        jobs[f"{name}.ismcts"] = functools.partial(_against_expert, name, "ismcts", plan["search_games"])
        for agent in ("expert", "pretrained"):
            jobs[f"{name}.exploit-{agent}"] = functools.partial(
                _exploit, name, agent, plan["exploit_seconds"], plan["games"]
            )
    return jobs


def measure_missing(jobs: dict[str, Job], work: Path, workers: int | None) -> None:
    missing = [key for key in jobs if not (work / f"{key}.json").exists()]
    for number, outcome in run_jobs([jobs[key] for key in missing], workers):
        if isinstance(outcome, BadInput):
            raise outcome
        write_json(work / f"{missing[number]}.json", outcome)
        say(f"finished {missing[number]}")


def measure_all(work: Path, workers: int | None) -> Measurements:
    plan = read_toml(CONFIGS / "results.toml")
    runs, jobs = recipe_runs(plan), figure_jobs(plan)
    if problems := train_missing(runs, work, workers, None):
        raise BadInput("; ".join(problems))
    measure_missing(jobs, work, workers)
    variant = runs[EXACT_RUN].variant()
    agents = {name: name for name in (*baselines(variant.game), "cfr")} | {"PPO": str(work / EXACT_RUN)}
    return Measurements(
        plan,
        {name: [work / run for run in runs if run.startswith(f"{name}-seed")] for name in games()},
        {key: read_json(work / f"{key}.json") for key in jobs},
        [exploit_exactly(variant, find_player(agent, variant)) | {"agent": label} for label, agent in agents.items()],
    )
