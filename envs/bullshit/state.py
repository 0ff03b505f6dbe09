"""The state, actions and events of Bullshit."""

from pubzoo.envs.core.cards import RANKS, Deck
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.events import event
from pubzoo.envs.core.records import Bytes, Record, array, derived
from pubzoo.envs.core.table import Table

SEATS = 6
PUBLIC = SEATS  # the memory of someone who sees no hand
MOST_LAID = 4
LAST_TWO = 2

LAYING, ASKING = range(2)

LAY = 0  # + how many ranks above the due one
DONE, CALL, PASS = range(RANKS, RANKS + 3)

DEALT_TO = event("{seat} is dealt a {what:rank}")
CLAIMS = event("{seat} claims {amount} × {what:rank}")
TURNED_UP = event("Turned up: {amount} × {what:rank}")
PICKS_UP = event("{seat} drinks 1 and picks up a pile of {amount}")
FINDS = event("{seat} finds {amount} × {what:rank} in the pile")
IS_OUT = event("{seat} is out")


class Secrets(Record):
    """Counts for the training log. No view shows them."""

    lies: int
    free_plays: int  # with the due rank in hand
    chosen_lies: int
    doubtful_claims: int  # asked of this seat, and neither a certain lie nor a last play
    suspicious_calls: int


class Player(Record):
    cards: int
    in_pile: int
    place: int  # 1 for the first out; 0 while still in
    plays: int
    challenged: int
    caught: int
    asked: int
    calls: int
    right_calls: int
    call_rate: float = derived()
    right_rate: float = derived()
    caught_rate: float = derived()
    secrets: Secrets
    hand: Bytes = array(RANKS)
    laid: Bytes = array(RANKS)  # its cards in the pile, the play in hand included


class Memory(Record):
    """What one seat remembers of the others, by seat and rank."""

    certain: Bytes = array(SEATS, RANKS)  # at least these are in that seat's hand, or among its cards in the pile
    likely: Bytes = array(SEATS, RANKS)  # in its hand, if every claim not turned up was true


class State(Record):
    table: Table
    play_on: bool
    phase: int
    due: int
    layer: int
    play_size: int
    pile_size: int
    seats_in: int
    play: Bytes = array(RANKS)
    claimed: Bytes = array(RANKS)  # in the pile, before this play
    players: list[Player] = array(SEATS)
    memories: list[Memory] = array(SEATS + 1)
    deck: Deck


@kernel
def is_lie(state: State) -> bool:
    return state.play[state.due] < state.play_size
