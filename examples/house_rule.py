"""A house rule for one of pubzoo's games, which borrows all the rest: pubzoo play --env house_rule.py

It is Ninety-Nine, but whoever plays a Queen moves again.
"""

import dataclasses

from pubzoo.envs.core.cards import QUEEN
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.events import announce, event
from pubzoo.envs.ninety_nine import GAME as NINETY_NINE
from pubzoo.envs.ninety_nine import rules
from pubzoo.envs.ninety_nine.state import PLAY, State

RULE = "House rule: whoever plays a Queen moves again, unless it made 99."
AGAIN = event("{seat} moves again")


class Rules:
    reset, legal, resample, audit = rules.reset, rules.legal, rules.resample, rules.audit

    @staticmethod
    @kernel
    def step(state: State, action: int) -> None:
        mover = state.table.mover
        rules.step(state, action)
        if action == PLAY + QUEEN and not state.owing:
            state.table.mover = mover
            announce(state.table, AGAIN, mover)


GAME = dataclasses.replace(
    NINETY_NINE,
    name="queens_again",  # its own, so that its records and policies are never taken for Ninety-Nine's
    title="Ninety-Nine, Queens again",
    rules=Rules,
    guide=dataclasses.replace(NINETY_NINE.guide, rules=lambda options: f"{NINETY_NINE.guide.rules(options)}\n{RULE}"),
)
