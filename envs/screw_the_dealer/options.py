"""The options of Screw the Dealer."""

from pydantic import Field

from pubzoo.envs.core.options import Chance, Drinks, Options, seats
from pubzoo.envs.screw_the_dealer.rules import SEATS, State


class DealerOptions(Options):
    players: int = seats(2, SEATS)
    social: bool = Field(True, description="Everyone drinks 1 when a rank is closed out")
    closed_out_drinks: Drinks = Field(4, description="The drinks for guessing a closed-out rank")
    cheating: bool = Field(False, description="The dealer may sneak the deck on, and guessers may be told the card")
    inattention: Chance = Field(0.15, description="The chance that either of those works")
    sneak_drinks: Drinks = Field(0, description="The drinks for a sneak that is noticed")


def configure(state: State, options: DealerOptions) -> None:
    state.social, state.cheating = options.social, options.cheating
    state.closed_out_drinks, state.sneak_drinks = options.closed_out_drinks, options.sneak_drinks
    state.inattention = options.inattention * options.cheating
