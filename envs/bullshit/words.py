"""Bullshit in words: its moves, its table and the habits that training logs."""

from typing import Any

from pubzoo.envs.bullshit import state as s
from pubzoo.envs.bullshit.state import State
from pubzoo.envs.core.cards import RANK_NAMES
from pubzoo.envs.core.options import Options
from pubzoo.envs.core.scene import Piece, Place, Row, Scene, counted, pile, rank_cards, seat_name


def moves(options: Options, seats: list[str], due: int) -> list[str]:
    return [f"lay {rank}" for rank in RANK_NAMES[due:] + RANK_NAMES[:due]] + ["done", "call", "pass"]


def overheard(move: str) -> str:
    return "lay a card" if move.startswith("lay") else move


def _place(state: State, seat: int, viewer: int) -> Place:
    player = state.players[seat]
    notes = [f"out in place {player.place}"] if player.place else []
    if player.calls:
        notes.append(f"has made {counted(player.calls, 'call')}, {player.right_calls} right")
    if player.challenged:
        notes.append(f"caught lying in {player.caught} of {counted(player.challenged, 'called play')}")
    return Place(rank_cards(player.hand, "lay") if seat == viewer else pile(player.cards), notes)


def _status(state: State) -> str:
    due, layer = RANK_NAMES[state.due], seat_name(state.layer)
    if state.table.over:
        return ""
    if state.phase == s.ASKING:
        return f"{layer} claims {state.play_size} × {due}. Is it a lie?"
    return f"{layer} must lay 1 to {s.MOST_LAID} cards face down, and claim that they are {due}s."


def scene(state: State, options: Options, viewer: int) -> Scene:
    play = rank_cards(state.play) if viewer == state.layer else [Piece("back")] * state.play_size
    centre = [
        Row("Rank due", [Piece("token", RANK_NAMES[state.due], live=True)]),
        Row("This play", play),
        Row("Pile", pile(state.pile_size - state.play_size)),
    ]
    places = [_place(state, seat, viewer) for seat in range(options.players)]
    return Scene(_status(state), centre, places, most_chosen=s.MOST_LAID - int(state.play_size))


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
