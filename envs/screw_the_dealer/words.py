"""Screw the Dealer in words: its moves and its table."""

from pubzoo.envs.core.cards import NO_CARD, RANK_NAMES
from pubzoo.envs.core.options import Options
from pubzoo.envs.core.scene import Piece, Place, Row, Scene, card, pile, rank_counts
from pubzoo.envs.screw_the_dealer.rules import SECOND_GUESS, SNEAKING, State, knows_card


def moves(options: Options, seats: list[str], context: int) -> list[str]:
    return [*(f"guess {rank}" for rank in RANK_NAMES), "sneak", "stay"]


def scene(state: State, options: Options, viewer: int) -> Scene:
    status = "" if state.table.over else "The dealer may sneak." if state.phase == SNEAKING else "First guess."
    if state.phase == SECOND_GUESS and not state.table.over:
        status = f"Second guess: it is from {RANK_NAMES[state.lowest]} to {RANK_NAMES[state.highest]}."
    held = [] if state.card == NO_CARD else [card(state.card) if knows_card(state, viewer) else Piece("back")]
    dealer = Place(held, [f"deals, {state.wins_running} won running"])
    places = [dealer if seat == state.dealer else Place() for seat in range(options.players)]
    return Scene(status, [Row("Deck", pile(state.deck.left)), rank_counts("Left", state.unturned)], places)
