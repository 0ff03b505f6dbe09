"""Blind Man's Bluff in words: its moves, its table and the habits that training logs."""

from typing import Any

from pubzoo.envs.blind_mans_bluff.options import BluffOptions
from pubzoo.envs.blind_mans_bluff.rules import State
from pubzoo.envs.core.cards import RANK_NAMES
from pubzoo.envs.core.scene import Piece, Place, Row, Scene, counted


def moves(options: BluffOptions, seats: list[str], context: int) -> list[str]:
    return ["call", "fold", *(f"bet {drinks}" for drinks in range(1, options.max_bet + 1))]


def _place(state: State, seat: int, viewer: int) -> Place:
    player = state.players[seat]
    card = Piece("card", RANK_NAMES[player.rank]) if seat != viewer or state.shown else Piece("back")
    if player.folded_at:
        return Place([card], [f"folded to a bet of {player.folded_at}"])
    return Place([card], [f"in for {counted(player.matched, 'drink')}" if player.matched else "has not bet yet"])


def scene(state: State, options: BluffOptions, viewer: int) -> Scene:
    status = f"Hand {state.hands_played + 1} of {options.hands}. The lowest card still in drinks the bet."
    bet = [Piece("coin", str(state.bet))] if state.bet else []
    places = [_place(state, seat, viewer) for seat in range(options.players)]
    return Scene(status, [Row("The bet, in drinks", bet)], places, open_moves=True)


def habits(states: Any) -> dict[str, tuple[Any, Any]]:
    players = states["players"]
    return {
        "raise_rate": (players["bets"], players["faced"]),
        "call_rate": (players["calls"], players["faced"]),
        "fold_rate": (players["folds"], players["faced"]),
        "right_call_rate": (players["right_calls"], players["called_showdowns"]),
        "lie_rate": (players["bluffs"], players["big_bets"]),
    }
