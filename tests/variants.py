"""Option sets for our games: what `pubzoo.testing` finds by itself, and values that no type suggests."""

from functools import partial

from pubzoo import testing
from pubzoo.envs.registry import find_game

ODD_CARDS = {
    "beers": [{"name": f"Beer {n}", "copies": 2, "price": n, "points": 2 * n} for n in range(8)],
    "money": {1: 4, 2: 1, 3: 1, 4: 0, 10: 1, 20: 1},
    "events": {"drunk": 9, "elbowing": 1, "slip": 1, "happy_hour": 2},
}
UNUSUAL = {"cards": lambda players: [ODD_CARDS], "groups": lambda players: [["girl"] * players]}

option_sets = partial(testing.option_sets, unusual=UNUSUAL)
random_options = partial(testing.random_options, unusual=UNUSUAL)


def player_counts(name):
    return find_game(name).options.player_counts()
