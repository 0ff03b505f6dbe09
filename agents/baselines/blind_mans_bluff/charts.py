"""What the report plots for Blind Man's Bluff."""

from typing import Any

import numpy as np

from pubzoo.agents.baselines.charts import Chart, Lines
from pubzoo.envs.blind_mans_bluff.rules import BET, FOLD
from pubzoo.envs.core.records import Doubles, Mask

_X = "lowest card in view (11 to 14: J, Q, K, A)"


def _lowest(views: Any) -> Doubles:
    return views["lowest"].argmax(1) + 2


def _opening(views: Any, masks: Mask, probs: Doubles) -> Lines:
    bets = probs[:, BET:]
    return {"opening": (views["bet"] == 0, _lowest(views), bets @ np.arange(1, bets.shape[1] + 1))}


def _answering(views: Any, masks: Mask, probs: Doubles) -> Lines:
    can_raise = (views["bet"] > 0) & (masks[:, -1] == 1)
    return {
        "raise": (can_raise, _lowest(views), probs[:, BET:].sum(1)),
        "fold": (views["bet"] > 0, _lowest(views), probs[:, FOLD]),
    }


CHARTS = [Chart("The opening bet", _X, "mean bet", _opening), Chart("Facing a bet", _X, "chance", _answering)]
