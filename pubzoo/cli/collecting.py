"""The command that writes games as a data set."""

from pathlib import Path
from typing import Annotated

from typer import Option

from pubzoo.cli import shared
from pubzoo.cli.refereeing import MoveSeconds, refereed, tell_of_trouble
from pubzoo.cli.shared import Env, Players, Sets, Workers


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
    workers: Workers = None,
    move_seconds: MoveSeconds = None,
) -> None:
    """Write games as a Parquet file, with a row for each decision."""
    import pyarrow.parquet as pq

    from pubzoo import dataset
    from pubzoo.terminal import say

    variant, options = shared.chosen_variant(env, players, sets), shared.game_options(players, sets)
    with refereed(move_seconds) as referee:
        source = agents or None, games, out, seed, records or None
        _, forfeits = dataset.write_games(variant, options, *source, lambda: None, workers, referee)
    with out.open("rb") as file:
        invalid = pq.read_table(file, columns=["invalid_reply"]).column(0).to_numpy()
    say(f"Wrote {len(invalid):,} decisions to {out}")
    if invalid.any():
        say(f"{invalid.sum():,} are random moves, as a model named no legal one: see the column invalid_reply")
    if forfeits:
        say(f"Games that are left out, since an agent failed: {forfeits:,}")
    tell_of_trouble([], referee, out.parent)
