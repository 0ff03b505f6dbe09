"""The charts of when to stop in 4 Pints and when to call in Bullshit, and what published advice costs.

python benchmarks/advice.py GAME [--games N] [--out FOLDER]
"""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import typer

import pubzoo
from pubzoo.agents.analysis.analyser import Analyser
from pubzoo.agents.analysis.rollouts import Rollouts, new_generators
from pubzoo.agents.analysis.self_play import Games
from pubzoo.agents.checked import CheckedPolicy
from pubzoo.agents.loader import find_analyser, find_player
from pubzoo.agents.policy import Policy
from pubzoo.envs.bullshit import state as bullshit
from pubzoo.envs.core.records import Bools, Doubles, Floats, Longs, Mask
from pubzoo.envs.core.rng import WORDS
from pubzoo.envs.core.table import NOBODY
from pubzoo.envs.four_pints import state as pints
from pubzoo.envs.variant import Variant
from pubzoo.evaluate import plots
from pubzoo.evaluate.analysis_wording import amount

POLICY, CHART_SEED, MATCH_SEED = "pretrained:2", 1, 2027
CHART_GAMES, PAIRS_A_CELL, FEWEST_POSITIONS = 600, 1000, 15
NO_CELL = -1
Where = Callable[[Any], Bools]  # of views


@dataclass(frozen=True)
class Chart:
    """What `action` gains over the move that `otherwise` gives, in each cell of a grid."""

    title: str
    action: int
    otherwise: Callable[[Any], Longs]  # of views
    rows: list[str]
    columns: list[str]
    axes: tuple[str, str]  # what the columns and the rows go by
    cells: Callable[[Any], tuple[Longs, Longs]]  # views -> each one's row, or NO_CELL, and column
    turns: int  # of a rollout
    revisions: int


PINTS_IN_REACH = {0: "nothing", 2: "a Lager", 3: "an Ale", 5: "a Stout"}  # by points
HARMS = [15, 25, 35, 45]


def _stopping_cells(views: Any) -> tuple[Longs, Longs]:
    content = views.best_buy >= views.best_in_bar
    reach = np.where(content, len(PINTS_IN_REACH), np.searchsorted(list(PINTS_IN_REACH), views.best_buy))
    rows = views.players.drunk[:, 0].astype(int) * (len(PINTS_IN_REACH) + 1) + reach
    harm = views.next_card[:, [pints.DRUNK, pints.SLIP]].sum(1)
    may_draw = (views.phase[:, pints.CHOOSING] == 1) & views.next_card.any(1)
    return np.where(may_draw, rows, NO_CELL), np.digitize(harm, HARMS)


def _best_pint(views: Any) -> Longs:
    beers = (views.beers.affordable * views.beers.points).argmax(1)
    return np.where(views.best_buy > 0, pints.BUY + beers * pints.BEER_ACTIONS, pints.PASS)


CLAIMANTS = ["on your right", "opposite", "on your left"]
DOUBTS = [f"you {have} the rank; claimed {seat}" for have in ("lack", "hold") for seat in CLAIMANTS]
PILES = [1, 3, 6]


def _calling_cells(views: Any) -> tuple[Longs, Longs]:
    rows = len(CLAIMANTS) - views.players.laying.argmax(1) + len(CLAIMANTS) * (views.hand[:, 0] > 0)
    rows[views.certain_lie == 1] = len(DOUBTS)
    rows[views.last_play == 1] = len(DOUBTS) + 1
    return np.where(views.asking == 1, rows, NO_CELL), np.digitize(views.pile - views.play_size, PILES)


CHARTS = {
    "four_pints": Chart(
        "Draw (blue) or stop (red)?",
        pints.DRAW,
        _best_pint,
        [
            f"{drunk} Drunk, can buy {pint}"
            for drunk in range(pints.LOSES_ALL)
            for pint in (*PINTS_IN_REACH.values(), "the Bar's best")
        ],
        ["under 15%", "15–25%", "25–35%", "35–45%", "45% or more"],
        ("Drunk and Slip cards, as a share of the deck that is left", "drawing"),
        _stopping_cells,
        turns=1,
        revisions=5,
    ),
    "bullshit": Chart(
        "Call (blue) or pass (red)?",
        bullshit.CALL,
        lambda views: np.full(len(views), bullshit.PASS),
        [*DOUBTS, "an impossible claim", "a last play"],
        ["none", "1–2", "3–5", "6 or more"],
        ("cards in the pile, under the claim", "calling"),
        _calling_cells,
        turns=48,
        revisions=0,
    ),
}


class ByChart(Policy):
    """The policy, but for the chart's choice, in the cells that the chart has."""

    def __init__(self, variant: Variant, chart: Chart, gains: Doubles) -> None:
        self._variant, self._chart, self._gains = variant, chart, gains
        self._policy = find_player(POLICY, variant).checked(variant)

    def probabilities(self, observations: Floats, masks: Mask) -> Doubles:
        probs, action = self._policy.probabilities(observations, masks), self._chart.action
        rows, columns = self._chart.cells(views := self._variant.views(observations))
        gains = np.where(rows == NO_CELL, np.nan, self._gains[rows, columns])
        charted = np.eye(masks.shape[1])[np.where(gains >= 0, action, self._chart.otherwise(views))]
        return np.where(np.isnan(gains)[:, None], probs, charted)


