"""One self-contained page for training runs. Runs that differ only in their seed are shown together."""

if __name__ == "__main__":
    from pubzoo.script import run_command

    run_command("report")

import base64
import json
import os
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from pubzoo.agents.loader import Player, agents_module, baselines, find_player
from pubzoo.agents.network import POLICY_FILE, load_network, read_policy
from pubzoo.envs.core.errors import BadInput, plain
from pubzoo.envs.core.files import write_whole
from pubzoo.envs.registry import stored_name
from pubzoo.envs.variant import Variant
from pubzoo.evaluate import behaviour, plots
from pubzoo.evaluate.compare import Comparison
from pubzoo.evaluate.wording import comparison_table
from pubzoo.outputs import check_output
from pubzoo.train.run_files import CONFIG, SUMMARY, Summary, read_progress, read_settings, read_summary

Folder = str | os.PathLike[str]


@dataclass(frozen=True)
class Run:
    name: str
    config: dict[str, Any]
    variant: Variant
    decisions: int
    seconds: float
    results: list[Comparison]
    log: list[dict[str, float]]
    player: Player


def read_run(folder: Path, network: Any = None) -> Run:
    summary, config = Summary.model_validate(read_summary(folder)), read_settings(folder)
    game = stored_name(config["env"], folder / CONFIG)
    try:
        variant = Variant(game, config["options"])
    except BadInput as error:
        raise BadInput(f"{folder / CONFIG}: {error}") from None
    trained = read_policy(folder / POLICY_FILE)[0].decisions
    if trained != summary.decisions:
        raise BadInput(
            f"{folder / SUMMARY} is from {summary.decisions:,} decisions, but the policy is from {trained:,}; "
            f"finish the run with: pubzoo train --resume {folder}"
        )
    player = Player(str(folder), load_network(folder / POLICY_FILE, variant, folder, network))
    size = summary.decisions, summary.train_seconds
    return Run(folder.resolve().name, config, variant, *size, summary.results, read_progress(folder), player)


def seeds_table(runs: Sequence[Run]) -> tuple[list[str], list[list[str]]]:
    """The mean and spread over runs of the result against each baseline."""
    rows = []
    for results in zip(*(run.results for run in runs), strict=False):
        rates, margins = np.array([(100 * result.win_rate, result.margin) for result in results]).T
        win = f"{rates.mean():.1f}% ± {rates.std(ddof=1):.1f}"
        margin = f"{margins.mean():+.2f} ± {margins.std(ddof=1):.2f}"
        rows.append(
            [
                results[0].against,
                win,
                f"{rates.min():.1f}% to {rates.max():.1f}%",
                f"{results[0].par:.1%}",
                margin,
            ]
        )
    return ["against", "win rate (mean ± s.d.)", "range", "par", "margin (mean ± s.d.)"], rows


def learning_plots(runs: Sequence[Run]) -> dict[str, bytes]:
    first, logs = runs[0], [run.log for run in runs]
    against = f"against {first.config.get('watch', 'expert')}"
    if first.variant.options.reward == "win":
        found = {
            "learning": plots.curves(
                f"Win rate {against}", "win rate", logs, ["eval/win_rate"], 1 / first.variant.players
            )
        }
    else:
        found = {"learning": plots.curves(f"Margin {against}", "margin", logs, ["eval/margin"], 0)}
    habits = sorted({column for row in first.log for column in row if column.startswith("play/")})
    if len(habits) > 1:
        found["habits"] = plots.curves("Habits at the training tables", "rate", logs, habits, None)
    return found


def _reference(variant: Variant) -> str:
    """The baseline that a policy's choices are shown beside. A user's game may have no `expert`."""
    names = list(baselines(variant.game))
    return "expert" if "expert" in names else names[-1]


def behaviour_plots(runs: Sequence[Run]) -> dict[str, bytes]:
    variant, reference = runs[0].variant, _reference(runs[0].variant)
    positions = behaviour.sample_positions(variant, [*(run.player for run in runs), find_player(reference, variant)])
    found = {}
    for number, chart in enumerate(getattr(agents_module(variant.game), "CHARTS", ()), 1):
        *learned, rule_based = (behaviour.chart_lines(chart, variant, positions, own) for own in positions.probs)
        found[f"behaviour-{number}"] = plots.behaviour(chart, learned, rule_based, reference)
    if positions.verbs:
        *rates, reference_rates = (behaviour.verb_rates(positions, own) for own in positions.probs)
        found["moves"] = plots.verbs(rates, reference_rates, reference)
    return found


def _section(runs: list[Run], out: Path, prefix: str) -> dict[str, Any]:
    def embed(found: dict[str, bytes]) -> dict[str, str]:
        for name, png in found.items():
            write_whole(out / f"{prefix}{name}.png", png)
        return {name: base64.b64encode(png).decode() for name, png in found.items()}

    first = runs[0]
    header, rows = seeds_table(runs) if len(runs) > 1 else comparison_table(first.results)
    settings = {key: value for key, value in first.config.items() if key not in ("options", "seed")}
    return {
        "variant": first.variant,
        "runs": runs,
        "reference": _reference(first.variant),
        "header": header,
        "rows": rows,
        "learning": embed(learning_plots(runs)),
        "behaviour": embed(behaviour_plots(runs)),
        "settings": {
            k: json.dumps(v, ensure_ascii=False) for k, v in (first.variant.option_values() | settings).items()
        },
    }


def write_report(folders: Sequence[Path], out: Path, network: Any = None) -> Path:
    """Write report.html and its plots into `out`, and return the page's path. `network` may be a dict by folder."""
    groups = defaultdict(list)
    for folder in folders:
        run = read_run(folder, network.get(folder) if isinstance(network, dict) else network)
        groups[json.dumps(run.config | {"seed": 0}, sort_keys=True, default=str)].append(run)
    prefixes = [f"{number + 1}-" * (len(groups) > 1) for number in range(len(groups))]
    sections = [_section(runs, out, prefix) for runs, prefix in zip(groups.values(), prefixes, strict=True)]
    pages = jinja2.Environment(loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, finalize=plain)
    write_whole(out / "report.html", pages.get_template("report.html.jinja").render(sections=sections))
    return out / "report.html"


def report(runs: Folder | Iterable[Folder], out: Folder | None = None, network: Any = None) -> Path:
    """Write one self-contained HTML page for one or more run folders, and return its path.

    `out` is the folder to write to: by default the run's own, or `together` in the first of several.
    `network` names your own network again, as for `load_run`.
    """
    given = list(runs) if isinstance(runs, Iterable) and not isinstance(runs, str) else [runs]
    if not given or not all(isinstance(folder, str | os.PathLike) for folder in (*given, out or "")):
        raise BadInput(f"report takes one or more run folders and a folder for out, not {runs!r:.80} and {out!r:.80}")
    folders = [Path(folder) for folder in given]
    out = Path(out or (folders[0] if len(folders) == 1 else folders[0] / "together"))
    check_output(out, folder=True)
    return write_report(folders, out, network)
