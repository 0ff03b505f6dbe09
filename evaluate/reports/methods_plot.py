"""Methods side by side, as a PNG: a row for each method, and a panel for each opponent."""

import math

import numpy as np
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator, PercentFormatter

from pubzoo.envs.core.errors import plain
from pubzoo.evaluate.reports.methods import SideBySide
from pubzoo.evaluate.reports.plots import GREY, as_png

MOST_COLUMNS = 3
MOST_INCHES = 100
LONGEST_NAME = 48
SEED_MARK = {"marker": "|", "linestyle": "", "color": "0.15", "markersize": 11}
MEAN_MARK = {"marker": "o", "color": "C0", "linewidth": 2}
PAR_MARK = {"color": GREY, "linestyle": ":"}


def plot_methods(table: SideBySide) -> bytes:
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
