"""The part of a view that says who is winning, for the games where drinks are aimed."""

from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.records import Record, feature
from pubzoo.envs.core.table import Table, seat_at


class RivalView(Record):
    seated: float = feature("1 if the place is taken")
    to_move: float = feature("1 for the mover")
    lead: float = feature("The viewer's drinks minus its own", unit=8)
    best_rival: float = feature("1 if no other of the viewer's rivals has drunk less")


@kernel
def best_rival_score(table: Table, viewer: int) -> int:
    best = table.scores[seat_at(table, viewer, 1)]
    for place in range(2, table.players):
        best = max(best, table.scores[seat_at(table, viewer, place)])
    return best


@kernel
def show_rival(table: Table, viewer: int, seat: int, best: int, shown: RivalView) -> None:
    shown.seated = 1
    shown.to_move = seat == table.mover
    shown.lead = table.scores[seat] - table.scores[viewer]
    shown.best_rival = (seat != viewer) & (table.scores[seat] == best)
