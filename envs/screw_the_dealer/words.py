"""Screw the Dealer in words: its moves and its table."""

from pubzoo.envs.core.cards import NO_CARD, RANK_NAMES
from pubzoo.envs.core.options import Options
from pubzoo.envs.core.scene import Piece, Place, Row, Scene, card, pile, rank_counts
from pubzoo.envs.screw_the_dealer.rules import SECOND_GUESS, SNEAKING, WINS_TO_PASS, State, knows_card


def moves(options: Options, seats: list[str], context: int) -> list[str]:
    return [*(f"guess {rank}" for rank in RANK_NAMES), "sneak", "stay"]


def _status(state: State) -> str:
    if state.table.over:
        return ""
    if state.phase == SNEAKING:
        return "The dealer may try to sneak the deck to the next seat."
    if state.phase == SECOND_GUESS:
        return f"Second guess: the dealer's card is from {RANK_NAMES[state.lowest]} to {RANK_NAMES[state.highest]}."
    return "First guess: what rank is the dealer's card?"


def scene(state: State, options: Options, viewer: int) -> Scene:
    held = [] if state.card == NO_CARD else [card(state.card) if knows_card(state, viewer) else Piece("back")]
    dealer = Place(held, ["the dealer", f"{state.wins_running} of the {WINS_TO_PASS} wins in a row that pass the deck"])
    places = [dealer if seat == state.dealer else Place() for seat in range(options.players)]
    centre = [Row("Deck", pile(state.deck.left)), rank_counts("Not yet turned up", state.unturned, "guess")]
    return Scene(_status(state), centre, places, open_moves=True)
