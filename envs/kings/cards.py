"""What each of the thirteen cards does. A house rule is one more branch here."""

from pubzoo.envs.core import cards
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.kings import mini_games, standing_rules
from pubzoo.envs.kings import state as s
from pubzoo.envs.kings.state import State


@kernel
def is_mini_game(state: State, rank: int) -> bool:
    if cards.FOUR <= rank <= cards.FIVE:
        return state.house.drive == (rank == cards.FIVE)
    return rank in (cards.SEVEN, cards.NINE, cards.TEN, cards.JACK, cards.ACE)


@kernel
def goes_under_tab_after(rank: int) -> bool:
    return rank in (cards.FOUR, cards.SEVEN)


@kernel
def is_kept(state: State, rank: int) -> bool:
    return rank == cards.TWO and state.house.toilet_card


@kernel
def group_drinks(state: State, girls: bool) -> None:
    for seat in range(state.table.players):
        standing_rules.take_drinks(state, seat, int(state.players[seat].girl == girls))


@kernel
def apply_card(state: State, rank: int) -> None:
    """`state.phase` stays at EFFECT_DONE unless the card asks someone."""
    house = state.house
    if is_kept(state, rank):
        state.players[state.drawer].toilet_cards += 1
    elif rank == cards.TWO:
        state.phase = s.GIVING
    elif rank == cards.THREE:
        standing_rules.take_drinks(state, state.drawer, 1)
    elif rank == cards.FIVE and house.drive:
        state.phase = s.STARTING_DRIVE
    elif rank == cards.SEVEN or (rank == cards.FOUR and not house.drive):
        mini_games.race(state)
    elif rank <= cards.SIX:
        group_drinks(state, rank == (cards.FOUR if house.drive else cards.SIX))
    elif rank == cards.EIGHT:
        state.phase = s.MATING
    elif rank == cards.NINE and house.time_to_shine:
        mini_games.do_push_ups(state)
    elif rank <= cards.TEN:
        state.phase = s.CHOOSING_WORD
    elif rank == cards.JACK:
        mini_games.start_never(state)
    elif rank == cards.QUEEN:
        state.question_master = state.drawer
    elif rank == cards.KING:
        standing_rules.crown(state)
    elif house.moose:
        mini_games.start_moose(state)
    else:
        mini_games.start_waterfall(state)
