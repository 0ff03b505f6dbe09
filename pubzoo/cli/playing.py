"""The commands for people: listing the games, playing one, and watching a record."""

import io
import json
import secrets
import shlex
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from pubzoo.cli import shared
from pubzoo.cli.screen import is_interactive, read_line, show, stand_in_note
from pubzoo.cli.shared import Env, Players, Sets
from pubzoo.envs import registry
from pubzoo.envs.core.errors import BadInput, check_range, plain
from pubzoo.envs.core.events import SPECTATOR
from pubzoo.envs.core.files import read_json, write_json, write_whole
from pubzoo.envs.core.options import valid_values
from pubzoo.envs.drivers import aec
from pubzoo.envs.episodes.record import make_record
from pubzoo.envs.text.prompt import retold
from pubzoo.envs.text.scenes import table_text
from pubzoo.outputs import check_output, save_record

MOST_FRAMES = 500
FRAME_MILLISECONDS = 900
PALETTE = 48


def games(env: Annotated[str | None, Option(help="Only this game.")] = None) -> None:
    """List the games, their options and their agents."""
    from pubzoo.agents.loader import agent_names
    from pubzoo.terminal import print_table

    for game in map(registry.find_game, [env] if env else registry.games()):
        rows = [
            (
                name,
                getattr(field.default, "name", None) or json.dumps(field.default),
                valid_values(field),
                field.description,
            )
            for name, field in game.options.model_fields.items()
        ]
        title = f"{game.name}: {game.title}. Agents: {', '.join(agent_names(game))}"
        print_table(title, ["option", "default", "values", "meaning"], rows)


@shared.with_llm_flags
def play(
    env: Env = None,
    against: Annotated[
        str | None, Option(help="The agent in all the other seats; pretrained, or expert where that does not fit.")
    ] = None,
    players: Players = None,
    sets: Sets = None,
    seat: Annotated[int, Option(help="Your seat.")] = 0,
    seed: Annotated[int | None, Option(help="Fixes the deal; a new one by default.", show_default=False)] = None,
    position: Annotated[Path | None, Option(help="Start from the position in this TOML file.")] = None,
    out: Annotated[Path | None, Option(help="Where to save the record; a new file here by default.")] = None,
) -> None:
    """Play a game in the terminal, seeing only what your seat sees."""
    from pubzoo.agents.loader import find_player
    from pubzoo.cli.terminal_game import TerminalGame, default_opponent, is_pretrained

    table = aec.TableEnv(shared.chosen_variant(env, players, sets))
    check_output(out or Path(), folder=out is None)
    if out and out.exists():
        raise BadInput(f"{out} already exists; choose another --out")
    seed = secrets.randbits(32) if seed is None else seed
    you = table.possible_agents[check_range("seat", seat, 0, table.variant.players - 1)]
    table.reset(seed, {"position": position})
    opponent = default_opponent(table.variant) if against is None else find_player(against, table.variant)
    stands_in = against is None and not is_pretrained(opponent)
    game = TerminalGame(table, you, opponent, seed)
    try:
        game.play("No pretrained policy fits these options." * stands_in)
    finally:
        record = make_record(table.chronicle, stand_ins=game.stand_ins)
        if out:
            write_json(out, record)
        saved = out or save_record(record, Path(), "game")
        own_game = ["--env", env] if env and env.endswith(".py") else []
        print(f"\nSaved. Watch it with: {plain(shlex.join(['pubzoo', 'replay', str(saved), *own_game]))}")


def replay(
    record: Annotated[Path, Argument(help="A game record, as JSON.")],
    seat: Annotated[int | None, Option(help="Watch from this seat; a spectator by default.")] = None,
    gif: Annotated[Path | None, Option(help="Write an animated GIF instead.", dir_okay=False)] = None,
    moves: Annotated[int | None, Option(help="Stop after this many moves.", min=0)] = None,
    env: Annotated[str | None, Option(help="The file of the game, if it is your own.", show_default=False)] = None,
) -> None:
    """Step through a game record in the terminal, or write it as a GIF."""
    check_output(gif)
    if env:
        registry.find_game(env)
    stored = read_json(record)
    if gif and gif.exists() and gif.samefile(record):
        raise BadInput(f"{gif} is the record itself; choose another --gif")
    actions = aec.replay(stored).chronicle.actions[:moves]
    table = aec.replay(stored, 0)
    viewer = SPECTATOR if seat is None else check_range("seat", seat, 0, table.variant.players - 1)
    if gif:
        _write_gif(table, actions, viewer, gif)
        return
    told, pauses = 0, is_interactive()
    for number, action in enumerate([*actions, None]):
        news = retold(table.variant, table.chronicle.history(viewer, told))
        told += len(news)
        lines = [*news, "", *table_text(table.position, viewer).splitlines(), ""]
        if pauses:
            show(*lines)
        else:
            print(*lines, sep="\n")
        question = f"[move {number} of {len(actions)}] Enter for the next, q to stop: "
        if action is None or (pauses and read_line(question) != ""):
            return
        if number in (stored.get("stand_ins") or ()):
            print(stand_in_note(table.agent_selection))
        table.step(action)


def _write_gif(table: aec.TableEnv, actions: list[int], viewer: int, path: Path) -> None:
    """A long game is shown at every so many moves."""
    from pubzoo.envs.text.picture import draw_table

    def frame() -> Any:
        return draw_table(table.position, viewer, table.chronicle).quantize(PALETTE)

    every, pictures = len(actions) // MOST_FRAMES + 1, [frame()]
    for number, action in enumerate(actions, 1):
        table.step(action)
        if number % every == 0 or number == len(actions):
            pictures.append(frame())
    file = io.BytesIO()
    pictures[0].save(file, "GIF", save_all=True, append_images=pictures[1:], duration=FRAME_MILLISECONDS, loop=0)
    write_whole(path, file.getvalue())
    print(f"Wrote {path}")
