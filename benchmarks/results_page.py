"""Measure the agents, and write the tables of docs/results.md, each game's page and the README.

python benchmarks/results_page.py [--parts gauntlet,leaderboard] [--envs kings,pyramid]

Only the tables of those parts and games are written. The rest of each page stays as it is.
"""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Annotated

import typer

from pubzoo.benchmarks.pages import gauntlet_tables
from pubzoo.benchmarks.pages.gauntlet_tables import COLUMNS, heading, link, title
from pubzoo.benchmarks.pages.markdown import DOCS, NOT_MEASURED, fill_block, markdown_table, updated_table
from pubzoo.benchmarks.pages.measurements import PARTS, Measurements, Row
from pubzoo.envs.core.files import CONFIGS, write_whole
from pubzoo.evaluate.stats.wording import percent, signed
from pubzoo.outputs import check_output
from pubzoo.terminal import say
from pubzoo.train.report import learning_plots
from pubzoo.train.runs.finished_runs import read_run

RESULTS = "results.md"
AGENTS = ("pretrained", "expert")

Cells = Callable[[Row], Sequence[str] | None]  # a game's cells in some table, or None if they were not measured


def _fill(path: Path, name: str, text: str | Callable[[str], str]) -> None:
    write_whole(path, fill_block(path.read_text("utf-8"), name, text or NOT_MEASURED))


def _by_game(
    found: Measurements, rows: list[Row], columns: Sequence[str], cells: Cells, folder: str = ""
) -> Callable[[str], str]:
    """Puts these games' rows into a table that has a row a game. `folder` leads from its page to the docs."""
    fresh, order = {link(row, folder): cells(row) for row in rows}, [link(row, folder) for row in found.rows]
    return lambda old: updated_table(old, ["game", *columns], fresh, order)


def _learning_curve(found: Measurements, row: Row, docs: Path) -> str:
    if row.name not in found.plan.pictured or not (runs := [read_run(folder) for folder in found.runs(row)]):
        return ""
    write_whole(docs / "images" / f"{row.name}-learning.png", learning_plots(runs)["learning"])
    return f"![The recipe's learning curve](../images/{row.name}-learning.png)"


def _write_gauntlets(found: Measurements, rows: list[Row], docs: Path) -> None:
    def means(rows: list[Row], columns: Sequence[str], folder: str = "") -> Callable[[str], str]:
        headings = [*map(heading, columns)]
        return _by_game(found, rows, headings, lambda row: gauntlet_tables.strangers_means(found, row, columns), folder)

    _fill(docs / RESULTS, "gauntlet", means(rows, COLUMNS))
    pictured = [row for row in rows if row.name in found.plan.pictured]
    _fill(docs.parent / "README.md", "results", means(pictured, AGENTS, "docs/"))
    for game in {row.game for row in rows}:
        own = [row for row in rows if row.game == game]
        tables = [gauntlet_tables.every_cell(found, row) for row in own]
        curves = [_learning_curve(found, row, docs) for row in own]
        _fill(docs / "games" / f"{game}.md", "results", "\n\n".join(filter(None, tables + curves)))


def _write_leaderboards(found: Measurements, rows: list[Row], docs: Path) -> None:
    for row in rows:
        board = found.results("leaderboard", row).get("all")
        text = f"{board['games']:,} games a cell.\n\n{markdown_table(*board['table'])}" if board else ""
        _fill(docs / RESULTS, f"leaderboard {row.name}", text)


def _write_exact(found: Measurements, rows: list[Row], docs: Path) -> None:
    if any(row.game == found.exact_row.game for row in rows):
        results = found.results("exact", found.exact_row)
        table = [[f"`{name}`", f"{result['nash_conv']:.4f}"] for name, result in results.items()]
        text = f"{title(found.exact_row)}:\n\n{markdown_table(['agent', 'NashConv'], table)}"
        _fill(docs / RESULTS, "exact", text if results else "")


def _write_best_responses(found: Measurements, rows: list[Row], docs: Path) -> None:
    def cells(row: Row) -> list[str] | None:
        results = found.results("exploit", row)
        if results.keys() != set(AGENTS):
            return None
        gains = [(results[agent]["gain"], results[agent]["gain_ci"]) for agent in AGENTS]
        words = [signed(gain, ends, 3) if ends and ends[0] > 0 else "none found" for gain, ends in gains]
        return [f"{results['expert']['seconds']:g} s", *words]

    columns = ["training", *(f"gain against `{agent}`" for agent in AGENTS)]
    _fill(docs / RESULTS, "best responses", _by_game(found, rows, columns, cells))


def _write_search(found: Measurements, rows: list[Row], docs: Path) -> None:
    def cells(row: Row) -> list[str] | None:
        if not (match := found.results("search", row).get("pretrained")):
            return None
        win_rate = percent(match["win_rate"], match["win_rate_ci"])
        return [f"{match['games']:,}", win_rate, signed(match["margin"], match["margin_ci"])]

    _fill(docs / RESULTS, "search", _by_game(found, rows, ["games", "win rate", "margin"], cells))


WRITERS = {
    "gauntlet": _write_gauntlets,
    "leaderboard": _write_leaderboards,
    "exact": _write_exact,
    "exploit": _write_best_responses,
    "search": _write_search,
}


def write_results(
    found: Measurements, docs: Path, parts: Collection[str] = PARTS, only_games: Collection[str] = ()
) -> None:
    """Of these parts and games, whatever the work folder lacks is taken off the pages."""
    for part in WRITERS.keys() & set(parts):
        WRITERS[part](found, found.chosen(only_games), docs)
    say(docs / RESULTS)


def main(
    docs: Annotated[Path, typer.Option(exists=True, file_okay=False)] = DOCS,
    work: Annotated[Path, typer.Option(help="Holds runs and measurements.")] = Path("sweeps/results"),
    plan: Annotated[Path, typer.Option(help="What to measure, and at what cost.")] = CONFIGS / "results.toml",
    parts: Annotated[str, typer.Option(help="Only these; `none` writes all, and measures nothing.")] = ",".join(PARTS),
    envs: Annotated[str, typer.Option(help="Only these games, as A,B.")] = "",
    workers: int | None = None,
) -> None:
    """Make the measurements that the work folder lacks, and write their tables."""
    check_output(docs, work, folder=True)
    found = Measurements(plan, work, workers)
    measured, only_games = [] if parts == "none" else parts.split(","), envs.split(",") if envs else []
    found.measure(measured, only_games)
    write_results(found, docs, measured or PARTS, only_games)


if __name__ == "__main__":
    typer.run(main)
