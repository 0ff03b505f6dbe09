"""Option sets for any registered game, read from its options class."""

import typing

import pubzoo
from pubzoo.envs.registry import find_game
from pubzoo.envs.variant import Variant

ODD_CARDS = {
    "beers": [{"name": f"Beer {n}", "copies": 2, "price": n, "points": 2 * n} for n in range(8)],
    "money": {1: 4, 2: 1, 3: 1, 4: 0, 10: 1, 20: 1},
    "events": {"drunk": 9, "elbowing": 1, "slip": 1, "happy_hour": 2},
}
UNUSUAL = {"cards": [ODD_CARDS]}


def player_counts(name):
    return find_game(name).options.player_counts()


def other_values(option, field, players):
    """Values besides the default, at the ends of the range where it has ends."""
    bounds = [getattr(rule, key) for rule in field.metadata for key in ("ge", "le") if hasattr(rule, key)]
    if field.annotation is bool:
        return [not field.default]
    if typing.get_origin(field.annotation) is typing.Literal:
        return [value for value in typing.get_args(field.annotation) if value != field.default]
    if option == "max_steps":
        return [7]
    if bounds:
        return [bounds[0], min(bounds[1], 24)]
    if isinstance(field.default, tuple):
        return [(0,) * len(field.default), (3,) * (len(field.default) - 1) + (20,)]
    return [["girl"] * players] if option == "groups" else UNUSUAL.get(option, [])


def random_options(name, rng):
    while True:
        options = {"players": rng.choice(player_counts(name))}
        for option, field in find_game(name).options.model_fields.items():
            values = other_values(option, field, options["players"])
            if option != "players" and values and rng.random() < (0.1 if option == "max_steps" else 0.5):
                options[option] = rng.choice(values)
        try:
            return options | {"players": Variant(name, options).players}
        except pubzoo.BadInput:
            continue


def option_sets(name):
    """Every player count, every option alone, and every switch thrown at the largest table."""
    fields, counts = find_game(name).options.model_fields, player_counts(name)
    sets = [{"players": players} for players in counts]
    for option, field in fields.items():
        sets += [{option: value} for value in other_values(option, field, 4) if option != "players"]
    switches = {option: True for option, field in fields.items() if field.annotation is bool}
    return sets + [{"players": counts[-1], **switches}] * bool(switches)
