from my_bots import Cautious


class Mended(Cautious):
    """With no Drunk card, draws on where Cautious would buy a Lager."""

    def act(self, observation: dict) -> int:
        action, moves = super().act(observation), self.seat.legal_moves()
        if action == moves.get("buy Lager") and self.seat.view()["players"][0]["drunk"] == 0:
            return moves.get("draw", action)
        return action
