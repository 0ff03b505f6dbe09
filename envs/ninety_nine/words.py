"""Ninety-Nine in words: its moves and its table."""

from pubzoo.envs.core.cards import RANK_NAMES
from pubzoo.envs.core.scene import Piece, Place, Row, Scene, pile, rank_cards, rank_counts, seat_name
from pubzoo.envs.ninety_nine.state import HAND_SIZE, LIMIT, NinetyNineOptions, State
from pubzoo.envs.parts.drinks import aimed_moves


def moves(options: NinetyNineOptions, seats: list[str], context: int) -> list[str]:
    plays = [f"play {rank}" for rank in RANK_NAMES]
    return [*plays, "skip", "stuck", "drink", "king nobody", *aimed_moves("king", seats)]


def scene(state: State, options: NinetyNineOptions, viewer: int) -> Scene:
    def place(seat: int) -> Place:
        hand = state.players[seat].hand.by_rank
        return Place(rank_cards(hand, "play") if seat == viewer else [Piece("back")] * HAND_SIZE)

    status = f"Pile {options.piles - state.piles_left + 1} of {options.piles}. "
    if state.owing:
        status += f"{seat_name(state.table.mover)} owes a beer, unless they play a King."
    else:
        status += f"Play a card without taking the total past {LIMIT}."
    centre = [
        Row("Total", [Piece("coin", str(state.total), live=True)]),
        Row("Draw pile", pile(state.deck.left)),
        rank_counts("Played since the last shuffle", state.played.by_rank),
    ]
    return Scene("" if state.table.over else status, centre, [place(seat) for seat in range(options.players)])
