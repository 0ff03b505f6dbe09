"""A position of Bullshit. Each seat is dealt what it holds and what it has laid, and the pile is then played."""

import math
from collections import Counter
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar

import numpy as np
from pydantic import BeforeValidator, Field

from pubzoo.envs.bullshit import rules
from pubzoo.envs.bullshit import state as s
from pubzoo.envs.bullshit.state import State
from pubzoo.envs.core.cards import CARDS, NO_CARD, RANK_NAMES, RANKS, SUITS, draw, rank_of, refill_by_rank
from pubzoo.envs.core.errors import check_range
from pubzoo.envs.core.events import announce, event, only, tell
from pubzoo.envs.core.scene import Piece, counted, seat_name
from pubzoo.envs.core.setups import CardName, Count, SeatNumber, Setup, card_number, require

UNSTATED = "?"

STARTS_WITH = event("{seat} starts with a hand of {amount}")
HAS_LAID = event("{seat} lays a {what:rank}")
IS_LAYING = event("{seat} is to claim {what:rank}s, and has laid {amount} so far")


def _listed(cards: Any) -> Any:
    return (
        [UNSTATED] * check_range("a number of cards", cards, 0, CARDS) if isinstance(cards, int | np.integer) else cards
    )


Cards = Annotated[list[CardName], Field(max_length=CARDS), BeforeValidator(_listed)]
Ranks = list[int]  # NO_CARD for one that is yet to be dealt


def _rank(name: str) -> int:
    return card_number("rank", "T" if name == "10" else name, RANK_NAMES)


def _ranks(names: list[str]) -> Ranks:
    return [NO_CARD if name == UNSTATED else _rank(name) for name in names]


