"""Red or Black: four rounds of questions, with drinks to take and to give."""

from functools import partial

from pubzoo.envs.core.game import Game
from pubzoo.envs.core.options import Options
from pubzoo.envs.drivers.aec import make
from pubzoo.envs.parts.drinks import only_drinks
from pubzoo.envs.red_or_black import guide, rules, view, words

GAME = Game(
    name="red_or_black",
    version=0,
    title="Red or Black",
    has_secrets=False,
    options=Options,
    state=rules.State,
    view=view.View,
    rules=rules,
    observe=view.observe,
    moves=words.moves,
    scene=words.scene,
    score_range=only_drinks,
    guide=guide.GUIDE,
)
env = partial(make, GAME.id)
