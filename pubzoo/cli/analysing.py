"""The commands that say what a move is worth, and where an agent loses."""

import shlex
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from pubzoo.cli import shared
from pubzoo.cli.refereeing import MoveSeconds, refereed, tell_of_trouble
from pubzoo.cli.shared import Env, JsonFile, Players, Seed, Sets
from pubzoo.envs import registry
from pubzoo.envs.core.errors import BadInput, check_range
from pubzoo.envs.core.files import read_json, write_json
from pubzoo.envs.drivers import aec
from pubzoo.outputs import check_output, save_record

Reference = Annotated[
    str | None, Option(help="The policy that plays on in the judged seat; pretrained by default.", show_default=False)
]
Against = Annotated[
    list[str] | None,
    Option(help="One agent for all the other seats, or one for each; by default a record's own, or else that policy."),
]


def _opponents(against: list[str] | None) -> Any:
    return against[0] if against and len(against) == 1 else against or None


def _from_record(path: Path, move: int | None, env: str | None) -> tuple[aec.TableEnv, str | None]:
    """The position, and the move that was played there."""
    game = registry.find_game(env) if env else None
    record = read_json(path)
    whole = aec.replay(record)
    if game and game.id != whole.variant.game.id:
        raise BadInput(f"{path} is a game of {whole.variant.game.id}, not {game.id}")
    moves = record["moves"]
    last = len(moves) - (not whole.legal_moves())
    if move is None and last < len(moves):
        raise BadInput(f"that game is over: choose a position with --move, from 0 to {last}")
    move = last if move is None else check_range("--move", move, 0, last)
    return aec.replay(record, move), moves[move] if move < len(moves) else None


def analyse(
    record: Annotated[Path | None, Argument(help="A game record, as JSON.", show_default=False)] = None,
    move: Annotated[int | None, Option(help="Analyse the record after this many moves.", show_default=False)] = None,
    position: Annotated[Path | None, Option(metavar="FILE.toml", help="A position, in place of a record.")] = None,
    env: Env = None,
    players: Players = None,
    sets: Sets = None,
    agent: Reference = None,
    against: Against = None,
    deals: Annotated[int | None, Option(help="More deals give narrower intervals.", show_default=False)] = None,
    seed: Seed = 0,
    json: JsonFile = None,
) -> None:
    """Show what each legal move of a position is worth, from what the mover knows."""
    from pubzoo.agents.loader import strongest_policy
    from pubzoo.arena.played import read_games
    from pubzoo.evaluate.advice.choices import opponents_in
    from pubzoo.evaluate.advice.wording import analysis_blocks
    from pubzoo.evaluate.analysis import analyse
    from pubzoo.evaluate.compare import RESULT_FORMAT
    from pubzoo.terminal import print_blocks

    check_output(json)
    if (record is None) == (position is None):
        raise BadInput("give either a record and --move N, or --env and --position FILE.toml")
    if json and json.resolve() in (path.resolve() for path in (record, position) if path):
        raise BadInput(f"{json} holds the position itself; choose another --json")
    if record:
        if players or sets:
            raise BadInput("a record holds its own options, so leave out --players and --set")
        table, played = _from_record(record, move, env)
    elif move is not None:
        raise BadInput("--move counts the moves of a record, and a --position has none")
    else:
        table, played = aec.TableEnv(shared.chosen_variant(env, players, sets)), None
        table.reset(seed, {"position": position})
    opponents = _opponents(against)
    if record and not opponents:
        (game,), unnamed = read_games(record, table.variant.game.id), agent or strongest_policy(table.variant).name
        opponents = opponents_in(game, table.position.mover, unnamed)
    analysis = analyse(table, agent, seed, deals, opponents)
    if json:
        write_json(json, {"format": RESULT_FORMAT, "game": table.variant.game.id, **analysis.as_json()})
    print(table.text(analysis.mover), end="\n\n")
    print_blocks(analysis_blocks(analysis, played))


def review(
    env: Env = None,
    agent: Annotated[
        str | None, Option(help="Any agent; or with --records, a player's name or a seat.", show_default=False)
    ] = None,
    against: Against = None,
    records: Annotated[list[Path] | None, Option(help="Review this record or folder of records instead.")] = None,
    reference: Reference = None,
    players: Players = None,
    sets: Sets = None,
    games: Annotated[int | None, Option(help="Games to play; 200 by default.", show_default=False)] = None,
    seed: Seed = 0,
    out: Annotated[Path, Option(help="The folder for the games of the worst choices.")] = Path("worst"),
    json: JsonFile = None,
    workers: shared.Workers = None,
    move_seconds: MoveSeconds = None,
    base_url: shared.BaseUrl = None,
    transcript: shared.Transcript = None,
    max_calls: shared.MaxCalls = None,
) -> None:
    """Show what an agent's choices cost a game, by kind, and its worst ones."""
    from pubzoo.evaluate.review import play_review
    from pubzoo.terminal import print_blocks, say

    check_output(json)
    check_output(out, folder=True)
    variant, options = shared.chosen_variant(env, players, sets), shared.game_options(players, sets)
    opponents = _opponents(against)
    with refereed(move_seconds) as referee:
        found = play_review(variant, options, agent, opponents, games, seed, records, reference, workers, referee)
    if json:
        write_json(json, found.as_json())
    print_blocks(found.blocks())
    flags = ["--env", env] * str(env).endswith(".py") + ["--agent", reference] * bool(reference)
    flags += [word for name in against or () for word in ("--against", name)]
    for number, choice in enumerate(found.worst, 1):
        path = save_record(choice.record or {}, out, "game")
        say(f"{number:>2}: {shlex.join(map(str, ['pubzoo', 'analyse', path, '--move', choice.move, *flags]))}")
    tell_of_trouble([], referee, json.parent if json else out)
