"""`pretrained` against `expert` at each table size: python benchmarks/table_sizes.py"""

from pathlib import Path
from typing import Annotated

import typer

import pubzoo
from pubzoo.benchmarks.pages.markdown import DOCS, markdown_table, write_block
from pubzoo.envs.registry import find_game
from pubzoo.terminal import say

SIZES = (2, 3, 4, 5, 6, 8)
WORST_MARGIN = -1


def cell(game: str, agent: str, players: int, games: int, seed: int, workers: int | None) -> str:
    """In bold where the agent is behind."""
    if players not in find_game(game).options.player_counts():
        return ""
    result = pubzoo.compare(game, agent, "expert", games, seed, players=players, workers=workers)
    if result.measure == "win_rate":
        sound = result.win_rate_ci[1] >= result.par and result.margin > WORST_MARGIN
    else:
        sound = result.margin_ci is None or result.margin_ci[1] >= 0
    words = f"{100 * (result.win_rate - result.par):+.1f}, {result.margin:+.2f}".replace("-", "−")
    return words if sound else f"**{words}**"


def main(
    agent: str = "pretrained",
    games: int = 12_000,
    seed: int = 2031,
    workers: int | None = None,
    docs: Annotated[Path, typer.Option(help="The folder of the page to fill.")] = DOCS,
) -> None:
    rows = []
    for game in pubzoo.games():
        rows.append([find_game(game).title, *(cell(game, agent, size, games, seed, workers) for size in SIZES)])
        say(" | ".join(rows[-1]))
    method = (
        f"`{agent}` against `expert`: points of win rate over par, and then the margin, from {games:,} games a cell."
        f" A cell is bold if the win rate's 95% interval is below par, or the margin is {WORST_MARGIN} or less;"
        " where the margin is the reward, if its interval is below 0."
    )
    table = markdown_table(["players", *map(str, SIZES)], rows)
    write_block("table sizes", f"{method}\n\n{table}", docs)


if __name__ == "__main__":
    typer.run(main)
