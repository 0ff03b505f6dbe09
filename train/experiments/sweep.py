"""Sweeps: games × settings × seeds, gathered into one folder, table and report."""

import contextlib
import functools
import hashlib
import itertools
import math
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import filelock

from pubzoo.agents.loader import find_player
from pubzoo.agents.user_bot import find_class, is_bot_name
from pubzoo.envs.core.errors import BadInput, check_range
from pubzoo.envs.core.files import write_json, write_whole
from pubzoo.envs.variant import Variant
from pubzoo.evaluate.reports.methods import print_methods
from pubzoo.outputs import write_csv
from pubzoo.terminal import say
from pubzoo.train.config import RECIPE, TrainConfig, our_spelling, resolve
from pubzoo.train.report import write_page
from pubzoo.train.runs import run_folder
from pubzoo.train.runs.finished_runs import TrainedMethod, read_run
from pubzoo.train.runs.protocol import EvaluationProtocol
from pubzoo.train.runs.run_files import RUN_FORMAT, SUMMARY
from pubzoo.workers.pool import Job, run_jobs

MAX_RUNS = 10_000
MOST_ACCELERATORS = 64
LOCK_SECONDS = 0.1


@dataclass(frozen=True)
class Planned:
    config: TrainConfig
    settings: str  # those that the sweep varies, in words


def plan(
    games: Sequence[str],
    seeds: Sequence[int],
    varied: dict[str, list[Any]],
    flags: dict[str, Any],
    file: Path | None,
) -> dict[str, Planned]:
    """Each run, by its folder's name."""
    varied, flags = our_spelling(varied), our_spelling(flags)
    _check_given_once(seeds, varied, flags | ({"config": file} if file else {}))
    seed_flags = [{"seed": seed} for seed in varied.pop("seed", seeds)] or [{}]
    check_range("the number of runs", len(games) * len(seed_flags) * math.prod(map(len, varied.values())), 1, MAX_RUNS)
    runs: dict[str, Planned] = {}
    for game, values, seed in itertools.product(games, itertools.product(*varied.values()), seed_flags):
        chosen = dict(zip(varied, values, strict=True))
        config = _resolve(flags | seed | {"env": game}, chosen, file)
        name, words = _folder_name(config), " ".join(f"{key}={value}" for key, value in chosen.items())
        if name in runs:
            twice = " ".join(filter(None, (game, words, f"seed={config.seed}")))
            raise BadInput(f"the run {twice} comes twice; --vary takes a list as one value like this: hidden=[[64,64]]")
        runs[name] = Planned(config, words)
    return runs


def _resolve(flags: dict[str, Any], chosen: dict[str, Any], file: Path | None) -> TrainConfig:
    """A varied key is `config`, a setting, or else an option of the game."""
    settings = {key: value for key, value in chosen.items() if key in TrainConfig.model_fields}
    options = {key: value for key, value in chosen.items() if key not in (*settings, "config")}
    if chosen.get("config", RECIPE) != RECIPE:
        file = Path(str(chosen["config"]))
    return resolve(flags | settings | {"options": flags.get("options", {}) | options}, file)


def _check_given_once(seeds: Sequence[int], varied: dict[str, list[Any]], flags: dict[str, Any]) -> None:
    if "env" in varied or "env" in flags:
        raise BadInput("give the games with --envs, not as the setting env")
    if "options" in varied:
        raise BadInput("--vary takes each of the game's options by its own name, not as options")
    if sum(map(bool, (seeds, "seed" in varied, "seed" in flags))) > 1:
        raise BadInput("give the seeds once: with --seeds, --vary seed= or --hyper seed=")
    for key, values in varied.items():
        if key in flags or key in flags.get("options", {}):
            raise BadInput(f"{key} is both varied and fixed; give it once")
        if not values:
            raise BadInput(f"--vary gives {key} no values")


def _folder_name(config: TrainConfig) -> str:
    """By the config, so that a changed sweep never takes an old run for its own."""
    digest = hashlib.sha256(config.model_dump_json(exclude={"seed"}, exclude_defaults=True).encode()).hexdigest()
    return f"{config.env}-{digest[:8]}-seed{config.seed}"


