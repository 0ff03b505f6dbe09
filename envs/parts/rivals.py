"""The part of a view that says who is winning, for the games where drinks are aimed."""

from collections.abc import Callable
from typing import Any

from pubzoo.envs.core.compiled import kernel, widen
from pubzoo.envs.core.records import Record, feature, flag
from pubzoo.envs.core.table import Table

BELOW_ANY_SCORE = -(1 << 40)


class RivalView(Record):
    seated: float = flag("1 if the place is taken")
    to_move: float = flag("1 for the mover")
    lead: float = feature("The viewer's drinks minus its own", unit=8)
    best_rival: float = flag("1 if no other of the viewer's rivals has drunk less")


def rival_feature(meaning: str, longest_lead: Callable[[Any], int]) -> Any:
    """Declare a `RivalView`. `longest_lead` takes the options, and bounds the gap between two seats' drinks."""
    return feature(meaning, low={"lead": lambda options: -longest_lead(options)}, high={"lead": longest_lead})


@kernel
def best_rival_score(table: Table, viewer: int) -> int:
    best = BELOW_ANY_SCORE
    for seat in range(table.players):
        best = max(best, widen(table.scores[seat]) + BELOW_ANY_SCORE * (seat == viewer))
    return best


@kernel
def show_rival(table: Table, viewer: int, seat: int, best: int, shown: RivalView) -> None:
    shown.seated = 1
    shown.to_move = seat == table.mover
    shown.lead = table.scores[seat] - table.scores[viewer]
    shown.best_rival = (seat != viewer) & (table.scores[seat] == best)
