"""Ninety-Nine: run the total up to 99, and keep back the cards that get you out of it."""

from functools import partial

from pubzoo.envs.core.game import Game
from pubzoo.envs.drivers.aec import make
from pubzoo.envs.ninety_nine import guide, rules, state, view, words
from pubzoo.envs.parts.drinks import only_drinks

GAME = Game(
    name="ninety_nine",
    version=0,
    title="Ninety-Nine",
    options=state.NinetyNineOptions,
    state=state.State,
    view=view.View,
    rules=rules,
    observe=view.observe,
    moves=words.moves,
    scene=words.scene,
    score_range=only_drinks,
    configure=state.configure,
    guide=guide.GUIDE,
)
env = partial(make, GAME.id)
