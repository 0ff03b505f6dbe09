"""The commands of the browser table: serving it, and the results of those who played."""

import contextlib
import importlib.util
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from pubzoo.cli import shared
from pubzoo.envs.core.errors import BadInput, missing_extra
from pubzoo.envs.core.files import write_json
from pubzoo.envs.registry import find_game
from pubzoo.outputs import check_output

if TYPE_CHECKING:
    from pubzoo.evaluate.people import PersonResult

SLOWEST_PACE = 60
RECORDS = Path("records")

Records = Annotated[
    list[Path] | None, Option(help="The folder of the games played in the browser.", show_default=str(RECORDS))
]
OwnGames = Annotated[list[str] | None, Option(help="A game of your own, as FILE.py; may be repeated.")]


def _register(games: list[str] | None) -> None:
    for name in games or ():
        if not name.endswith(".py"):
            raise BadInput(f"--env adds a game of your own, so it takes a FILE.py, not {name!r:.80}")
        find_game(name)


def _folder(records: list[Path] | None) -> Path:
    """The flag takes a list in other commands, so several would otherwise pass, and all but one be dropped."""
    if records and len(records) > 1:
        raise BadInput(f"--records takes one folder, not {len(records)}")
    return records[0] if records else RECORDS


@shared.with_llm_flags
def serve(
    port: Annotated[int, Option(help="0 takes any free port.", min=0, max=65535)] = 8000,
    records: Records = None,
    agents: Annotated[
        list[str] | None, Option(help="More agents to offer: run folders, FILE.py:Class, llm:MODEL.")
    ] = None,
    env: OwnGames = None,
    pace: Annotated[float, Option(help="Seconds between the agents' moves.")] = 1,
    host: Annotated[str, Option(help="The address to listen on; 0.0.0.0 lets other machines in.")] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None, Option(help="Another name by which this machine is reached; may be repeated.")
    ] = None,
    coach: Annotated[bool, Option(help="Analyse games and hints, in a second process.")] = True,
) -> None:
    """Play in the browser, with friends and against any agent."""
    if not 0 <= pace <= SLOWEST_PACE:
        raise BadInput(f"--pace must be from 0 to {SLOWEST_PACE} seconds, not {pace}")
    if importlib.util.find_spec("aiohttp") is None:
        raise missing_extra("pubzoo serve", "web")
    from pubzoo.web import server

    _register(env)
    with contextlib.suppress(KeyboardInterrupt):
        server.serve(_folder(records), agents or [], pace, host, port, allow_host or [], coach)


def people(records: Records = None, env: OwnGames = None, json_file: shared.JsonFile = None) -> None:
    """Each person's results against each agent, from the games played in the browser."""
    from pubzoo.evaluate import people as counting
    from pubzoo.terminal import print_table, say

    check_output(json_file)
    _register(env)
    folder = _folder(records)
    found = counting.people(folder)
    if json_file:
        write_json(json_file, found.as_json())
    if found.results:
        header = [
            "person",
            "game",
            "against",
            "hints",
            "games",
            "abandoned",
            "win rate (95%)",
            "par",
            "margin (95%)",
            "loss a game (95%)",
        ]
        print_table(f"People in {folder}", header, map(_row, found.results))
        if any(result.abandoned for result in found.results):
            say("Until it is finished, an abandoned game counts as a loss, and leaves the margin unknown.")
    elif not found.in_play:
        say(f"No person has played in {folder} yet. Start one with: pubzoo serve")
    for own in found.habits:
        say(f"The costliest habit of {own.person} at {own.game}: {own.habits[0]}.")
    for table in found.in_play:
        say(f"In play, and not counted yet: {', '.join(table.people)} at {table.game}, with {table.to_move} to move")
    for name, reason in found.skipped.items():
        say(f"Not counted: {name}: {reason}")


def _row(result: "PersonResult") -> list[object]:
    from pubzoo.evaluate.advice.wording import amount
    from pubzoo.evaluate.people import options_in_words
    from pubzoo.evaluate.stats.wording import percent, signed

    loss = "not analysed"
    if result.loss is not None and result.loss_measure:
        loss = f"{amount(result.loss_measure, result.loss, result.loss_ci)} in {result.loss_games}"
    return [
        result.person,
        ", ".join([result.game, *options_in_words(result.options)]),
        result.opponent,
        "yes" if result.hints else "no",
        result.games,
        result.abandoned,
        percent(result.win_rate, result.win_rate_ci),
        f"{result.par:.1%}",
        "unknown" if result.margin is None else signed(result.margin, result.margin_ci),
        loss,
    ]
