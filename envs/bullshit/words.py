"""Bullshit in words: its moves, its table and the habits that training logs."""

from typing import Any

from pubzoo.envs.bullshit import state as s
from pubzoo.envs.bullshit.state import State
from pubzoo.envs.core.cards import RANK_NAMES
from pubzoo.envs.core.options import Options
from pubzoo.envs.core.scene import Piece, Place, Row, Scene, pile, rank_cards, seat_name


def moves(options: Options, seats: list[str], due: int) -> list[str]:
    return [f"lay {rank}" for rank in RANK_NAMES[due:] + RANK_NAMES[:due]] + ["done", "call", "pass"]


def overheard(move: str) -> str:
    return "lay a card" if move.startswith("lay") else move


def scene(state: State, options: Options, viewer: int) -> Scene:
    def place(seat: int) -> Place:
        player = state.players[seat]
        notes = [f"out in place {player.place}"] if player.place else []
        notes.append(f"called {player.calls}, caught {player.caught}")
        return Place(rank_cards(player.hand) if seat == viewer else pile(player.cards), notes)

    due, layer = RANK_NAMES[state.due], seat_name(state.layer)
    status = f"{layer} claims {state.play_size} × {due}." if state.phase == s.ASKING else f"{layer} must claim {due}s."
    play = rank_cards(state.play) if viewer == state.layer else [Piece("back")] * state.play_size
    centre = [Row("Pile", pile(state.pile_size - state.play_size)), Row("This play", play)]
    return Scene(status, centre, [place(seat) for seat in range(options.players)])


def habits(states: Any) -> dict[str, tuple[Any, Any]]:
    players = states["players"]
    secrets = players["secrets"]
    return {
        "lie_rate": (secrets["lies"], players["plays"]),
        "chosen_lie_rate": (secrets["chosen_lies"], secrets["free_plays"]),
        "call_rate": (players["calls"], players["asked"]),
        "suspicious_call_rate": (secrets["suspicious_calls"], secrets["doubtful_claims"]),
        "right_call_rate": (players["right_calls"], players["calls"]),
    }