def _gain(analyser: Analyser, rollouts: Rollouts, chart: Chart, states: Longs, others: Longs) -> float:
    """These are the real deals, which over many positions are just what the mover should believe."""
    movers, total = analyser.variant.named(states).table.mover, 0.0
    for mover, other in set(zip(movers.tolist(), others.tolist(), strict=True)):
        deals, last = states[(movers == mover) & (others == other)], NOBODY if analyser.beliefs.shared else mover
        ends, _ = rollouts.play(deals, np.array([chart.action, other]), chart.turns, last)
        total += (analyser.values.of(ends)[:, mover].reshape(-1, 2) @ [1, -1]).sum()
    return total / len(states)


def _measure(chart: Chart, analyser: Analyser, agent: CheckedPolicy, rng: np.random.Generator) -> Doubles:
    """[rows, columns], when `agent` plays on; NaN where its games seldom lead."""
    states, observations, _ = Games(agent, agent, CHART_GAMES, 0, rng).choices(0.5)
    views, gains = analyser.variant.views(observations), np.full((len(chart.rows), len(chart.columns)), np.nan)
    (rows, columns), others, rollouts = chart.cells(views), chart.otherwise(views), Rollouts(agent)
    for row, column in np.ndindex(gains.shape):
        if len(here := np.flatnonzero((rows == row) & (columns == column))) >= FEWEST_POSITIONS:
            picked = rng.choice(here, PAIRS_A_CELL)
            deals = states[picked]
            deals[:, :WORDS] = new_generators(rng, len(deals))
            gains[row, column] = _gain(analyser, rollouts, chart, deals, others[picked])
    return gains


def make(chart: Chart, variant: Variant) -> Doubles:
    """A draw that pays if the policy plays on may not if the chart does. So it is revised, half at a time."""
    analyser, rng = find_analyser(variant, POLICY), np.random.default_rng(CHART_SEED)
    gains = _measure(chart, analyser, analyser.policy, rng)
    for _ in range(chart.revisions):
        new = _measure(chart, analyser, CheckedPolicy("the chart", ByChart(variant, chart, gains), variant), rng)
        gains = np.where(np.isnan(new), gains, np.where(np.isnan(gains), new, (gains + new) / 2))
    return gains


def draw(chart: Chart, gains: Doubles) -> bytes:
    points, shown = 100 * gains, ~np.isnan(gains).all(1)
    axes = plots.new_axes(chart.title, chart.axes[0], "", (7.2, 1.5 + 0.3 * shown.sum()))
    axes.figure.supxlabel(f"Each cell: what {chart.axes[1]} gains, in points of winning chance", fontsize="medium")
    axes.grid(False)
    axes.imshow(points[shown], cmap="RdBu", vmin=-6, vmax=6, aspect="auto")
    for (row, column), gain in np.ndenumerate(points[shown]):
        if not np.isnan(gain):
            axes.text(
                column, row, f"{gain:+z.1f}", ha="center", va="center", color="white" if abs(gain) > 4 else "black"
            )
    axes.set_xticks(range(len(chart.columns)), chart.columns)
    axes.set_yticks(range(shown.sum()), np.array(chart.rows)[shown])
    return plots.as_png(axes)


class Advised(Policy):
    """The policy, but for the positions at which a baseline chooses."""

    def __init__(self, variant: Variant, baseline: str, where: Where) -> None:
        self._variant, self._where = variant, where
        self._policy, self._baseline = (find_player(name, variant).checked(variant) for name in (POLICY, baseline))

    def probabilities(self, observations: Floats, masks: Mask) -> Doubles:
        advised = self._where(self._variant.views(observations))[:, None]
        own = self._policy.probabilities(observations, masks * ~advised)
        return own + self._baseline.probabilities(observations, masks * advised)


def _choosing(two_drunk: bool) -> Where:
    return lambda views: (views.phase[:, pints.CHOOSING] == 1) & (views.one_from_bust == two_drunk)


def _in_phase(phase: int) -> Where:
    return lambda views: views.phase[:, phase] == 1


def _asked(views: Any) -> Bools:
    return views.asking == 1


ADVICE: dict[str, dict[str, tuple[str, Where]]] = {
    "four_pints": {
        "Draw until you can buy the Bar's best pint": ("rulebook", _choosing(two_drunk=False)),
        "Stop as soon as you can buy any pint": ("casual", _choosing(two_drunk=False)),
        "Never draw with two Drunk cards": ("rulebook", _choosing(two_drunk=True)),
        "The first and the third together, as `rulebook` stops": ("rulebook", _in_phase(pints.CHOOSING)),
        "Elbow the dearest pint": ("rulebook", _in_phase(pints.ELBOWING_PINT)),
        "Keep the highest coin": ("rulebook", _in_phase(pints.SETTLING)),
    },
    "bullshit": {f"`{name}`": (name, _asked) for name in ("salamander", "frog", "eel", "lynx", "quarter", "optimizer")},
}


def main(game: str, games: int = 10_000, out: Path = Path("docs/images")) -> None:
    variant, chart = Variant(game, {}), CHARTS[game]
    gains = make(chart, variant)
    (out / f"{game}-chart.png").write_bytes(draw(chart, gains))
    advised = {advice: Advised(variant, *swap) for advice, swap in ADVICE[game].items()}
    for advice, agent in ({"The chart": ByChart(variant, chart, gains)} | advised).items():
        match = pubzoo.compare(game, agent, POLICY, games, MATCH_SEED, workers=1)
        low, high = (match.par - end for end in reversed(match.win_rate_ci))
        print(f"| {advice} | {amount('win', match.par - match.win_rate, (low, high))} |", flush=True)


if __name__ == "__main__":
    typer.run(main)
