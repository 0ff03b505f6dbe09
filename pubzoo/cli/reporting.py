"""The commands that set training runs side by side."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from pubzoo.cli import shared
from pubzoo.cli.shared import Hypers, Players, RayAddress, Sets, Workers
from pubzoo.cli.training import Network, Seconds, Steps
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.registry import find_game, stored_name
from pubzoo.outputs import check_output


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
) -> None:
    """Write one self-contained HTML page for training runs, with its plots as PNG beside it."""
    from pubzoo.terminal import say
    from pubzoo.train import report as html_report
    from pubzoo.train.run_files import read_settings

    if env and find_game(env).id not in {find_game(stored_name(read_settings(run)["env"], run)).id for run in runs}:
        raise BadInput(f"--env names {env}, but none of these runs is of that game")
    say(html_report.report(runs, out, network))


def sweep(
    out: Annotated[Path, Option(help="The sweep's folder. Runs that it already holds are skipped.")],
    envs: Annotated[list[str], Option("--envs", "--env", help="One or more games.")],
    seeds: Annotated[list[int] | None, Option("--seeds", "--seed", help="One or more seeds; 0 by default.")] = None,
    vary: Annotated[
        list[str] | None,
        Option(metavar="KEY=A,B", help="Try each value of a setting or option; may be repeated."),
    ] = None,
    players: Players = None,
    sets: Sets = None,
    seconds: Seconds = None,
    steps: Steps = None,
    hyper: Hypers = None,
    config: Annotated[Path | None, Option(help="A TOML file of settings, laid over each recipe.")] = None,
    network: Network = None,
    workers: Workers = None,
    ray_address: RayAddress = None,
) -> None:
    """Train games × settings × seeds, and gather one table and report."""
    from pubzoo.train import sweep as sweeps

    check_output(out, folder=True)
    if workers is not None and ray_address:
        raise BadInput("--workers counts local processes, so leave it out with --ray-address")
    options = shared.game_options(players, sets)
    flags = shared.settings(hyper, seconds=seconds, steps=steps, network=network)
    if "options" in flags:
        raise BadInput("give the game's options with --set, not --hyper options=")
    varied = {key: value if isinstance(value, list) else [value] for key, value in shared.parse_settings(vary).items()}
    runs = sweeps.plan(envs, seeds or [], varied, flags | {"options": options}, config)
    sweeps.sweep(runs, out, workers, ray_address)
