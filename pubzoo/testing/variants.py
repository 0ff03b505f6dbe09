"""Sets of options to try for any game, read from its options class."""

import random
import typing
from collections.abc import Callable, Mapping
from typing import Any

from pydantic.fields import FieldInfo

from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.registry import GameName, find_game
from pubzoo.envs.variant import Variant

HIGHEST_TRIED = 24  # higher values of most options only make a game long
FEW_STEPS = 7
MOST_TRIES = 1000

OptionSet = dict[str, Any]
Unusual = Mapping[str, Callable[[int], list[Any]]]  # option -> (players) -> values, where its type suggests none


def _other_values(option: str, field: FieldInfo, players: int, unusual: Unusual | None) -> list[Any]:
    """Values besides the default, at the ends of the range where it has ends."""
    bounds = [getattr(rule, key) for rule in field.metadata for key in ("ge", "le") if hasattr(rule, key)]
    if unusual and option in unusual:
        return unusual[option](players)
    if field.annotation is bool:
        return [not field.default]
    if typing.get_origin(field.annotation) is typing.Literal:
        return [value for value in typing.get_args(field.annotation) if value != field.default]
    if option == "max_steps":
        return [FEW_STEPS]
    if len(bounds) == 2:
        return [bounds[0], min(bounds[1], max(bounds[0], HIGHEST_TRIED))]
    if isinstance(field.default, tuple):
        return [(0,) * len(field.default), (3,) * (len(field.default) - 1) + (20,)]
    return bounds


def _allowed(name: GameName, options: OptionSet) -> bool:
    try:
        Variant(name, options)
    except BadInput:
        return False
    return True


def option_sets(name: GameName, unusual: Unusual | None = None) -> list[OptionSet]:
    """Every player count, every option alone, and every switch thrown at the largest table."""
    variant = Variant(name, {})
    fields, counts = variant.game.options.model_fields, variant.game.options.player_counts()
    sets: list[OptionSet] = [{"players": players} for players in counts]
    for option, field in fields.items():
        if option != "players":
            sets += [{option: value} for value in _other_values(option, field, variant.players, unusual)]
    if switches := {option: True for option, field in fields.items() if field.annotation is bool}:
        sets.append({"players": counts[-1], **switches})
    return [options for options in sets if _allowed(name, options)]


def random_options(name: GameName, rng: random.Random, unusual: Unusual | None = None) -> OptionSet:
    """A random mix of the values that `option_sets` tries alone."""
    kind = find_game(name).options
    for _ in range(MOST_TRIES):
        options = {"players": rng.choice(kind.player_counts())}
        for option, field in kind.model_fields.items():
            values = _other_values(option, field, options["players"], unusual)
            if option != "players" and values and rng.random() < (0.1 if option == "max_steps" else 0.5):
                options[option] = rng.choice(values)
        if _allowed(name, options):
            return options
    return {}
