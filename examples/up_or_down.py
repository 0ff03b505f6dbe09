"""Bullshit, where a seat may claim one rank up or down: pubzoo train --env up_or_down.py

The rule needs no new feature and no new action, so Bullshit's recipe, bots, crowd, panel and policies all carry over.
"""

import dataclasses

from pubzoo.envs.bullshit import GAME as BULLSHIT
from pubzoo.envs.bullshit import rules
from pubzoo.envs.bullshit.state import ASKING, DONE, LAYING, State
from pubzoo.envs.bullshit.view import MOST_CLAIMED
from pubzoo.envs.core.cards import RANK_NAMES, RANKS
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.events import announce, event
from pubzoo.envs.core.records import Mask

RULE = "House rule: before you lay a card you may `go down`, which makes the rank below the last claim due instead."
GO_DOWN = DONE  # that action is free until a card has been laid
GONE_DOWN = ASKING + 1  # a new phase, which Bullshit's own rules take for laying
TURNS_TO = event("{seat} will claim {what:rank}s")


@kernel
def may_go_down(state: State) -> bool:
    return state.phase == LAYING and state.play_size == 0


class Rules:
    reset, resample, audit = rules.reset, rules.resample, rules.audit

    @staticmethod
    @kernel
    def legal(state: State, mask: Mask) -> None:
        rules.legal(state, mask)
        if may_go_down(state):
            mask[GO_DOWN] = True

    @staticmethod
    @kernel
    def step(state: State, action: int) -> None:
        due = state.due
        if action == GO_DOWN and may_go_down(state):
            state.due, state.phase = (due - 2) % RANKS, GONE_DOWN
            announce(state.table, TURNS_TO, state.layer, state.due)
        else:
            rules.step(state, action)
            state.claimed[due] = min(state.claimed[due], MOST_CLAIMED)  # the most that the view may show


def moves(options, seats, context):
    due, has_laid = divmod(context, 2)
    names = BULLSHIT.moves(options, seats, due)
    names[DONE] = "done" if has_laid else "go down"
    return names


def explain(seen, move):
    if move == "go down":
        return f"claim {RANK_NAMES[seen.view['due'] - 2]}s instead"
    return BULLSHIT.guide.explain(seen, move)


GAME = dataclasses.replace(
    BULLSHIT,
    name="up_or_down",
    title="Bullshit, up or down",
    rules=Rules,
    moves=moves,
    move_context=lambda state: 2 * state["due"] + (state["play_size"] > 0),
    guide=dataclasses.replace(
        BULLSHIT.guide, rules=lambda options: f"{BULLSHIT.guide.rules(options)}\n\n{RULE}", explain=explain
    ),
)