def _shared_out(cards: int, parts: int) -> list[Ranks]:
    return [[NO_CARD] * (cards // parts + (part < cards % parts)) for part in range(parts)]


@dataclass
class _Play:
    seat: int
    due: int
    cards: Ranks


class BullshitSetup(Setup):
    example: ClassVar = {"hands": [["7", "7", "K", "2"]], "due": "7", "claim": 2, "pile": 5}
    by_seat: ClassVar = ("hands",)

    hands: list[Cards] = Field(
        [],
        description='From player_0 on, each hand as its ranks, with "?" for any, or as a number of cards. '
        "The seats left out share the rest",
    )
    due: CardName = Field("2", description="The rank of this play")
    claim: Count | None = Field(None, description="The cards claimed, if the mover is asked; or else it is to lay")
    layer: SeatNumber | None = Field(None, description="Whose claim that is; by default the seat before the mover")
    play: Cards | None = Field(None, description="The cards really laid in this play, or laid so far")
    pile: Count | None = Field(None, description="The cards in the pile, with this play's")
    earlier: list[Cards] | None = Field(
        None,
        max_length=CARDS,
        description="The plays under this one, the latest last, each as its ranks or as a number of cards. "
        "By default they are the latest turns', and as far as can be none is the mover's",
    )

    @classmethod
    def pieces(cls, options: Any) -> dict[str, list[Piece]]:
        ranks = [Piece("card", rank, move=rank) for rank in RANK_NAMES]
        or_any = [*ranks, Piece("back", move=UNSTATED)]
        return {"hands": or_any, "play": or_any, "earlier": or_any, "due": ranks}

    def arrange(self, state: State, options: Any) -> None:
        plays = self._plays(options.players)
        hands = self._hands(options.players, sum(len(play.cards) for play in plays))
        for seat, hand in enumerate(hands):
            going_out = self.claim and seat == plays[-1].seat
            require(hand or going_out, f"{seat_name(seat)} has no cards, so it would be out")
        self._fill_in(state, hands, plays)
        _deal(state, hands, plays)
        for play in plays[:-1]:
            _lay(state, play)
            _pass_until(state, play.seat)
        _lay(state, plays[-1])
        if self.claim:
            _pass_until(state, self.mover)
        else:
            announce(state.table, IS_LAYING, self.mover, state.due, state.play_size)

    def _this_play(self, players: int) -> _Play:
        if self.claim is None:
            cards = _ranks(self.play or [])
            require(self.layer in (None, self.mover), "a layer other than the mover needs a claim")
            require(len(cards) < s.MOST_LAID, f"a play of {s.MOST_LAID} cards or more needs a claim")
            return _Play(self.mover, _rank(self.due), cards)
        size = check_range("claim", self.claim, 1, s.MOST_LAID)
        layer = (self.mover - 1) % players if self.layer is None else check_range("layer", self.layer, 0, players - 1)
        cards = _ranks([UNSTATED] * size if self.play is None else self.play)
        require(layer != self.mover, f"{seat_name(layer)} is the mover, and is not asked about its own claim")
        require(len(cards) == size, f"the claim is of {counted(size, 'card')}, and the play has {len(cards)}")
        return _Play(layer, _rank(self.due), cards)

    def _plays(self, players: int) -> list[_Play]:
        """All that the pile holds, from the bottom up."""
        last = self._this_play(players)
        under = 0 if self.pile is None else check_range("pile", self.pile, 0, CARDS) - len(last.cards)
        require(under >= 0, f"a pile of {self.pile} cannot hold this play's {counted(len(last.cards), 'card')}")
        if self.earlier is None:
            since_movers = (last.seat - self.mover - 1) % players
            earlier = _shared_out(under, max(math.ceil(under / s.MOST_LAID), min(under, since_movers)))
        else:
            earlier = list(map(_ranks, self.earlier))
            sizes = [check_range("the size of a play", len(cards), 1, s.MOST_LAID) for cards in earlier]
            whole = sum(sizes) + len(last.cards)
            require(
                self.pile in (None, whole), f"the plays come to {counted(whole, 'card')}, not a pile of {self.pile}"
            )
        turns = enumerate(earlier, -len(earlier))
        return [*(_Play((last.seat + ago) % players, (last.due + ago) % RANKS, cards) for ago, cards in turns), last]

    def _hands(self, players: int, pile: int) -> list[Ranks]:
        hands = list(map(_ranks, self.hands))
        require(len(hands) <= players, f"it has {len(hands)} hands, for {players} players")
        stated = pile + sum(map(len, hands))
        fits = stated == CARDS if len(hands) == players else stated <= CARDS
        require(fits, f"the hands and the pile come to {counted(stated, 'card')}, and the deck has {CARDS}")
        return hands + _shared_out(CARDS - stated, players - len(hands))

    def _fill_in(self, state: State, hands: list[Ranks], plays: list[_Play]) -> None:
        """The mover's own plays are true as far as they can be, so that what it sees does not vary with the seed."""
        groups = [*hands, *(play.cards for play in plays)]
        stated = Counter(rank for group in groups for rank in group)
        left = np.array([SUITS - stated[rank] for rank in range(RANKS)], np.int32)
        require(left.min() >= 0, f"it has {SUITS - left.min()} × {RANK_NAMES[left.argmin()]}, and the deck has {SUITS}")
        for play in (play for play in plays if play.seat == self.mover):
            for place, rank in enumerate(play.cards):
                if rank == NO_CARD and left[play.due]:
                    play.cards[place] = play.due
                    left[play.due] -= 1
        refill_by_rank(state.deck, left)
        for group in groups:
            group[:] = [rank_of(draw(state.table, state.deck)) if rank == NO_CARD else rank for rank in group]


def _deal(state: State, hands: list[Ranks], plays: list[_Play]) -> None:
    table = state.table
    for seat, hand in enumerate(hands):
        for rank in range(RANKS):
            rules.take(state, seat, rank, -state.players[seat].hand[rank])
        dealt = hand + [rank for play in plays if play.seat == seat for rank in play.cards]
        announce(table, STARTS_WITH, seat, 0, len(dealt))
        for rank in sorted(dealt):
            rules.take(state, seat, rank, 1)
            tell(table, only(seat), s.DEALT_TO, seat, rank)
    table.first = table.mover = state.layer = plays[0].seat
    state.due = plays[0].due


def _lay(state: State, play: _Play) -> None:
    for rank in sorted(play.cards):
        rules.lay(state, rank)
        tell(state.table, only(play.seat), HAS_LAID, play.seat, rank)


def _pass_until(state: State, seat: int) -> None:
    """Claim the play, and let each seat pass until that one is asked. The layer never is, so the play then ends."""
    rules.claim(state)
    while state.phase == s.ASKING and state.table.mover != seat:
        rules.answer(state, False)
