"""The commands that measure agents."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

from pubzoo.cli import shared
from pubzoo.cli.shared import Env, Games, JsonFile, Players, RayAddress, Seed, Sets, Workers
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.files import write_json
from pubzoo.envs.registry import find_game
from pubzoo.outputs import check_output

MatchWorkers = Annotated[
    int | None,
    Option(help="Local processes. By default a long match of pubzoo's own agents uses every core.", show_default=False),
]
Against = Annotated[list[str], Option(help="The agent in all the other seats, or one agent for each of them.")]
Network = Annotated[str | None, Option(metavar="FILE.py:Class", help="Your own network, for a run that trained one.")]


def _with_network(agent: str, network: str | None) -> str:
    return f"{agent}@{network}" if network else agent


def _keep_failure(record: dict[str, Any] | None, json: Path | None) -> str:
    """Save the game in which a bot failed, and say how to see it."""
    if record is None:
        return ""
    try:
        return f" See it with: pubzoo replay {shared.save_record(record, json.parent if json else Path(), 'failure')}"
    except OSError as error:
        return f" The game could not be saved: {error.strerror}"


@contextlib.contextmanager
def _playing(json: Path | None) -> Iterator[Callable[[int], Callable[[int], None]]]:
    """Gives a function that starts a progress bar for so many games, and returns what advances it."""
    from pubzoo.agents.checked import BotFailure
    from pubzoo.terminal import progress_bar

    def follow(games: int) -> Callable[[int], None]:
        task = bar.add_task("playing", total=games)
        return lambda done: bar.advance(task, done)

    try:
        with progress_bar() as bar:
            yield follow
    except BotFailure as failure:
        raise BadInput(f"{failure}.{_keep_failure(failure.record, json)}") from None


def compare(
    agent: shared.Agent,
    env: Env = None,
    against: Against = ["expert"],  # noqa: B006
    versus: Annotated[str | None, Option(help="A second agent, to play the same deals and be compared.")] = None,
    players: Players = None,
    sets: Sets = None,
    games: Games = 20_000,
    seed: Seed = 0,
    json: JsonFile = None,
    workers: MatchWorkers = None,
    network: Network = None,
    base_url: shared.BaseUrl = None,
    transcript: shared.Transcript = None,
    max_calls: shared.MaxCalls = None,
) -> None:
    """Measure one agent against opponents in the other seats, with 95% intervals."""
    from pubzoo.evaluate.compare import play_comparison
    from pubzoo.evaluate.wording import difference_in_words, invalid_replies_in_words, print_comparisons
    from pubzoo.terminal import say

    check_output(json)
    variant = shared.chosen_variant(env, players, sets)
    opponents = against[0] if len(against) == 1 else against
    with _playing(json) as follow:
        result = play_comparison(
            variant, _with_network(agent, network), opponents, games, seed, versus, workers, follow
        )
    if json:
        write_json(json, result.as_json() | {"options": variant.option_values(), "seed": seed})
    for own in filter(None, (result, result.versus)):
        print_comparisons([own])
        for line in invalid_replies_in_words([own]):
            say(line)
    if result.versus:
        say(difference_in_words(result))


def gauntlet(
    agent: shared.Agent,
    env: Env = None,
    players: Players = None,
    sets: Sets = None,
    games: Annotated[
        int | None,
        Option(help="Games a cell. By default 40,000 in all, or 1,000 for search and bots.", show_default=False),
    ] = None,
    seed: Seed = 0,
    json: JsonFile = None,
    plot: Annotated[Path | None, Option(help="Also draw the result in this PNG file.", dir_okay=False)] = None,
    workers: MatchWorkers = None,
    network: Network = None,
    base_url: shared.BaseUrl = None,
    transcript: shared.Transcript = None,
    max_calls: shared.MaxCalls = None,
) -> None:
    """Measure an agent against its game's fixed panel of opponents: every table, the mean and the worst."""
    from pubzoo.evaluate.gauntlet import check_plot, play_gauntlet
    from pubzoo.evaluate.wording import invalid_replies_in_words
    from pubzoo.terminal import print_table, say

    check_output(json, plot)
    check_plot(plot)
    variant = shared.chosen_variant(env, players, sets)
    with _playing(json) as follow:
        result = play_gauntlet(variant, _with_network(agent, network), games, seed, workers, follow)
    if json:
        write_json(json, result.as_json())
    if plot:
        result.plot(plot)
    print_table(result.title(), *result.table())
    for line in (*result.conclusions(), *invalid_replies_in_words(result.cells.values())):
        say(line)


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
    base_url: shared.BaseUrl = None,
    transcript: shared.Transcript = None,
    max_calls: shared.MaxCalls = None,
) -> None:
    """Play every pairing of several agents, and rate them."""
    from pubzoo.evaluate.tournament import Tournament, play_tournament
    from pubzoo.evaluate.wording import invalid_replies_in_words
    from pubzoo.outputs import write_csv
    from pubzoo.terminal import print_table, progress_bar, say

    check_output(json, csv)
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
            if json:
                write_json(json, result.as_json())
            if csv:
                write_csv(csv, result.as_csv())
            hints = [_keep_failure(failure.record, json) for failure in result.failures]
            title = f"{variant.game.id}, {variant.players} players, {games:,} games a cell: the row's agent alone"
            print_table(f"{title}. Win rate (95%); par is {1 / variant.players:.1%}", *result.cross_table())
            if variant.options.reward != "win":
                print_table("Margin (95%), which the ratings follow", *result.cross_table(margins=True))
            for line in invalid_replies_in_words(result.ordered()):
                say(line)
            for failure, hint in zip(result.failures, hints, strict=True):
                say(f"{failure.agent} failed in {' against '.join(failure.match)}: {failure.cause}.{hint}")
    if result.failures:
        raise Exit(1)


def bench(
    envs: Annotated[list[str] | None, Option("--envs", "--env", help="Only these games.")] = None,
    seconds: Annotated[float, Option(help="The length of each timed run.", min=0.001, max=600)] = 0.2,
    scaling: Annotated[bool, Option("--scaling", help="Also measure two threads, and 100,000 tables.")] = False,
    json: JsonFile = None,
) -> None:
    """Measure every game's speed, beside whichever peers are installed."""
    from pubzoo.benchmarks.bench import measure, print_figures
    from pubzoo.envs.registry import games

    check_output(json)
    figures = measure([find_game(name).name for name in envs or games()], seconds, scaling)
    if json:
        write_json(json, figures)
    print_figures(figures)
