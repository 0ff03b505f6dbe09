"""Bullshit: shed your cards face down, lie when you must, and call the others when they do."""

from functools import partial

from pydantic import Field

from pubzoo.envs.bullshit import guide, rules, setups, state, view, words
from pubzoo.envs.core.cards import CARDS
from pubzoo.envs.core.game import Game
from pubzoo.envs.core.options import Options, seats
from pubzoo.envs.drivers.aec import make


class BullshitOptions(Options):
    players: int = seats(3, state.SEATS)
    play_on: bool = Field(False, description='Play on until two are left; `reward="win"` then pays by place')


def configure(blank: state.State, options: BullshitOptions) -> None:
    blank.play_on = blank.table.pays_by_place = options.play_on


GAME = Game(
    name="bullshit",
    version=0,
    title="Bullshit",
    options=BullshitOptions,
    state=state.State,
    view=view.View,
    rules=rules,
    observe=view.observe,
    standing=rules.standing,
    configure=configure,
    moves=words.moves,
    move_context=lambda position: position["due"],
    overheard=words.overheard,
    scene=words.scene,
    score_range=lambda chosen: (-CARDS, 0),
    habits=words.habits,
    guide=guide.GUIDE,
    position=setups.BullshitSetup,
)
env = partial(make, GAME.id)
