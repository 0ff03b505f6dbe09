"""What the report plots for 4 Pints."""

from typing import Any

from pubzoo.agents.baselines.charts import Chart, Lines
from pubzoo.envs.core.records import Doubles, Mask
from pubzoo.envs.four_pints import state as s

HARM_BIN = 5  # percent


def _stopping(views: Any, masks: Mask, probs: Doubles) -> Lines:
    """Only where there is something to lose and to gain: the seat can buy a pint, but not the best in the Bar."""
    drunk, best_buy = views["players"]["drunk"][:, 0], views["best_buy"]
    tempted = (masks[:, s.DRAW] == 1) & (best_buy > 0) & (best_buy < views["best_in_bar"])
    harm = (views["next_card"][:, [s.DRUNK, s.SLIP]].sum(1) / HARM_BIN).round() * HARM_BIN
    return {f"{n} Drunk": (tempted & (drunk == n), harm, 1 - probs[:, s.DRAW]) for n in range(s.LOSES_ALL)}


STOPPING = Chart(
    "Settling for a lesser pint", "chance that the next card is Drunk or Slip (%)", "chance of stopping", _stopping
)
CHARTS = [STOPPING]
