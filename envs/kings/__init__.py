"""Kings: thirteen cards, a can that may pop, and players to read."""

from functools import partial

from pubzoo.envs.core.cards import CARDS
from pubzoo.envs.core.game import Game
from pubzoo.envs.drivers.aec import make
from pubzoo.envs.kings import guide, options, rules, state, view, words
from pubzoo.envs.parts.drinks import only_drinks

GAME = Game(
    name="kings",
    version=0,
    title="Kings",
    options=options.KingsOptions,
    state=state.State,
    view=view.View,
    rules=rules,
    observe=view.observe,
    moves=words.moves,
    scene=words.scene,
    score_range=only_drinks,
    standing=rules.standing,
    configure=options.configure,
    move_context=lambda position: position["phase"],
    vocabulary=lambda _: {"trait": words.TRAIT_NAMES},
    unused_features=lambda chosen: 0 if chosen.ring_of_fire else CARDS,
    guide=guide.GUIDE,
)
env = partial(make, GAME.id)
