"""What each of the thirteen cards does. A house rule is one more branch in its card's function."""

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
def interrupt_rule(state: State, rank: int) -> None:
    """The moment it is drawn, a King ends the King's rule, and a mini-game's card suspends it."""
    if rank == cards.KING:
        state.rule = s.NO_RULE
    state.in_mini_game = is_mini_game(state, rank)


# Each card by its name, with the house rule that can take its place.


@kernel
def you(state: State) -> None:
    if state.house.toilet_card:
        state.players[state.drawer].toilet_cards += 1
    else:
        state.phase = s.GIVING


@kernel
def me(state: State) -> None:
    standing_rules.take_drinks(state, state.drawer, 1)


@kernel
def floor(state: State) -> None:
    if state.house.drive:
        group_drinks(state, girls=True)
    else:
        mini_games.race(state)


@kernel
def guys(state: State) -> None:
    if state.house.drive:
        state.phase = s.STARTING_DRIVE
    else:
        group_drinks(state, girls=False)


@kernel
def girls(state: State) -> None:
    """With Drive, the 4 is the girls' card and this one the guys'."""
    group_drinks(state, girls=not state.house.drive)


@kernel
def heaven(state: State) -> None:
    mini_games.race(state)


@kernel
def mate(state: State) -> None:
    state.phase = s.MATING


@kernel
def rhyme(state: State) -> None:
    if state.house.time_to_shine:
        mini_games.do_push_ups(state)
    else:
        state.phase = s.CHOOSING_WORD


@kernel
def categories(state: State) -> None:
    state.phase = s.CHOOSING_WORD


@kernel
def question_master(state: State) -> None:
    state.question_master = state.drawer


@kernel
def waterfall(state: State) -> None:
    if state.house.moose:
        mini_games.start_moose(state)
    else:
        mini_games.start_waterfall(state)


@kernel
def apply_card(state: State, rank: int) -> None:
    """`state.phase` stays at EFFECT_DONE unless the card asks someone."""
    if rank == cards.TWO:
        you(state)
    elif rank == cards.THREE:
        me(state)
    elif rank == cards.FOUR:
        floor(state)
    elif rank == cards.FIVE:
        guys(state)
    elif rank == cards.SIX:
        girls(state)
    elif rank == cards.SEVEN:
        heaven(state)
    elif rank == cards.EIGHT:
        mate(state)
    elif rank == cards.NINE:
        rhyme(state)
    elif rank == cards.TEN:
        categories(state)
    elif rank == cards.JACK:
        mini_games.start_never(state)
    elif rank == cards.QUEEN:
        question_master(state)
    elif rank == cards.KING:
        standing_rules.crown(state)
    elif rank == cards.ACE:
        waterfall(state)
