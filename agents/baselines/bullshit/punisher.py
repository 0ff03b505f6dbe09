"""A Bullshit bot that learns which of each seat's claims are lies."""

from pubzoo.agents.baselines.bullshit.counting import expert
from pubzoo.agents.baselines.parts.features import count
from pubzoo.envs.bullshit import state as s
from pubzoo.envs.bullshit.view import View
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.records import Doubles, Floats, Mask, Record, array

# The largest piles that it risks. Found by a search against `expert` and `padder`.
TESTING_PILE = 2
PUNISHING_PILE = 3


class Notes(Record):
    # The claims that were turned up, by place and number of cards.
    lies: Floats = array(s.SEATS, s.MOST_LAID + 1)
    truths: Floats = array(s.SEATS, s.MOST_LAID + 1)
    # The claim that its last choice was about, or place 0 for none, and the layer's record before that claim.
    place: int
    cards: int
    challenged: float
    caught: float


@kernel
def times_caught(view: View, place: int) -> float:
    return round(view.players[place].caught_rate * view.players[place].challenged)


@kernel
def note_claim(view: View, notes: Notes) -> None:
    for place in range(1, s.SEATS):
        if view.players[place].laying:
            notes.place = place
    notes.cards = count(view.play_size, s.MOST_LAID)
    notes.challenged, notes.caught = view.players[notes.place].challenged, times_caught(view, notes.place)


@kernel
def note_outcome(view: View, notes: Notes) -> None:
    """If anyone called the claim, the layer's record shows whether it was a lie."""
    if notes.place and view.players[notes.place].challenged == notes.challenged + 1:
        was_lie = times_caught(view, notes.place) > notes.caught
        notes.lies[notes.place, notes.cards] += was_lie
        notes.truths[notes.place, notes.cards] += not was_lie
    notes.place = 0


@kernel
def calls_by_pattern(view: View, notes: Notes) -> bool:
    lies, truths = notes.lies[notes.place, notes.cards], notes.truths[notes.place, notes.cards]
    if not lies + truths:
        return view.pile <= TESTING_PILE
    return lies > truths and view.pile <= PUNISHING_PILE


@kernel
def punisher(view: View, notes: Notes, mask: Mask, weights: Doubles) -> None:
    """Plays as `expert` does, but tests each seat's claims of each size, and goes on calling those that were lies."""
    note_outcome(view, notes)
    if view.asking:
        note_claim(view, notes)
    if view.asking and calls_by_pattern(view, notes):
        weights[s.CALL] = 1
    else:
        expert(view, mask, weights)
