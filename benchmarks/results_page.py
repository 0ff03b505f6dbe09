"""Writing the measurements into docs/results.md, each game's page and the README. What is not measured is left out.

python benchmarks/results_page.py --parts recipes,gauntlet --envs bullshit,kings   # measure only these
python benchmarks/results_page.py --parts none                                     # write the pages from what there is

`--work` keeps every run and measurement. One is made again only if it is missing, or if its policy has changed.
A finished run that you put there as GAME-seed0 stands for that game's recipe.
"""

from pathlib import Path
from typing import Annotated, Any

import typer

from pubzoo.benchmarks.pages import gauntlet_tables
from pubzoo.benchmarks.pages.gauntlet_tables import link, title
from pubzoo.benchmarks.pages.markdown import fill_block, markdown_table
from pubzoo.benchmarks.pages.measurements import PARTS, SHIPPED_AGENTS, Measurements, Row
from pubzoo.envs.core.files import CONFIGS, read_toml, write_whole
from pubzoo.evaluate import plots
from pubzoo.evaluate.wording import percent, signed
from pubzoo.outputs import check_output
from pubzoo.terminal import say
from pubzoo.train.report import learning_plots
from pubzoo.train.runs.finished_runs import read_run

INTRODUCTION = """# Results

`python benchmarks/results_page.py` writes this page, by the plan in `configs/results.toml`, on the
hardware of [Performance](performance.md). Tables have four players and default options unless they say otherwise,
so par is a win rate of 25% and a margin of 0. No training or tuning saw these deals. Intervals are 95%. A game or an
agent that a table lacks was not measured."""

GAUNTLET = """## The gauntlet

Each agent's mean against the [strangers](gauntlet.md#strangers) on its game's newest panel: the members that play
unlike the crowd, which is all that `pretrained` and the recipes train against besides themselves. The figures are win
rates, or margins where that is the reward. A game's page has every cell, and how long each agent trained,
on one core unless it says otherwise.

`pretrained` is the newest shipped policy, and `expert` is rule-based. It is `pretrained:3`, which started from the
weights of `pretrained:2`, in all but Red or Black and Screw the Dealer. `pretrained:1` trained against
`expert`. The recipe is `pubzoo train --env GAME`, with the budget that the game's page gives, averaged over its seeds.
An agent that is on the panel meets itself there, at par."""


def _pictures(found: Measurements, row: Row, docs: Path) -> str:
    pictures = {}
    if results := gauntlet_tables.side_by_side(found, row):
        pictures["gauntlet", "Every table of the gauntlet"] = plots.gauntlets(title(row), results)
    if runs := [read_run(folder) for folder in found.runs(row)]:
        pictures["learning", "The recipe's learning curve"] = learning_plots(runs)["learning"]
    for (kind, _), png in pictures.items():
        write_whole(docs / "images" / f"{row.name}-{kind}.png", png)
    shown = " ".join(f"![{caption}](images/{row.name}-{kind}.png)" for kind, caption in pictures)
    return shown and f"### {title(row)}\n\n{shown}"


def _best_responses(found: Measurements) -> str:
    def gain(value: float, interval: Any) -> str:
        return signed(value, interval, 3) if interval and interval[0] > 0 else "none found"

    rows = []
    for row in found.rows:
        for agent, r in found.results("exploit", row).items():
            rows.append([link(row), f"`{agent}`", f"training, {r['seconds']:g} s", gain(r["gain"], r["gain_ci"])])
            if searched := found.results("search", row).get(agent):
                rows.append([link(row), f"`{agent}`", "search", gain(searched["reward"], searched["reward_ci"])])
    text = (
        "## Best responses\n\nThe reward a game that `pubzoo exploit` gains by playing against one known agent, in "
        "each of its two ways. Each is a lower bound: more work may find more, also where this found nothing."
    )
    return f"{text}\n\n{markdown_table(['game', 'against', 'by', 'gain'], rows)}" if rows else ""


