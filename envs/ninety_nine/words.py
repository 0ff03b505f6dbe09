"""Ninety-Nine in words: its moves and its table."""

from pubzoo.envs.core.cards import RANK_NAMES
from pubzoo.envs.core.scene import Piece, Place, Row, Scene, pile, rank_cards, rank_counts, seat_name
from pubzoo.envs.ninety_nine.state import HAND_SIZE, NinetyNineOptions, State
from pubzoo.envs.parts.drinks import aimed_moves


def moves(options: NinetyNineOptions, seats: list[str], context: int) -> list[str]:
    plays = [f"play {rank}" for rank in RANK_NAMES]
    return [*plays, "skip", "stuck", "drink", "king nobody", *aimed_moves("king", seats)]


def scene(state: State, options: NinetyNineOptions, viewer: int) -> Scene:
    status = f"Pile {min(options.piles - state.piles_left + 1, options.piles)} of {options.piles}."
    owed = f" {seat_name(state.table.mover)} owes a beer." if state.owing else ""
    centre = [
        Row("Total", [Piece("coin", str(state.total))]),
        Row("Draw pile", pile(state.deck.left)),
        rank_counts("Played", state.played.by_rank),
    ]
    places = [
        Place(rank_cards(state.players[seat].hand.by_rank) if seat == viewer else [Piece("back")] * HAND_SIZE)
        for seat in range(options.players)
    ]
    return Scene(status + owed, centre, places)
