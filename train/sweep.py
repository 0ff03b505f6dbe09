"""Sweeps: games × settings × seeds, gathered into one folder, table and report."""

import functools
import hashlib
import itertools
import math
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pubzoo.agents.loader import Player, find_player
from pubzoo.agents.user_bot import is_bot_name
from pubzoo.envs.core.errors import BadInput, check_range
from pubzoo.envs.core.files import write_json, write_whole
from pubzoo.envs.variant import Variant
from pubzoo.evaluate.wording import percent
from pubzoo.outputs import write_csv
from pubzoo.terminal import print_table, say
from pubzoo.train import run_folder
from pubzoo.train.config import TrainConfig, our_spelling, resolve
from pubzoo.train.report import write_report
from pubzoo.train.run_files import RUN_FORMAT, SUMMARY, read_summary
from pubzoo.workers.pool import Job, run_jobs

MAX_RUNS = 10_000


def plan(
    games: Sequence[str],
    seeds: Sequence[int],
    varied: dict[str, list[Any]],
    flags: dict[str, Any],
    file: Path | None,
) -> dict[str, tuple[TrainConfig, str]]:
    """Each run's folder name, with its config and its settings in words. A key that is no setting is an option."""
    varied = our_spelling(varied)
    if "env" in varied:
        raise BadInput("give the games with --envs, not --vary")
    if sum(map(bool, (seeds, "seed" in varied, "seed" in flags))) > 1:
        raise BadInput("give the seeds once: with --seeds, --vary seed= or --hyper seed=")
    seed_flags = [{"seed": seed} for seed in varied.pop("seed", seeds)] or [{}]
    check_range("the number of runs", len(games) * len(seed_flags) * math.prod(map(len, varied.values())), 1, MAX_RUNS)
    runs = {}
    for game, values, seed in itertools.product(games, itertools.product(*varied.values()), seed_flags):
        chosen = dict(zip(varied, values, strict=True))
        settings = {key: value for key, value in chosen.items() if key in TrainConfig.model_fields}
        options = flags.get("options", {}) | {key: value for key, value in chosen.items() if key not in settings}
        config = resolve(our_spelling(flags) | settings | seed | {"env": game, "options": options}, file)
        # Named by its config, so that a changed sweep never takes an old run for its own.
        digest = hashlib.sha256(config.model_dump_json(exclude={"seed"}, exclude_defaults=True).encode()).hexdigest()
        runs[f"{config.env}-{digest[:8]}-seed{config.seed}"] = (
            config,
            " ".join(f"{k}={v}" for k, v in chosen.items()),
        )
    return runs


def _job(config: TrainConfig) -> Job:
    """A run with all that it names, for a machine that has none of the files."""
    variant = config.variant()
    agents = {name: find_player(name, variant) for name in {*config.opponents, config.watch}}
    network = None
    if is_bot_name(config.network):
        from pubzoo.agents.torch_networks import find_network

        network = find_network(config.network)
    one_worker = config.model_copy(update={"workers": config.workers or 1})  # the same policy wherever it runs
    return functools.partial(_train_anywhere, variant, one_worker, agents, network)


def _train_anywhere(variant: Variant, config: TrainConfig, agents: dict[str, Player], network: Any) -> dict[str, bytes]:
    """Returns the run folder's files. `variant` comes along to register a user's own game."""
    from pubzoo.train import job  # only the workers need torch

    with tempfile.TemporaryDirectory() as scratch:
        folder = job.train(config, Path(scratch), "pubzoo sweep", quiet=True, cast=agents, network=network)
        files = (path for path in folder.rglob("*") if path.is_file() and not path.name.startswith("."))
        return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def _keep(folder: Path, files: dict[str, bytes]) -> None:
    """The folder appears whole or not at all."""
    arriving = folder.with_name(f".{folder.name}.arriving")
    shutil.rmtree(arriving, ignore_errors=True)
    for name, data in files.items():
        write_whole(arriving / name, data)
    arriving.rename(folder)


def train_missing(runs: dict[str, TrainConfig], out: Path, workers: int | None, ray_address: str | None) -> list[str]:
    """Train the runs that `out` does not hold yet. Returns what went wrong with any."""
    missing = [name for name in runs if not (out / name / SUMMARY).exists()]
    for name in missing:
        run_folder.check_unused(out / name)
    say(f"{len(runs)} runs, of which {len(runs) - len(missing)} are finished and skipped")
    jobs = [_job(runs[name]) for name in missing]
    problems = []
    for number, outcome in run_jobs(jobs, workers, ray_address):
        if isinstance(outcome, BadInput):
            problems.append(f"{missing[number]} failed: {outcome}")
        else:
            _keep(out / missing[number], outcome)
            say(f"finished {missing[number]}")
    return problems


def sweep(runs: dict[str, tuple[TrainConfig, str]], out: Path, workers: int | None, ray_address: str | None) -> None:
    with run_folder.held(out):
        problems = train_missing({name: config for name, (config, _) in runs.items()}, out, workers, ray_address)
        finished = [name for name in runs if (out / name / SUMMARY).exists()]
        if finished:
            _gather({name: runs[name] for name in finished}, out)
    if problems:
        raise BadInput("; ".join(problems))


def _gather(runs: dict[str, tuple[TrainConfig, str]], out: Path) -> None:
    settings = {name: words for name, (_, words) in runs.items()}
    summaries = {name: read_summary(out / name) for name in settings}
    results = [(name, summary, result) for name, summary in summaries.items() for result in summary["results"]]
    header = [
        "run",
        "game",
        "settings",
        "seed",
        "decisions",
        "against",
        "win_rate",
        "win_low",
        "win_high",
        "margin",
    ]
    rows = [
        [
            name,
            s["game"],
            settings[name],
            s["seed"],
            s["decisions"],
            r["against"],
            r["win_rate"],
            *r["win_rate_ci"],
            r["margin"],
        ]
        for name, s, r in results
    ]
    write_csv(out / "sweep.csv", [header, *rows])
    write_json(
        out / "sweep.json",
        {"format": RUN_FORMAT, "rows": [dict(zip(header, row, strict=True)) for row in rows]},
    )
    shown = [
        [s["game"], settings[name], s["seed"], percent(r["win_rate"], r["win_rate_ci"])]
        for name, s, r in results
        if r["against"] == "expert"
    ]
    networks = {out / name: config.network for name, (config, _) in runs.items() if is_bot_name(config.network)}
    report = write_report([out / name for name in runs], out, networks)
    print_table("Win rates against expert", ["game", "settings", "seed", "win rate (95%)"], shown)
    say(f"Table: {out / 'sweep.csv'}. Report: {report}")
