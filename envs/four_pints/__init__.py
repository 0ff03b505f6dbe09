"""4 Pints: push your luck for the price of a pint. The game is SticX Games'; we are not affiliated."""

from functools import partial

from pubzoo.envs.core.game import Game
from pubzoo.envs.drivers.aec import make
from pubzoo.envs.four_pints import guide, levels, limits, options, rules, setups, state, view, words

GAME = Game(
    name="four_pints",
    version=0,
    title="4 Pints",
    has_secrets=False,
    options=options.FourPintsOptions,
    state=state.State,
    view=view.View,
    rules=rules,
    observe=view.observe,
    standing=rules.standing,
    configure=options.configure,
    deck=options.deck,
    moves=words.moves,
    scene=words.scene,
    score_range=lambda chosen: (0, limits.game_score(chosen)),
    vocabulary=lambda chosen: {"card": words.card_names(chosen)},
    unused_features=lambda chosen: (state.MAX_BEERS - len(chosen.cards.beers)) * view.BEER_FEATURES,
    guide=guide.GUIDE,
    position=setups.FourPintsSetup,
    levels=levels.LEVELS,
)
env = partial(make, GAME.id)
