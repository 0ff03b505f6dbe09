"""Our model of the players: private traits and experiences, and what the table learns of them."""

import numpy as np

from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.events import event, only, tell
from pubzoo.envs.core.rng import happens, uniform
from pubzoo.envs.kings.state import TRAITS, Player, State

HAS_TRAIT = event("{seat} has {what:trait} {amount} out of 100")
HAS_DONE = event("{seat} has done number {what}")
LEVELS = 100
MOST_REDRAWS = 1000
PRIOR_SLIPS = 2.0  # how much evidence it takes to move the estimate of a trait halfway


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
def clumsiness(state: State, player: Player, trait: int) -> float:
    """Its chance of slipping, over a middling seat's."""
    return 1 + state.model.trait_spread * (1 - 2 * player.traits[trait])


@kernel
def reputation(player: Player, trait: int) -> np.float32:
    return np.float32((player.slips[trait] + PRIOR_SLIPS) / (player.par[trait] + PRIOR_SLIPS))


@kernel
def note_test(player: Player, trait: int, slips: int, par: float) -> None:
    """The table sees so many slips, where a middling seat would have had `par`."""
    player.slips[trait] += slips
    player.par[trait] += par
    player.reputation[trait] = reputation(player, trait)


@kernel
def slips(state: State, seat: int, trait: int, usual_chance: float) -> bool:
    """Test a seat, in view of all."""
    player = state.players[seat]
    slipped = happens(state.table.rng, usual_chance * clumsiness(state, player, trait))
    note_test(player, trait, int(slipped), min(usual_chance, 1.0))
    return slipped


@kernel
def speed(state: State, seat: int, trait: int, racers: int) -> float:
    """The luck in it also settles ties, by lot."""
    note_test(state.players[seat], trait, 0, 1 / racers)
    return state.players[seat].traits[trait] + uniform(state.table.rng) * (state.model.race_luck + 1e-6)


@kernel
def lose_race(state: State, seat: int, trait: int, racers: int) -> None:
    note_test(state.players[seat], trait, 1, 0.0)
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
