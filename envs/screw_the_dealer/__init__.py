"""Screw the Dealer: two guesses at each card, as the deck runs down."""

from functools import partial

from pubzoo.envs.core.game import Game
from pubzoo.envs.drivers.aec import make
from pubzoo.envs.parts.drinks import only_drinks
from pubzoo.envs.screw_the_dealer import guide, options, rules, view, words

GAME = Game(
    name="screw_the_dealer",
    version=0,
    title="Screw the Dealer",
    options=options.DealerOptions,
    state=rules.State,
    view=view.View,
    rules=rules,
    observe=view.observe,
    moves=words.moves,
    scene=words.scene,
    score_range=only_drinks,
    configure=options.configure,
    guide=guide.GUIDE,
)
env = partial(make, GAME.id)