def _exact(found: Measurements) -> str:
    row = found.exact_row
    results = found.results("exact", row)
    table = markdown_table(
        ["agent", "NashConv"], [[f"`{name}`", f"{r['nash_conv']:.4f}"] for name, r in results.items()]
    )
    text = f"## Exact exploitability\n\n{link(row)}. NashConv is 0 at an equilibrium."
    recipe = " `MMD` is the policy from [`--config mmd`](training.md#magnetic-mirror-descent)." * ("MMD" in results)
    return f"{text}{recipe}\n\n{table}" if results else ""


def _search(found: Measurements) -> str:
    rows = [
        [link(row), f"{r['games']:,}", percent(r["win_rate"], r["win_rate_ci"]), signed(r["margin"], r["margin_ci"])]
        for row in found.rows
        for r in found.results("search", row).values()
    ]
    table = markdown_table(["game", "games", "win rate", "margin"], rows)
    text = "## `search` against `pretrained`\n\n[The search](analysis.md#search) meets its own guide."
    return f"{text}\n\n{table}" if rows else ""


def _leaderboards(found: Measurements) -> str:
    text = (
        "## Leaderboards\n\nA cell is the win rate of the row's agent, alone against the column's, and "
        "ratings are on the Elo scale. Where the reward is the margin, cells and ratings are in points of score."
    )
    boards = [
        f"### {title(row)}, {result['games']:,} games a cell\n\n{markdown_table(*result['table'])}"
        for row in found.rows
        for result in found.results("leaderboard", row).values()
    ]
    return "\n\n".join([text, *boards]) if boards else ""


def _command(policy: Path) -> str:
    settings = f"agents/pretrained/{policy.with_suffix('.toml').name}"
    taught = "course" in read_toml(policy.with_suffix(".toml"))
    return f"python benchmarks/teach.py {settings} runs/taught" if taught else f"pubzoo train --config {settings}"


def _commands(found: Measurements) -> str:
    files = (file for row in found.rows for label, file in found.trained(row).items() if label in SHIPPED_AGENTS)
    return (
        "## How the shipped policies were made\n\nEach has its whole config beside it. Training runs had budgets in "
        "seconds, so a config makes a policy of the same kind, not the same bytes.\n\n```sh\n"
        + "\n".join(map(_command, files))
        + "\n```"
    )


def _fill(path: Path, text: str) -> None:
    if path.exists():
        write_whole(path, fill_block(path.read_text("utf-8"), "results", text or "Not measured yet."))


def write_results(found: Measurements, docs: Path) -> None:
    means = gauntlet_tables.every_game(found)
    sections = [
        INTRODUCTION,
        means and f"{GAUNTLET}\n\n{means}",
        *(_pictures(found, row, docs) for row in found.rows if row.name in found.plan.pictured),
        _best_responses(found),
        _exact(found),
        _search(found),
        _leaderboards(found),
        _commands(found),
    ]
    write_whole(docs / "results.md", "\n\n".join(filter(None, sections)) + "\n")
    for game in {row.game for row in found.rows}:
        tables = (gauntlet_tables.every_cell(found, row) for row in found.rows if row.game == game)
        _fill(docs / "games" / f"{game}.md", "\n\n".join(filter(None, tables)))
    _fill(docs.parent / "README.md", gauntlet_tables.headline(found))
    say(docs / "results.md")


def main(
    docs: Annotated[Path, typer.Option(exists=True, file_okay=False)] = Path("docs"),
    work: Annotated[Path, typer.Option(help="Holds runs and measurements.")] = Path("sweeps/results"),
    plan: Annotated[Path, typer.Option(help="What to measure, and at what cost.")] = CONFIGS / "results.toml",
    parts: Annotated[str, typer.Option(help="Measure only these, or `none`.")] = ",".join(PARTS),
    envs: Annotated[str, typer.Option(help="Measure only these games, as A,B.")] = "",
    workers: int | None = None,
) -> None:
    """Make the measurements that the work folder lacks, and write the pages from all that it has."""
    check_output(docs, work, folder=True)
    found = Measurements(plan, work, workers)
    found.measure([] if parts == "none" else parts.split(","), envs.split(",") if envs else ())
    write_results(found, docs)


if __name__ == "__main__":
    typer.run(main)
