"""The commands that set training runs side by side."""

import os
from collections import defaultdict
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from pubzoo.cli import shared
from pubzoo.cli.shared import Hypers, Players, RayAddress, Sets, Workers
from pubzoo.cli.training import Network, Seconds, Steps
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.registry import find_game, stored_name
from pubzoo.outputs import check_output

Agents = Annotated[
    list[str] | None,
    Option(metavar="[NAME=]AGENT", help="Other agents to show beside the runs. Those of one NAME count as its seeds."),
]
Against = Annotated[list[str] | None, Option(help="The opponents of that table; the baselines by default.")]
Games = Annotated[int | None, Option(help="Games against each; as many as the runs played by default.")]


def _by_method(agents: list[str] | None) -> dict[str, list[str]]:
    methods = defaultdict(list)
    for given in agents or ():
        name, equals, agent = given.partition("=")
        is_named = equals and not os.path.exists(given)  # noqa: PTH110 (Path.exists raises on a name that is too long)
        methods[name if is_named else given].append(agent if is_named else given)
    return methods


def report(
    runs: Annotated[list[Path], Argument(help="Run folders. Those that differ only in seed are shown together.")],
    out: Annotated[
        Path | None,
        Option(help="The folder to write to: the run's own, or `together` in the first of several."),
    ] = None,
    network: Annotated[
        list[str] | None, Option(metavar="FILE.py:Class", help="Your own network, for runs of it; may be repeated.")
    ] = None,
    env: Annotated[str | None, Option(metavar="FILE.py", help="Your own game, for runs of it.")] = None,
    agents: Agents = None,
    against: Against = None,
    games: Games = None,
) -> None:
    """Set runs and other agents side by side in one self-contained HTML page, with its plots as PNG beside it."""
    from pubzoo.evaluate.reports.methods import print_methods
    from pubzoo.terminal import say
    from pubzoo.train.report import report_on
    from pubzoo.train.runs.protocol import EvaluationProtocol
    from pubzoo.train.runs.run_files import read_settings

    if env and find_game(env).id not in {find_game(stored_name(read_settings(run)["env"], run)).id for run in runs}:
        raise BadInput(f"--env names {env}, but none of these runs is of that game")
    page, tables = report_on(runs, out, network, EvaluationProtocol(_by_method(agents), against, games))
    print_methods(tables)
    say(page)


def sweep(
    out: Annotated[Path, Option(help="The sweep's folder. Runs that it already holds are skipped.")],
    envs: Annotated[list[str], Option("--envs", "--env", help="One or more games.")],
    seeds: Annotated[list[int] | None, Option("--seeds", "--seed", help="One or more seeds; 0 by default.")] = None,
    vary: Annotated[
        list[str] | None,
        Option(metavar="KEY=A,B", help="Try each value of a setting, an option or config; may be repeated."),
    ] = None,
    players: Players = None,
    sets: Sets = None,
    seconds: Seconds = None,
    steps: Steps = None,
    hyper: Hypers = None,
    config: Annotated[Path | None, Option(help="A TOML file of settings over each recipe, or `plain`.")] = None,
    network: Network = None,
    workers: Workers = None,
    ray_address: RayAddress = None,
    agents: Agents = None,
    against: Against = None,
    games: Games = None,
) -> None:
    """Train games × settings × seeds, and gather one table and report."""
    from pubzoo.train.experiments import sweep as sweeps
    from pubzoo.train.runs.protocol import EvaluationProtocol

    check_output(out, folder=True)
    if workers is not None and ray_address:
        raise BadInput("--workers counts local processes, so leave it out with --ray-address")
    options = shared.game_options(players, sets)
    flags = shared.settings(hyper, seconds=seconds, steps=steps, network=network)
    if "options" in flags:
        raise BadInput("give the game's options with --set, not --hyper options=")
    varied = {key: value if isinstance(value, list) else [value] for key, value in shared.parse_settings(vary).items()}
    runs = sweeps.plan(envs, seeds or [], varied, flags | {"options": options}, config)
    sweeps.sweep(runs, out, workers, ray_address, EvaluationProtocol(_by_method(agents), against, games))
