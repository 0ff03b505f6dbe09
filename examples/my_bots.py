from typing import Any


class Cautious:
    """At 4 Pints: buys as soon as it can, and never draws with two Drunk cards."""

    def __init__(self, seat: Any) -> None:
        self.seat = seat

    def act(self, observation: dict) -> int:
        moves = self.seat.legal_moves()
        purchases = [name for name in moves if name.startswith("buy")]
        if purchases:
            return moves[purchases[-1]]
        if "draw" in moves and self.seat.view()["players"][0]["drunk"] < 2:
            return moves["draw"]
        return moves.get("pass", list(moves.values())[-1])
