"""Plots, as PNG. With several runs, a line is their mean and a band their range."""

import io
import math
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import LogLocator, MaxNLocator, PercentFormatter

from pubzoo.agents.analysis.values import WIN
from pubzoo.envs.core.errors import plain
from pubzoo.evaluate.advice.wording import units
from pubzoo.evaluate.reports.methods import SideBySide
from pubzoo.evaluate.review import Review

CURVE_POINTS = 100
GREY = "0.45"
MOST_KINDS = 8
MOST_COLUMNS = 3
MOST_INCHES = 100
LONGEST_NAME = 48
SEED_MARK = {"marker": "|", "linestyle": "", "color": "0.15", "markersize": 11}
MEAN_MARK = {"marker": "o", "color": "C0", "linewidth": 2}
PAR_MARK = {"color": GREY, "linestyle": ":"}


def new_axes(title: str, x_label: str, y_label: str, inches: tuple[float, float] = (6.4, 3.8)) -> Any:
    axes = Figure(inches, dpi=110, layout="constrained").subplots()
    axes.set_title(plain(title), parse_math=False)
    axes.set(xlabel=x_label, ylabel=y_label)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    axes.set_axisbelow(True)
    return axes


def as_png(axes: Any) -> bytes:
    if axes.get_legend_handles_labels()[0] and not axes.figure.legends:
        axes.legend(frameon=False, fontsize="small")
    file = io.BytesIO()
    axes.figure.savefig(file, format="png", metadata={"Software": None})
    return file.getvalue()


def log_scale(axes: Any) -> None:
    """With plain numbers at 1, 2 and 5 times each power of ten. Values that are all 0 keep their linear scale."""
    if axes.dataLim.ymax > 0:
        axes.set_yscale("log")
        axes.yaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), major_formatter="{x:g}", minor_formatter="")


def _band(axes: Any, x: Any, runs: Any, label: str, colour: str, marker: str = "") -> None:
    axes.plot(x, np.mean(runs, 0), color=colour, label=label, marker=marker, markersize=4)
    if len(runs) > 1:
        axes.fill_between(x, np.min(runs, 0), np.max(runs, 0), color=colour, alpha=0.2, linewidth=0)


def curves(
    title: str,
    y_label: str,
    logs: Sequence[list[dict[str, float]]],
    columns: list[str],
    par: float | None,
    logarithmic: bool = False,
) -> bytes:
    """Columns of the training logs against decisions, as far as every run got."""
    axes = new_axes(title, "decisions (millions)", y_label)
    for number, column in enumerate(columns):
        runs = [np.array([(row["time/decisions"] / 1e6, row[column]) for row in log if column in row]) for log in logs]
        if all(map(len, runs)):
            end = min(run[-1, 0] for run in runs)
            x = (
                runs[0][:, 0]
                if len(runs) == 1
                else np.linspace(min(end, max(r[0, 0] for r in runs)), end, CURVE_POINTS)
            )
            label = column.partition("/")[2].replace("_", " ")
            _band(axes, x, [np.interp(x, *run.T) for run in runs], label, f"C{number}", "o" * (len(x) < 30))
    if par is not None:
        axes.axhline(par, color=GREY, linestyle=":", label="par")
    if logarithmic:
        log_scale(axes)
    if y_label.endswith("rate"):
        axes.yaxis.set_major_formatter(PercentFormatter(1))
    return as_png(axes)


def losses(review: Review) -> bytes:
    """A bar for each of the costliest kinds of choice, and one for the whole loss."""
    kinds, scale = list(review.by_kind)[:MOST_KINDS], 100 if review.measure == WIN else 1
    figures = [(review.by_kind[kind], review.by_kind_ci[kind]) for kind in kinds] + [(review.loss, review.loss_ci)]
    label = f"loss a game, in {units(review.measure)}, with 95% intervals"
    axes = new_axes(f"What its choices cost, beside {review.reference}'s", label, "", (6.4, 1.5 + 0.4 * len(figures)))
    for row, (loss, interval) in enumerate(figures):
        axes.barh(row, scale * loss, 0.6, color="C0" if row < len(kinds) else "0.7")
        if interval:
            axes.hlines(row, scale * interval[0], scale * interval[1], "black", linewidth=1.2)
    axes.set_yticks(range(len(figures)), [*map(plain, kinds), "all"], parse_math=False)
    axes.axvline(0, color=GREY, linewidth=1)
    axes.invert_yaxis()
    return as_png(axes)


