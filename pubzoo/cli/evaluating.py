"""The commands that measure agents."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from pubzoo.cli import shared
from pubzoo.cli.shared import Env, Games, JsonFile, Players, RayAddress, Seed, Sets, Workers
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.files import write_json


def compare(
    agent: shared.Agent,
    env: Env = None,
    against: Annotated[str, Option(help="The agent in all the other seats.")] = "expert",
    players: Players = None,
    sets: Sets = None,
    games: Games = 20_000,
    seed: Seed = 0,
    json: JsonFile = None,
) -> None:
    """Measure one agent against another in all the other seats, with 95% intervals."""
    from pubzoo.agents.loader import find_player
    from pubzoo.arena.room import BotFailure
    from pubzoo.evaluate.comparison import evaluation_seed, play_match
    from pubzoo.evaluate.printing import print_comparisons, progress_bar

    variant = shared.chosen_variant(env, players, sets)
    seated = find_player(agent, variant), find_player(against, variant)
    try:
        with progress_bar() as bar:
            task = bar.add_task("playing", total=games)
            result = play_match(variant, *seated, games, evaluation_seed(seed), lambda done: bar.advance(task, done))
    except BotFailure as failure:
        path = shared.save_record(failure.record, json.parent if json else Path(), "failure")
        raise BadInput(f"{failure}. See it with: pubzoo replay {path}") from None
    print_comparisons([result])
    if json:
        write_json(json, result.as_json() | {"options": variant.option_values(), "seed": seed})


def tournament(
    agents: Annotated[list[str], Option(help="Two or more agents, as for compare.")],
    env: Env = None,
    players: Players = None,
    sets: Sets = None,
    games: Annotated[int, Option(help="Games for each agent alone against each other.")] = 2000,
    seed: Seed = 0,
    json: JsonFile = None,
    csv: Annotated[Path | None, Option(help="Also write the matches to this file.", dir_okay=False)] = None,
    workers: Workers = None,
    ray_address: RayAddress = None,
) -> None:
    """Play every pairing of several agents, and rate them."""
    from pubzoo.evaluate.pairings import Tournament, play_tournament
    from pubzoo.evaluate.printing import print_table, progress_bar, say, write_csv

    variant = shared.chosen_variant(env, players, sets)
    latest: list[Tournament] = []
    try:
        with progress_bar() as bar:
            task = bar.add_task("matches", total=len(agents) * (len(agents) - 1))

            def advance(so_far: Tournament) -> None:
                latest[:] = [so_far]
                bar.advance(task)

            play_tournament(variant, agents, games, seed, workers, ray_address, advance)
    finally:  # also on Ctrl-C, so that finished matches are kept
        for result in latest:
            title = f"{variant.game.id}, {variant.players} players, {games:,} games a cell: the row's agent alone"
            print_table(f"{title}. Win rate (95%); par is {1 / variant.players:.1%}", *result.cross_table())
            if variant.options.reward != "win":
                print_table("Margin (95%)", *result.cross_table(margins=True))
            if json:
                write_json(json, result.as_json())
            if csv:
                write_csv(csv, result.as_csv())
    for failure in result.failures:
        say(f"{failure.agent} failed in {' against '.join(failure.match)}: {failure.cause}")
        if failure.record:
            path = shared.save_record(failure.record, json.parent if json else Path(), "failure")
            say(f"  See it with: pubzoo replay {path}")
    if result.failures:
        raise Exit(1)


def report(
    runs: Annotated[list[Path], Argument(help="Run folders. Those that differ only in seed are shown together.")],
    out: Annotated[
        Path | None,
        Option(help="The folder to write to: the run's own, or `together` in the first of several."),
    ] = None,
) -> None:
    """Write one self-contained HTML page for training runs, with its plots as PNG beside it."""
    from pubzoo.evaluate.printing import say
    from pubzoo.evaluate.reports.html_report import write_report

    say(write_report(runs, out or (runs[0] if len(runs) == 1 else runs[0] / "together")))


def bench(
    envs: Annotated[list[str] | None, Option("--envs", "--env", help="Only these games.")] = None,
    seconds: Annotated[float, Option(help="The length of each timed run.", min=0.001, max=600)] = 0.2,
    scaling: Annotated[bool, Option("--scaling", help="Also measure two threads, and 100,000 tables.")] = False,
    json: JsonFile = None,
) -> None:
    """Measure every game's speed, beside whichever peers are installed."""
    from pubzoo.benchmarks.bench import measure, print_figures
    from pubzoo.envs.registry import find_game, games

    figures = measure([find_game(name).name for name in envs or games()], seconds, scaling)
    print_figures(figures)
    if json:
        write_json(json, figures)
