"""The command that writes games as a data set."""

import warnings
from pathlib import Path
from typing import Annotated

from typer import Option

from pubzoo.cli import shared
from pubzoo.cli.shared import Env, Players, Sets


@shared.with_llm_flags
def collect(
    env: Env = None,
    agents: Annotated[
        list[str] | None,
        Option("--agents", "--agent", help="One agent for all seats, or one a seat; expert by default."),
    ] = None,
    players: Players = None,
    sets: Sets = None,
    games: Annotated[int | None, Option(help="Games to play; 10,000 by default.", show_default=False)] = None,
    seed: Annotated[int | None, Option(help="The same seed gives the same games.")] = None,
    records: Annotated[list[Path] | None, Option(help="Take the games from this record or folder of records.")] = None,
    out: Annotated[Path, Option(help="The file to write.")] = Path("games.parquet"),
) -> None:
    """Write games as a Parquet file, with a row for each decision."""
    import pyarrow.parquet as pq

    from pubzoo import dataset
    from pubzoo.terminal import progress_bar, say

    name, options = shared.chosen_variant(env, players, sets).game.id, shared.game_options(players, sets)
    with progress_bar() as bar, warnings.catch_warnings(record=True) as notes:
        task = bar.add_task("games", total=None if records else games or dataset.DEFAULT_GAMES)
        dataset.collect(name, agents or None, games, out, seed, records or None, lambda: bar.advance(task), **options)
    with out.open("rb") as file:
        invalid = pq.read_table(file, columns=["invalid_reply"]).column(0).to_numpy()
    say(f"Wrote {len(invalid):,} decisions to {out}")
    if invalid.any():
        say(f"{invalid.sum():,} are random moves, as a model named no legal one: see the column invalid_reply")
    for note in notes:
        say(f"Note: {note.message}")