def gauntlets(title: str, results: Mapping[str, dict[str, Any]]) -> bytes:
    """A row a cell and one for each mean, and a colour for each named gauntlet, given as JSON data."""
    first = next(iter(results.values()))
    measure = first["measure"]
    cells = sorted(first["cells"], key=lambda name: first["cells"][name][measure])
    means = {"mean": "mean of all"} | ({"strangers_mean": "strangers' mean"} if first["strangers"] else {})
    rows = np.append(np.arange(len(cells)), len(cells) + 0.5 + np.arange(len(means)))
    height = 1.5 + len(rows) * (0.2 + 0.04 * len(results))
    axes = new_axes("", f"{measure.replace('_', ' ')}, with 95% intervals", "", (8, height))
    marks = []
    for number, result in enumerate(results.values()):
        figures = [(result["cells"][name][measure], result["cells"][name][f"{measure}_ci"]) for name in cells]
        figures += [(result[key], result[f"{key}_ci"]) for key in means]
        values, lows, highs = np.array([(value, *(interval or (value, value))) for value, interval in figures]).T
        places = rows + 0.6 * ((number + 0.5) / len(results) - 0.5)
        axes.hlines(places, lows, highs, f"C{number}", linewidth=1.2)
        marks += axes.plot(values, places, "o", color=f"C{number}", markersize=4)
    marks.append(axes.axvline(first["par"], color=GREY, linestyle=":"))
    met = (first["met"] or []) if len(results) == 1 else []
    axes.set_yticks(rows, [*(name + " (met)" * (name in met) for name in cells), *means.values()])
    for label, name in zip(axes.get_yticklabels(), cells, strict=False):
        if first["strangers"] and name not in first["strangers"]:
            label.set(color=GREY)
    axes.get_yticklabels()[-1].set_fontweight("bold")
    axes.invert_yaxis()
    if measure == "win_rate":
        axes.xaxis.set_major_formatter(PercentFormatter(1))
    axes.figure.suptitle(plain(title), parse_math=False, fontsize="medium", wrap=True)
    labels = [*map(plain, results), "par"]
    legend = axes.figure.legend(marks, labels, loc="outside lower center", ncols=len(marks), frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)
    return as_png(axes)


def methods(table: SideBySide) -> bytes:
    """A row for each method, and a panel for each opponent."""
    methods, opponents = table.methods, table.opponents
    lines = math.ceil(len(opponents) / MOST_COLUMNS)
    columns = math.ceil(len(opponents) / lines)
    height = min(0.9 + lines * (0.7 + 0.32 * len(methods)), MOST_INCHES)
    figure = Figure((max(2.2 + 2.6 * columns, 6.4), height), dpi=110, layout="constrained")
    panels = figure.subplots(lines, columns, sharey=True, squeeze=False).ravel()
    for panel, against in zip(panels, opponents, strict=False):
        for row, method in enumerate(methods):
            if not method.is_scored(against):
                continue
            mean, interval = method.figure(against, table.measure)
            seeds = [results[against].result(table.measure)[0] for results in method.seeds]
            if method.par is not None:
                panel.plot([method.par] * 2, [row - 0.5, row + 0.5], **PAR_MARK)
            panel.plot(seeds, np.full(len(seeds), row), **SEED_MARK)
            panel.plot([mean, *(interval or ())], [row] * (3 if interval else 1), markevery=[0], **MEAN_MARK)
        panel.set_title(f"against {plain(against):.{LONGEST_NAME}}", parse_math=False, fontsize="medium")
        panel.spines[["top", "right"]].set_visible(False)
        panel.grid(axis="x", alpha=0.25)
        panel.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
        if table.measure == "win_rate":
            panel.xaxis.set_major_formatter(PercentFormatter(1))
    for panel in panels[len(opponents) :]:
        panel.set_visible(False)
    names = [plain(method.name)[-LONGEST_NAME:].replace("$", r"\$") for method in methods]
    panels[0].set_yticks(range(len(methods)), names)
    panels[0].set_ylim(len(methods) - 0.5, -0.5)
    figure.suptitle(plain(table.title), parse_math=False)
    marks = [Line2D([], [], **style) for style in (MEAN_MARK, SEED_MARK, PAR_MARK)]  # type: ignore[arg-type]
    labels = ["mean, with its 95% interval", "each seed", "par"]
    figure.legend(marks, labels, loc="outside lower center", ncols=len(marks), frameon=False)
    return as_png(panels[0])
