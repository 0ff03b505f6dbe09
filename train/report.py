"""One self-contained page for training runs. Runs that differ only in their seed are shown together."""

import math

if __name__ == "__main__":
    from pubzoo.script import run_command

    run_command("report")

import base64
import os
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from pubzoo.agents.cards.kinds import NoSuchChoice
from pubzoo.agents.loader import baselines, is_ready, strongest_policy
from pubzoo.agents.networks.shipped import PRETRAINED
from pubzoo.envs.core.errors import BadInput, plain
from pubzoo.envs.core.files import write_whole
from pubzoo.envs.variant import Variant
from pubzoo.evaluate.explain import Card, make_card
from pubzoo.evaluate.reports import plots
from pubzoo.evaluate.reports.methods import SideBySide
from pubzoo.evaluate.review import loss_in_words, review
from pubzoo.outputs import check_output, write_csv
from pubzoo.train.runs.finished_runs import Run, TrainedMethod, as_methods, read_runs
from pubzoo.train.runs.protocol import EvaluationProtocol
from pubzoo.train.runs.run_files import NASH_CONV, REPORT

Folder = str | os.PathLike[str]
REVIEWED_GAMES, REVIEWED_SHARE = 50, 1 / 40  # at most, and of the final games
CARD_RULES, CARD_MOVES_A_GAME, CARD_MOVES = 6, 16, (1024, 16_384)


def learning_plots(runs: Sequence[Run]) -> dict[str, bytes]:
    first, logs = runs[0], [run.log for run in runs]
    against = f"against {first.config.get('watch', 'expert')}"
    if first.variant.options.reward == "win":
        found = {
            "learning": plots.curves(
                f"Win rate {against}", "win rate", logs, ["eval/win_rate"], 1 / first.variant.players
            )
        }
    elif first.variant.options.reward == "score" and any("eval/reward" in row for row in first.log):
        found = {"learning": plots.curves(f"Score {against}", "score", logs, ["eval/reward"], None)}
    else:
        found = {"learning": plots.curves(f"Margin {against}", "margin", logs, ["eval/margin"], 0)}
    if all(any(NASH_CONV in row for row in log) for log in logs):
        found["nash_conv"] = plots.curves("Exact NashConv", "NashConv", logs, [NASH_CONV], None, logarithmic=True)
    habits = sorted({column for row in first.log for column in row if column.startswith("play/")})
    if len(habits) > 1:
        found["habits"] = plots.curves("Habits at the training tables", "rate", logs, habits, None)
    return found


def _reference(variant: Variant) -> str:
    """The baseline that a policy's choices are shown beside. A user's game may have no `expert`."""
    names = list(baselines(variant.game))
    return "expert" if "expert" in names else names[-1]


def _cards(run: Run) -> list[Card]:
    """The run's and the baseline's, for the game's first kind of choice. A run with few final games gets rough ones."""
    moves = int(np.clip(CARD_MOVES_A_GAME * run.results[0].games, *CARD_MOVES))
    players = replace(run.player, name="The policy"), _reference(run.variant)
    try:
        return [make_card(run.variant, player, rules=CARD_RULES, games=0, moves=moves) for player in players]
    except NoSuchChoice:
        return []


def _embed(found: dict[str, bytes], out: Path, prefix: str) -> dict[str, str]:
    for name, png in found.items():
        write_whole(out / f"{prefix}{name}.png", png)
    return {name: base64.b64encode(png).decode() for name, png in found.items()}


def _losses(run: Run, out: Path) -> dict[str, str]:
    """Only where the networks are at hand, since a report should not take a minute more to learn them."""
    variant, policy = run.variant, strongest_policy(run.variant)
    if not policy.name.startswith(PRETRAINED) or not is_ready(variant, policy):
        return {}
    # A run that asked for few final games wants a quick end.
    games = min(REVIEWED_GAMES, math.ceil(run.results[0].games * REVIEWED_SHARE))
    found = review(variant.game.id, run.player, games=games, **variant.option_values())
    return {"words": loss_in_words(found), **_embed({"losses": plots.losses(found)}, out, "")}


def _section(method: TrainedMethod, out: Path, prefix: str) -> dict[str, Any]:
    return {
        "method": method,
        "losses": None if prefix else _losses(method.runs[0], out),  # a sweep's many methods would take too long
        "learning": _embed(learning_plots(method.runs), out, prefix),
        "cards": _cards(method.runs[0]),
    }


def _shown(value: object) -> object:
    """A macro's output is HTML. All else is text."""
    return value if hasattr(value, "__html__") else plain(value)


def write_page(methods: Sequence[TrainedMethod], tables: Sequence[SideBySide], out: Path) -> Path:
    """Write report.html and its plots into `out`, and return the page's path. The `tables` also go in methods.csv."""
    if rows := [row for table in tables for row in table.rows()]:
        write_csv(out / "methods.csv", [list(rows[0]), *(list(row.values()) for row in rows)])
    overview = [
        (table, _embed({"methods": plots.methods(table)}, out, f"{number}-" * (len(tables) > 1))["methods"])
        for number, table in enumerate(tables, 1)
    ]
    sections = [_section(method, out, f"{number}-" * (len(methods) > 1)) for number, method in enumerate(methods, 1)]
    pages = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, finalize=_shown)
    write_whole(out / REPORT, pages.get_template("report.html.jinja").render(tables=overview, sections=sections))
    return out / REPORT


def write_report(folders: Sequence[Path], out: Path, network: Any = None) -> Path:
    """The page that a run ends with."""
    return write_page(as_methods(read_runs(folders, network)), [], out)


def report_on(
    folders: Sequence[Path], out: Folder | None, network: Any, protocol: EvaluationProtocol
) -> tuple[Path, list[SideBySide]]:
    """The page, and the tables that it opens with."""
    out = Path(out or (folders[0] if len(folders) == 1 else folders[0] / "together"))
    check_output(out, folder=True)
    methods = as_methods(read_runs(folders, network))
    tables = protocol.measure(methods) if len(folders) > 1 or protocol.asks_for_games() else []
    return write_page(methods, tables, out), tables


def report(
    runs: Folder | Iterable[Folder],
    out: Folder | None = None,
    network: Any = None,
    *,
    agents: Any = None,
    against: Any = None,
    games: int | None = None,
) -> Path:
    """Write one self-contained HTML page for one or more run folders, and return its path.

    `out` is the folder to write to: by default the run's own, or `together` in the first of several.
    `network` names your own network again, as for `load_run`, or is a list of several.
    `agents` stand beside the runs: a list, or a dict from a method's name to its agents, one for each seed.
    All play `games` games against each agent in `against`; by default, as the runs did against the baselines.
    """
    given = list(runs) if isinstance(runs, Iterable) and not isinstance(runs, str) else [runs]
    if not given or not all(isinstance(folder, str | os.PathLike) for folder in (*given, out or "")):
        raise BadInput(f"report takes one or more run folders and a folder for out, not {runs!r:.80} and {out!r:.80}")
    return report_on([Path(folder) for folder in given], out, network, EvaluationProtocol(agents, against, games))[0]
