"""The state, actions, events and options of a pyramid game."""

from typing import Annotated, Any, ClassVar, Literal

from pydantic import Field, field_validator

from pubzoo.envs.core.cards import CARDS, RANKS
from pubzoo.envs.core.events import event
from pubzoo.envs.core.options import MAX_DRINKS_AT_ONCE, Drinks, Options
from pubzoo.envs.core.records import Bytes, Ints, Record, array, derived
from pubzoo.envs.core.table import Table
from pubzoo.envs.parts.drinks import Gift
from pubzoo.envs.parts.hands import Hand
from pubzoo.envs.parts.questions import ANSWERS, Quiz

SEATS = 9
MOST_ROWS = 5
MOST_CARDS = MOST_ROWS * (MOST_ROWS + 1) // 2

STAGES = 3
DEALING, CLIMBING, RIDING = range(STAGES)

HOLD, LAY, GIVE = range(ANSWERS, ANSWERS + 3)  # GIVE + place - 1

TURNED = event("The pyramid turns {what:card}, worth {amount}")
SHOWS = event("{seat} shows {what:card}")
NO_RIDER = event("No one has a card left, so no one rides")


class Player(Record):
    hand: Hand
    laid: Hand
    rides: bool  # and has not yet started


class State(Record):
    table: Table
    open_hands: bool  # everyone saw them dealt
    bus_asks_questions: bool
    rows: int
    stage: int
    turned: int  # cards of the pyramid
    gift: Gift
    worth: Ints = array(MOST_CARDS + 1)  # the drinks of each card of the pyramid
    pyramid: Bytes = array(MOST_CARDS)
    worth_to_come: int = derived()  # the drinks of its cards still face down
    laid: Bytes = derived(RANKS)  # by all seats
    players: list[Player] = array(SEATS)
    quiz: Quiz


Bus = Annotated[Literal["ten_cards", "questions"], Field(description="How the rider rides")]
RowDrinks = Annotated[tuple[Drinks, ...], Field(description="The drinks of each row, from the widest")]


class PyramidOptions(Options):
    rows: ClassVar[int]
    # These two only bound the view's features.
    hand_size: ClassVar[int] = CARDS
    deal_stake: ClassVar[int] = MAX_DRINKS_AT_ONCE  # the most that a seat takes or gives while it is dealt its hand
    row_drinks: RowDrinks
    bus: Bus

    @field_validator("row_drinks")
    @classmethod
    def _one_a_row(cls, drinks: tuple[int, ...]) -> tuple[int, ...]:
        if len(drinks) != cls.rows:
            raise ValueError(f"give {cls.rows} numbers, one a row, not {len(drinks)}")
        return drinks


def configure(state: Any, options: PyramidOptions) -> None:
    state.rows, state.bus_asks_questions = options.rows, options.bus == "questions"
    worth = [drinks for row, drinks in enumerate(options.row_drinks) for _ in range(options.rows - row)]
    state.worth[: len(worth)] = worth
