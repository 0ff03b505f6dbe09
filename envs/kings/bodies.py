"""Our model of the players: private traits and experiences, and what the table learns of them."""

from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.events import event, only, tell
from pubzoo.envs.core.rng import happens, uniform
from pubzoo.envs.kings.state import TRAITS, State

HAS_TRAIT = event("{seat} has {what:trait} {amount} out of 100")
HAS_DONE = event("{seat} has done number {what}")
LEVELS = 100
MOST_REDRAWS = 1000


@kernel
def draw_person(state: State, seat: int) -> None:
    """An experience that the table has heard about stays as it is."""
    table, player = state.table, state.players[seat]
    for trait in range(TRAITS):
        level = int(uniform(table.rng) * (LEVELS + 1))  # whole, so that the seat's history can say it exactly
        player.traits[trait] = level / LEVELS
        tell(table, only(seat), HAS_TRAIT, seat, trait, level)
    for statement in range(state.model.statements):
        if not state.said_ever[statement]:
            player.has_done[statement] = happens(table.rng, state.model.experiences[statement])
            if player.has_done[statement]:
                tell(table, only(seat), HAS_DONE, seat, statement)


@kernel
def slips(state: State, seat: int, trait: int, usual_chance: float) -> bool:
    """Test a seat, in view of all."""
    player = state.players[seat]
    clumsiness = 1 + state.model.trait_spread * (1 - 2 * player.traits[trait])
    slipped = happens(state.table.rng, usual_chance * clumsiness)
    player.slips[trait] += slipped
    player.par[trait] += min(usual_chance, 1.0)
    return slipped


@kernel
def speed(state: State, seat: int, trait: int, racers: int) -> float:
    """The luck in it also settles ties, by lot."""
    state.players[seat].par[trait] += 1 / racers
    return state.players[seat].traits[trait] + uniform(state.table.rng) * (state.model.race_luck + 1e-6)


@kernel
def lose_race(state: State, seat: int, trait: int, racers: int) -> None:
    state.players[seat].slips[trait] += 1
    state.players[seat].beaten_by[trait] |= racers


@kernel
def _explains_races(state: State) -> bool:
    for trait in range(TRAITS):
        for loser in range(state.table.players):
            for winner in range(state.table.players):
                ahead = state.players[loser].traits[trait] - state.players[winner].traits[trait]
                if (state.players[loser].beaten_by[trait] >> winner) & 1 and ahead > state.model.race_luck:
                    return False
    return True


@kernel
def resample_people(state: State, viewer: int) -> None:
    """Luck in a race is bounded, so its result rules some traits out."""
    for _ in range(MOST_REDRAWS):
        for seat in range(state.table.players):
            if seat != viewer:
                draw_person(state, seat)
        if _explains_races(state):
            return
