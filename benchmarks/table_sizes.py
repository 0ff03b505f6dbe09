"""`pretrained` against `expert` at each table size: python benchmarks/table_sizes.py [--envs kings,pyramid]"""

from pathlib import Path
from typing import Annotated

import typer

import pubzoo
from pubzoo.benchmarks.pages.gauntlet_tables import title
from pubzoo.benchmarks.pages.markdown import DOCS, updated_table, write_block
from pubzoo.benchmarks.pages.measurements import Measurements, Row
from pubzoo.envs.core.files import CONFIGS
from pubzoo.terminal import say

SIZES = (2, 3, 4, 5, 6, 8)
GAMES, SEED = 12_000, 2031
WORST_MARGIN = -1
METHOD = (
    f"A cell comes from {GAMES:,} games. It gives the points of win rate over par, and then the margin. It is bold if"
    f" the win rate's whole 95% interval is below par, or if the margin is {WORST_MARGIN} or less. Where the reward is"
    " the margin, a cell gives only that, and is bold if its whole interval is below 0."
)


def cell(row: Row, players: int, workers: int | None) -> str:
    """In bold where `pretrained` is behind."""
    if players not in row.variant.game.options.player_counts():
        return ""
    result = pubzoo.compare(
        row.game, "pretrained", "expert", GAMES, SEED, players=players, workers=workers, **row.options
    )
    if result.measure == "win_rate":
        words = f"{100 * (result.win_rate - result.par):+.1f}, {result.margin:+.2f}"
        sound = result.win_rate_ci[1] >= result.par and result.margin > WORST_MARGIN
    else:
        words, sound = f"{result.margin:+.2f}", result.margin_ci is None or result.margin_ci[1] >= 0
    return (words if sound else f"**{words}**").replace("-", "−")


def main(
    envs: Annotated[str, typer.Option(help="Only these games, as A,B. The other rows stay as they are.")] = "",
    workers: int | None = None,
    docs: Annotated[Path, typer.Option(help="The folder of the page to fill.")] = DOCS,
) -> None:
    plan, rows = Measurements(CONFIGS / "results.toml", Path()), {}
    for row in plan.chosen(envs.split(",") if envs else ()):
        rows[title(row)] = [cell(row, size, workers) for size in SIZES]
        say(" | ".join([title(row), *rows[title(row)]]))
    header, order = ["players", *map(str, SIZES)], [*map(title, plan.rows)]
    write_block("table sizes", lambda old: f"{METHOD}\n\n{updated_table(old, header, rows, order)}", docs)


if __name__ == "__main__":
    typer.run(main)
