"""The commands that measure agents."""

from pathlib import Path
from typing import Annotated

from typer import Option

from pubzoo.cli import shared
from pubzoo.cli.refereeing import MoveSeconds, refereed, tell_of_trouble
from pubzoo.cli.shared import Env, JsonFile, Players, RayAddress, Seed, Sets, Workers
from pubzoo.envs.core.files import write_json
from pubzoo.envs.registry import find_game
from pubzoo.outputs import check_output

Against = Annotated[list[str], Option(help="The agent in all the other seats, or one agent for each of them.")]
Network = Annotated[str | None, Option(metavar="FILE.py:Class", help="Your own network, for a run that trained one.")]


def _with_network(agent: str, network: str | None) -> str:
    return f"{agent}@{network}" if network else agent


def _games(help: str) -> object:
    return Option(help=f"{help} A language model gets what --max-calls allows.", show_default=False)


@shared.with_llm_flags
def compare(
    agent: shared.Agent,
    env: Env = None,
    against: Against = ["expert"],  # noqa: B006
    versus: Annotated[str | None, Option(help="A second agent, to play the same deals and be compared.")] = None,
    series: Annotated[int | None, Option(help="Play so many games at each table, with memories kept.")] = None,
    players: Players = None,
    sets: Sets = None,
    variants: shared.Variants = None,
    games: Annotated[int | None, _games("Games to play: 20,000 by default.")] = None,
    seed: Seed = 0,
    json: JsonFile = None,
    workers: Workers = None,
    move_seconds: MoveSeconds = None,
    network: Network = None,
) -> None:
    """Measure one agent against opponents in the other seats, with 95% intervals."""
    from pubzoo.envs.variants import find_variant
    from pubzoo.evaluate.compare import evaluation_seed, play_comparison
    from pubzoo.terminal import print_blocks

    check_output(json)
    options, listed = shared.game_options(players, sets), shared.chosen_variants(variants)
    variant = find_variant(shared.chosen_game(env), options, listed, evaluation_seed(seed))
    opponents = against[0] if len(against) == 1 else against
    with refereed(move_seconds) as referee:
        result = play_comparison(
            variant, _with_network(agent, network), opponents, games, seed, versus, workers, referee, series
        )
    if json:
        each = [member.option_values() for member in variant.members]
        write_json(json, result.as_json() | ({"variants": each} if variants else {"options": each[0]}) | {"seed": seed})
    print_blocks(result.blocks())
    tell_of_trouble([result, result.versus] if result.versus else [result], referee, json and json.parent)


@shared.with_llm_flags
def gauntlet(
    agent: shared.Agent,
    env: Env = None,
    players: Players = None,
    sets: Sets = None,
    games: Annotated[int | None, _games("Games a cell: 40,000 in all by default, or 1,000 for a bot.")] = None,
    panel: Annotated[int | None, Option(help="The panel's version; the newest by default.", show_default=False)] = None,
    seed: Seed = 0,
    json: JsonFile = None,
    plot: Annotated[Path | None, Option(help="Also draw the result in this PNG file.", dir_okay=False)] = None,
    workers: Workers = None,
    move_seconds: MoveSeconds = None,
    network: Network = None,
) -> None:
    """Measure an agent against its game's fixed panel of opponents: every table, the means and the worst."""
    from pubzoo.evaluate.gauntlet import check_plot, play_gauntlet
    from pubzoo.terminal import print_blocks

    check_output(json, plot)
    check_plot(plot)
    variant = shared.chosen_variant(env, players, sets)
    with refereed(move_seconds) as referee:
        result = play_gauntlet(variant, _with_network(agent, network), games, seed, workers, referee, panel)
    if json:
        write_json(json, result.as_json())
    print_blocks(result.blocks())
    try:
        if plot:
            result.plot(plot)
    finally:
        tell_of_trouble(result.cells.values(), referee, json and json.parent)


@shared.with_llm_flags
def tournament(
    agents: Annotated[list[str], Option(help="Agents as for compare, or a folder of bots' files.")],
    env: Env = None,
    players: Players = None,
    sets: Sets = None,
    games: Annotated[
        int | None, _games("Games of each agent against each other: 2,000, or fewer for a folder.")
    ] = None,
    seed: Seed = 0,
    json: JsonFile = None,
    csv: Annotated[Path | None, Option(help="Also write the matches to this file.", dir_okay=False)] = None,
    out: Annotated[
        Path | None, Option(help="Keep the matches here, and go on from them: `tournament` for a folder of bots.")
    ] = None,
    workers: Workers = None,
    move_seconds: MoveSeconds = None,
    ray_address: RayAddress = None,
) -> None:
    """Play every pairing of several agents, and rate them."""
    from pubzoo.evaluate.tournament import play_tournament
    from pubzoo.evaluate.tournaments.entrants import has_folder
    from pubzoo.outputs import write_csv
    from pubzoo.terminal import print_blocks, say

    check_output(json, csv)
    folder = out or (Path("tournament") if has_folder(agents) else None)
    variant = shared.chosen_variant(env, players, sets)
    with refereed(move_seconds) as referee:
        result = play_tournament(variant, agents, games, seed, workers, ray_address, referee, folder, not out, say)
    if json:
        write_json(json, result.as_json())
    if csv:
        write_csv(csv, result.as_csv())
    print_blocks(result.blocks())
    if result.folder:
        say(f"Wrote {result.write(result.folder)}, with standings.csv, matches.csv and logs beside it")
    elif result.logs:
        say(f"What {' and '.join(result.logs)} printed is kept only with --out.")
    tell_of_trouble(result.matches.values(), referee, result.folder or (json and json.parent))


def bench(
    envs: Annotated[list[str] | None, Option("--envs", "--env", help="Only these games.")] = None,
    seconds: Annotated[float, Option(help="The length of each timed run.", min=0.001, max=600)] = 0.2,
    scaling: Annotated[bool, Option("--scaling", help="Also measure two threads, and 100,000 tables.")] = False,
    json: JsonFile = None,
) -> None:
    """Measure every game's speed, beside whichever peers are installed."""
    from pubzoo.bench.speed import measure, print_figures
    from pubzoo.envs.registry import games

    check_output(json)
    figures = measure([find_game(name).name for name in envs or games()], seconds, scaling)
    if json:
        write_json(json, figures)
    print_figures(figures)
