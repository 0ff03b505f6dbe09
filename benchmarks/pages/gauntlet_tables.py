"""Several agents' gauntlets side by side, in Markdown."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any

from pubzoo.agents.networks.policy_file import read_policy
from pubzoo.benchmarks.pages.markdown import markdown_table
from pubzoo.benchmarks.pages.measurements import Measurements, Row
from pubzoo.envs.core.files import read_toml
from pubzoo.evaluate.stats.wording import MEASURES, in_words
from pubzoo.train.runs.run_files import SUMMARY, read_summary

RECIPE = "recipe"
COLUMNS = ("pretrained", RECIPE, "expert")
STRANGERS = "strangers_mean"

Result = dict[str, Any]  # a Gauntlet as JSON data


def title(row: Row) -> str:
    return ", ".join([row.variant.game.title, *(f"{key}={value}" for key, value in row.options.items())])


def link(row: Row, folder: str = "") -> str:
    return f"[{title(row)}]({folder}games/{row.game}.md)"


def heading(column: str) -> str:
    return column if column == RECIPE else f"`{column}`"


def _half_width(interval: list[float], measure: str) -> str:
    half = (interval[1] - interval[0]) / 2
    return f"± {100 * half:.1f}" if measure == "win_rate" else f"± {half:.2f}"


def _mean(result: Result, key: str) -> str:
    figure, interval = in_words(result["measure"], result[key]), result[f"{key}_ci"]
    return f"{figure} {_half_width(interval, result['measure'])}" if interval else figure


def _time(policy: Path) -> str:
    header = read_policy(policy)[0]
    seconds = header.seconds
    if (policy.parent / SUMMARY).exists():
        seconds = read_summary(policy.parent)["train_seconds"]
    length = f"{seconds:,.0f} s" if seconds else f"{header.decisions / 1e6:,.0f} million decisions"
    settings = policy.with_suffix(".toml")
    start = read_toml(settings).get("init") if settings.exists() else None
    return length + f" on {header.workers} cores" * (header.workers > 1) + f" from `{start}`" * bool(start)


def _training(policy: Path, met: list[str] | None) -> str:
    if met is None:
        return f"{_time(policy)}; opponents unknown"
    opponents = ["the crowd"] * ("crowd" in (read_policy(policy)[0].met or ())) + [f"`{name}`" for name in met]
    return _time(policy) + f"; met {', '.join(opponents)}" * bool(opponents)


def _recipe_runs(results: dict[str, Result]) -> list[Result]:
    return [result for label, result in results.items() if label not in COLUMNS]


def _averaged(values: list[Any]) -> Any:
    """Several runs' JSON data as one: each figure is a mean, and the rest is the first run's."""
    first = values[0]
    if isinstance(first, dict):
        return {key: _averaged([own[key] for own in values if key in own]) for key in first}
    if isinstance(first, list) and all(isinstance(item, float) for item in first):
        return [fmean(column) for column in zip(*values, strict=True)]
    return fmean(values) if isinstance(first, float) else first


def side_by_side(found: Measurements, row: Row) -> dict[str, Result]:
    """By column, each with its "training" in words. The recipe's column is the mean over its seeds."""
    files, runs = found.trained(row), defaultdict[str, list[Result]](list)
    for label, result in found.results("gauntlet", row).items():
        training = _training(files[label], result["met"]) if label in files else ""
        runs[label if label in COLUMNS else RECIPE].append(result | {"training": training})
    return {column: _averaged(results) for column, results in runs.items()}


def strangers_means(found: Measurements, row: Row, columns: Sequence[str]) -> list[str] | None:
    if not (results := side_by_side(found, row)):
        return None
    return [_mean(results[column], STRANGERS) if column in results else "-" for column in columns]


def _habits(results: dict[str, Result]) -> str:
    habits = [result["cells"]["expert"]["habits"] for result in results.values()]
    rows = [
        [name.replace("_", " "), *(f"{own[name]:.1%}" if name in own else "-" for own in habits)]
        for name in dict.fromkeys(name for own in habits for name in own)
    ]
    return markdown_table(["habits against `expert`", *map(heading, results)], rows) if rows else ""


def every_cell(found: Measurements, row: Row) -> str:
    """For the game's own page."""
    if not (results := side_by_side(found, row)):
        return ""
    first = next(iter(results.values()))
    measure, cells = first["measure"], [cell for result in results.values() for cell in result["cells"].values()]
    text = (
        f"{title(row)}: each agent's {MEASURES[measure]} in [the gauntlet](../gauntlet.md), with the "
        f"panel `{first['panel']}` and {first['games']:,} games a cell. "
        f"Par is {in_words(measure, first['par'])}."
    )
    if all(intervals := [cell[f"{measure}_ci"] for cell in cells]):
        widest = max(intervals, key=lambda ends: ends[1] - ends[0])
        text += f" A cell's 95% interval is at most {_half_width(widest, measure)}."
    if len(means := [run["mean"] for run in _recipe_runs(found.results("gauntlet", row))]) > 1:
        spread = f"{in_words(measure, min(means))} to {in_words(measure, max(means))}"
        text += f" The recipe's column averages {len(means)} seeds, whose means run from {spread}."
    rows = [
        [
            f"`{name}`",
            "yes" if name in first["strangers"] else "no",
            *(in_words(measure, result["cells"][name][measure]) for result in results.values()),
        ]
        for name in first["cells"]
    ]
    rows.append(["mean of all", "", *(_mean(result, "mean") for result in results.values())])
    rows.append(["training", "", *(result["training"] or "rule-based" for result in results.values())])
    table = markdown_table(["against", "a stranger", *map(heading, results)], rows)
    return "\n\n".join(filter(None, [text, table, "" if row.options else _habits(results)]))
