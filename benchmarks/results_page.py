"""Writing the measurements into docs/results.md, each game's page and the README."""

from pathlib import Path
from typing import Any

from pubzoo.agents.loader import shipped_policy
from pubzoo.agents.network import read_policy
from pubzoo.agents.search import SIMULATIONS
from pubzoo.benchmarks.markdown import fill_block, markdown_table
from pubzoo.benchmarks.measurements import Measurements
from pubzoo.envs.core.files import write_whole
from pubzoo.envs.registry import find_game
from pubzoo.evaluate.comparison import compare
from pubzoo.evaluate.printing import comparison_table, percent, say, signed
from pubzoo.evaluate.reports.html_report import Run, behaviour_plots, learning_plots, read_run, seeds_table

INTRODUCTION = """# Results

`pubzoo results` writes this page, by the plan in `configs/results.toml`, on the hardware of
[Performance](performance.md), shared between jobs. Every table is for four players and default options
unless it says otherwise. One agent sits alone against three of another, on deals that no training or tuning saw.
Par is a win rate of 25% and a margin of 0. Brackets hold 95% intervals."""


def _win(result: dict[str, Any]) -> str:
    return percent(result["win_rate"], result["win_rate_ci"])


def _margin(result: dict[str, Any]) -> str:
    return signed(result["margin"], result["margin_ci"])


def _link(name: str, folder: str = "") -> str:
    return f"[{find_game(name).title}]({folder}games/{name}.md)"


def _headline(found: Measurements, folder: str = "") -> str:
    results = {name: found.figures[f"{name}.pretrained"] for name in found.runs}
    rows = [[_link(name, folder), _win(result), _margin(result)] for name, result in results.items()]
    return markdown_table(["game", "win rate", "score margin"], rows)


def _exploitability(found: Measurements) -> str:
    def cell(result: dict[str, Any]) -> str:
        return signed(result["gain"], result["gain_ci"], 3)

    rows = [
        [_link(n), *(cell(found.figures[f"{n}.exploit-{agent}"]) for agent in ("expert", "pretrained"))]
        for n in found.runs
    ]
    exact = markdown_table(
        ["agent", "NashConv"], [[result["agent"], f"{result['nash_conv']:.4f}"] for result in found.exact]
    )
    options = found.exact[0]["options"]
    return f"""## How exploitable they are

The reward a game that a best response gains after {found.plan["exploit_seconds"]} s of `pubzoo exploit`. These are
**lower bounds**, and weak ones: a figure at or below zero says only that so short a search found nothing.
Where `pretrained` beats `expert` above, that is a better bound for `expert`.

{markdown_table(["game", "against `expert`", "against `pretrained`"], rows)}

Exactly, for {found.exact[0]["game"]} with {", ".join(f"`{key}={value}`" for key, value in options.items())}.
PPO is the policy from `configs/{found.plan["exact_recipe"]}`.

{exact}"""


def _search(found: Measurements) -> str:
    results = {name: found.figures[f"{name}.ismcts"] for name in found.runs}
    table = markdown_table(
        ["game", "win rate", "score margin"], [[_link(n), _win(r), _margin(r)] for n, r in results.items()]
    )
    size = f"{found.plan['search_games']} games each, at {SIMULATIONS} simulations a move."
    return f"## `ismcts` against `expert`\n\n{size}\n\n{table}"


def _leaderboards(found: Measurements) -> str:
    intro = (
        f"## Leaderboards\n\n{found.plan['leaderboard_games']:,} games a cell. A cell is the row's win rate, "
        "or its margin where that is the reward. Ratings are on the Elo scale, from the win rates."
    )
    boards = [
        f"### {find_game(n).title}\n\n{markdown_table(*found.figures[f'{n}.leaderboard']['table'])}" for n in found.runs
    ]
    return "\n\n".join([intro, *boards])


def _commands(found: Measurements) -> str:
    commands = [read_policy(shipped_policy(find_game(name)))[0].command for name in found.runs]
    return (
        "## How the shipped policies were made\n\nEach file also holds its command.\n"
        "All of them met `expert` in training, as the recipes do, so it is not an unseen opponent.\n\n"
        "```sh\n" + "\n".join(commands) + "\n```"
    )


def _seeds(name: str, runs: list[Run], docs: Path) -> str:
    pictures = learning_plots(runs) | behaviour_plots(runs[0].variant, [run.policy for run in runs])
    for kind in ("learning", "behaviour-1"):
        write_whole(docs / "images" / f"{name}-{kind}.png", pictures[kind])
    return (
        f"## The {find_game(name).title} recipe over {len(runs)} seeds\n\n{_size(runs[0])}\n\n"
        f"{markdown_table(*seeds_table(runs))}\n\n"
        f"![Learning curve](images/{name}-learning.png) ![What it learned](images/{name}-behaviour-1.png)"
    )


def _size(run: Run) -> str:
    work = f"{run.decisions / 1e6:.0f} million decisions in {run.seconds:.0f} s"
    return f"Seed 0 made {work}. Each row is {run.results[0].games:,} games."


def _recipe(name: str, runs: list[Run]) -> str:
    """The block on a game's own page."""
    run = runs[0]
    last = {result.against: result for result in run.results}["expert"]
    if len(runs) > 1:
        text = "[Results](../results.md) has this recipe over several seeds."
    else:
        floor = compare(name, "random", "expert", last.games)
        measure, par = ("win_rate", last.par) if run.variant.options.reward == "win" else ("margin", 0)
        closed = (getattr(last, measure) - getattr(floor, measure)) / (par - getattr(floor, measure))
        text = (
            f"{_size(run)}\n\n{markdown_table(*comparison_table(run.results))}\n\n"
            f"Against three `expert` bots, `random` wins {floor.win_rate:.1%} with a margin of {floor.margin:+.2f}. "
            f"By {measure.replace('_', ' ')}, the policy closes "
            f"**{closed:.0%}** of the gap from `random` to `expert`."
        )
    if last.habits:
        itself = compare(name, run.policy, run.policy, last.games)
        rows = [
            [habit.replace("_", " "), f"{rate:.1%}", f"{itself.habits[habit]:.1%}"]
            for habit, rate in last.habits.items()
        ]
        rows.append(["games truncated", *(f"{result.truncated / result.games:.2%}" for result in (last, itself))])
        text += f"\n\n{markdown_table(['seed 0', 'against `expert`', 'in self-play'], rows)}"
    return text


def _fill(path: Path, name: str, text: str) -> None:
    if path.exists():
        write_whole(path, fill_block(path.read_text("utf-8"), name, text))


def write_results(found: Measurements, docs: Path) -> None:
    runs = {name: [read_run(folder) for folder in folders] for name, folders in found.runs.items()}
    sections = [
        INTRODUCTION,
        f"## `pretrained` against `expert`\n\n{found.plan['games']:,} games each.\n\n{_headline(found)}",
        *(_seeds(name, own, docs) for name, own in runs.items() if len(own) > 1),
        _exploitability(found),
        _search(found),
        _leaderboards(found),
        _commands(found),
    ]
    write_whole(docs / "results.md", "\n\n".join(sections) + "\n")
    for name, own in runs.items():
        _fill(docs / "games" / f"{name}.md", "results", _recipe(name, own))
    _fill(docs.parent / "README.md", "results", _headline(found, "docs/"))
    say(docs / "results.md")
