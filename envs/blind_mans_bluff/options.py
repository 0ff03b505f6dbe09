"""The options of Blind Man's Bluff, and the deals that they allow."""

import itertools
import math
from collections.abc import Iterator
from typing import Literal, Self

from pydantic import Field, model_validator

from pubzoo.envs.blind_mans_bluff.rules import HIGHEST_BET, SEATS, State
from pubzoo.envs.core.cards import RANKS, SUITS, card_of
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.options import Options, Reward, reward, seats


class BluffOptions(Options):
    players: int = seats(2, SEATS)
    reward: Reward = reward("margin")
    max_bet: int = Field(6, ge=1, le=HIGHEST_BET, description="The highest bet")
    fold_cost: Literal["current", "matched"] = Field(
        "current", description="A fold drinks the current bet, or the last one that the seat made or called"
    )
    hands: int = Field(1, ge=1, le=1000, description="Hands in a game, each with a fresh shuffle")
    ranks: int = Field(RANKS, ge=1, le=RANKS, description="Use only the lowest so many ranks")

    @model_validator(mode="after")
    def _a_card_each(self) -> Self:
        if self.ranks * SUITS < self.players:
            raise ValueError(f"ranks={self.ranks} gives {self.ranks * SUITS} cards, too few for {self.players} seats")
        return self


def configure(state: State, options: BluffOptions) -> None:
    state.max_bet, state.hands, state.ranks = options.max_bet, options.hands, options.ranks
    state.folds_cost_matched = options.fold_cost == "matched"


def deals(options: BluffOptions) -> tuple[int, Iterator[tuple[list[int], float]]]:
    """Suits play no part, so one deal stands for all that have its ranks."""
    if options.hands > 1:
        raise BadInput(f"exact solving covers one hand, not hands={options.hands}")
    ways = [1] + [0] * options.players  # to give so many seats the ranks so far
    for _ in range(options.ranks):
        ways = [sum(math.comb(n, k) * ways[n - k] for k in range(min(n, SUITS) + 1)) for n in range(len(ways))]

    def each() -> Iterator[tuple[list[int], float]]:
        for ranks in itertools.product(range(options.ranks), repeat=options.players):
            suits = [ranks[:seat].count(rank) for seat, rank in enumerate(ranks)]
            if max(suits) < SUITS:
                chance = math.prod(SUITS - suit for suit in suits) / math.perm(options.ranks * SUITS, options.players)
                yield list(map(card_of, ranks, suits)), chance

    return ways[-1], each()
