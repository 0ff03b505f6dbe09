"""What the report plots for 4 Pints."""

from typing import Any

from pubzoo.agents.baselines.charts import Chart, Lines
from pubzoo.envs.core.records import Doubles, Mask
from pubzoo.envs.four_pints import state as s


def _drawing(views: Any, masks: Mask, chances: Doubles) -> Lines:
    drunk, may_draw = views["players"]["drunk"][:, 0], masks[:, s.DRAW] == 1
    return {f"{n} Drunk": (may_draw & (drunk == n), views["money"], chances[:, s.DRAW]) for n in range(s.LOSES_ALL)}


CHARTS = [Chart("When to stop drawing", "money (£)", "chance of drawing again", _drawing)]
