"""Blind Man's Bluff: bet on a card that only the others see."""

from functools import partial

from pubzoo.envs.blind_mans_bluff import guide, options, rules, view, words
from pubzoo.envs.core.cards import SUITS
from pubzoo.envs.core.game import Game
from pubzoo.envs.drivers.aec import make

_BET_FEATURES = len(list(view.BetView.numbers()))

GAME = Game(
    name="blind_mans_bluff",
    version=0,
    title="Blind Man's Bluff",
    options=options.BluffOptions,
    state=rules.State,
    view=view.View,
    rules=rules,
    observe=view.observe,
    configure=options.configure,
    deck=lambda chosen: list(range(chosen.ranks * SUITS)),
    deals=options.deals,
    moves=words.moves,
    scene=words.scene,
    score_range=lambda chosen: (-chosen.max_bet * chosen.hands, 0),
    habits=words.habits,
    unused_features=lambda chosen: (rules.HIGHEST_BET - chosen.max_bet) * _BET_FEATURES,
    guide=guide.GUIDE,
)
env = partial(make, GAME.id)
