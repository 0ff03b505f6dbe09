"""The tests that every game should pass, ours and yours. Run them with NUMBA_BOUNDSCHECK=1, which checks indices."""

from collections.abc import Mapping, Sequence
from typing import Any

from pubzoo.envs.registry import GameName, find_game
from pubzoo.testing.checks import CHECKS
from pubzoo.testing.hidden import check_resampling, check_secrets, check_twins, received
from pubzoo.testing.playing import audit, play_randomly, same_position, soak
from pubzoo.testing.variants import option_sets, random_options

__all__ = [
    "audit",
    "check_game",
    "check_resampling",
    "check_twins",
    "option_sets",
    "play_randomly",
    "random_options",
    "received",
    "same_position",
    "soak",
]


def check_game(name: GameName, more_options: Sequence[Mapping[str, Any]] = ()) -> None:
    """Raise AssertionError if a game loses a card, shows a hidden one, or breaks its contract in another way.

    It tries every number of players and each simple option at the ends of its range. `more_options` are further
    sets of options to try.
    """
    game_id = find_game(name).id
    sets = [*option_sets(game_id), *map(dict, more_options)]
    for check in (*CHECKS, check_secrets, check_resampling):
        try:
            check(game_id, sets)
        except Exception as error:
            raise AssertionError(f"{game_id} fails {check.__name__}: {error!r}") from error
