"""The contract, filled in for a pyramid game."""

from pubzoo.envs.core.cards import RANKS
from pubzoo.envs.core.game import Game, Rules
from pubzoo.envs.parts.drinks import only_drinks
from pubzoo.envs.parts.pyramid import state, view, words


def pyramid_game(
    name: str, version: int, title: str, options: type[state.PyramidOptions], rules: Rules, hands_in_view: int
) -> Game:
    return Game(
        name=name,
        version=version,
        title=title,
        options=options,
        state=state.State,
        view=view.View,
        rules=rules,
        observe=view.observe,
        configure=state.configure,
        moves=words.moves,
        scene=words.scene,
        score_range=only_drinks,
        unused_features=lambda _: (state.SEATS - hands_in_view) * RANKS,
    )
