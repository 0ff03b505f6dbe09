"""What the report plots for Bullshit."""

from typing import Any

import numpy as np

from pubzoo.agents.baselines.bullshit.counting import doubt
from pubzoo.agents.baselines.charts import Chart, Lines
from pubzoo.envs.bullshit import state as s
from pubzoo.envs.core.records import Doubles, Mask

PILE_BIN = 3
MOST_CLAIMS = 8000  # `doubt` runs uncompiled here


def _pile(views: Any) -> Doubles:
    return views["pile"] // PILE_BIN * PILE_BIN + PILE_BIN // 2


def _lying(views: Any, masks: Mask, probs: Doubles) -> Lines:
    """An honest play goes on until no due card is left to add, or the seat is done."""
    so_far_true = (masks[:, s.DONE] == 1) & (views["lying"] == 0) & (views["hand"][:, 0] == 0)
    opens = (views["asking"] == 0) & (views["play_size"] == 0) & (views["hand"][:, 0] > 0)
    off_rank = probs[:, s.LAY + 1 : s.DONE].sum(1)
    return {
        "after its due cards": (so_far_true, _pile(views), off_rank),
        "at once": (opens, _pile(views), off_rank),
    }


def _calling_by_pile(views: Any, masks: Mask, probs: Doubles) -> Lines:
    doubtful = (views["asking"] == 1) & (views["certain_lie"] == 0) & (views["last_play"] == 0)
    return {"claims in doubt": (doubtful, _pile(views), probs[:, s.CALL])}


def _calling_by_doubt(views: Any, masks: Mask, probs: Doubles) -> Lines:
    asked = (views["asking"] == 1) & (views["last_play"] == 0)
    asked &= asked.cumsum() <= MOST_CLAIMS
    doubts = np.zeros(len(views))
    doubts[asked] = [round(float(doubt(view)), 1) for view in views[asked]]
    return {"all but last plays": (asked, doubts, probs[:, s.CALL])}


CHARTS = [
    Chart("Lying by choice", "cards in the pile", "chance of laying off rank", _lying),
    Chart("Calling, by the pile", "cards in the pile", "chance of calling", _calling_by_pile),
    Chart(
        "Calling, by doubt",
        "chance that the claim is false (expert's estimate)",
        "chance of calling",
        _calling_by_doubt,
    ),
]