def _job(config: TrainConfig, locks: Path | None) -> Job:
    """A run with all that it names, for a machine that has none of the files."""
    variant = config.variant()
    given: dict[str, Any] = {"agents": {name: find_player(name, variant) for name in {*config.opponents, config.watch}}}
    if is_bot_name(config.network):
        from pubzoo.agents.networks.modules import find_network

        given["network"] = find_network(config.network)
    if is_bot_name(config.algorithm):
        given["algorithm"] = find_class(config.algorithm, "algorithm", callable, "to train with").load()
    one_worker = config.model_copy(update={"workers": config.workers or 1})  # the same policy wherever it runs
    return functools.partial(_train_anywhere, variant, one_worker, given, locks)


@contextlib.contextmanager
def free_device(name: str, locks: Path | None) -> Iterator[str]:
    """Waits for an accelerator that no other run of the sweep is using. Ray hands them out itself, without `locks`."""
    from pubzoo.train.distributed.resources import find_device

    devices = sorted({str(find_device(name, rank)) for rank in range(MOST_ACCELERATORS)})
    if locks is None or devices == ["cpu"]:
        yield name
        return
    for device in itertools.cycle(devices):
        try:
            held = filelock.FileLock(locks / device.replace(":", "-")).acquire(timeout=LOCK_SECONDS)
        except filelock.Timeout:
            continue
        with held:
            yield device
        return


def _train_anywhere(
    variant: Variant, config: TrainConfig, given: dict[str, Any], locks: Path | None
) -> dict[str, bytes]:
    """Returns the run folder's files. `variant` comes along to register a user's own game."""
    from pubzoo.train import job  # only the workers need torch

    with tempfile.TemporaryDirectory() as scratch, free_device(config.device, locks) as device:
        config = config.model_copy(update={"device": device})
        folder = job.train(config, Path(scratch), "pubzoo sweep", quiet=True, **given)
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
    problems, gpus = [], int(any(runs[name].device != "cpu" for name in missing))
    with tempfile.TemporaryDirectory() as locks:
        jobs = [_job(runs[name], None if ray_address else Path(locks)) for name in missing]
        for number, outcome in run_jobs(jobs, workers, ray_address, gpus):
            if isinstance(outcome, BadInput):
                problems.append(f"{missing[number]} failed: {outcome}")
            else:
                _keep(out / missing[number], outcome)
                say(f"finished {missing[number]}")
    return problems


def sweep(
    runs: dict[str, Planned], out: Path, workers: int | None, ray_address: str | None, protocol: EvaluationProtocol
) -> None:
    for run in {(run.config.env, run.settings): run for run in runs.values()}.values():
        protocol.check(run.config.variant())
    with run_folder.held(out):
        problems = train_missing({name: run.config for name, run in runs.items()}, out, workers, ray_address)
        if finished := {name: run for name, run in runs.items() if (out / name / SUMMARY).exists()}:
            _gather(finished, out, protocol)
    if problems:
        raise BadInput("; ".join(problems))


def _gather(finished: dict[str, Planned], out: Path, protocol: EvaluationProtocol) -> None:
    alike = defaultdict(list)
    for name, planned in finished.items():
        network = planned.config.network if is_bot_name(planned.config.network) else None
        alike[planned.config.env, planned.settings].append(read_run(out / name, network))
    rows = [
        {"run": run.name, "game": game, "settings": settings, "seed": run.seed, "decisions": run.decisions} | figures
        for (game, settings), runs in alike.items()
        for run in runs
        for figures in TrainedMethod.of(settings, [run]).rows()
    ]
    write_csv(out / "sweep.csv", [list(rows[0]), *(list(row.values()) for row in rows)])
    methods = [TrainedMethod.of(settings or "trained", runs) for (_, settings), runs in alike.items()]
    tables = protocol.measure(methods)
    means = [row for table in tables for row in table.rows()]
    write_json(out / "sweep.json", {"format": RUN_FORMAT, "rows": rows, "methods": means})
    report = write_page(methods, tables, out)
    print_methods(tables)
    say(f"Each run: {out / 'sweep.csv'}. Their means: {out / 'methods.csv'}. Report: {report}")
