"""A whole game in one file. The first seat picks the one of three doors that its card names.

The next seat then has one move, and only on that move is the first seat paid.
Try it with: pubzoo play --env relay.py
"""

from pubzoo.envs import register
from pubzoo.envs.core.cards import CARDS, Deck, add, draw, forget_order, fresh_deck, rank_of, stack
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.events import event, only, tell
from pubzoo.envs.core.game import Game, Guide
from pubzoo.envs.core.options import Options, seats
from pubzoo.envs.core.records import Bytes, Doubles, Floats, Mask, Record, flag
from pubzoo.envs.core.scene import Place, Scene
from pubzoo.envs.core.table import Table, left_of

DOORS = 3
WAIT = DOORS
LOOKS = event("{seat} looks at {what:card}")


class State(Record):
    table: Table
    card: int
    door: int
    deck: Deck


class View(Record):
    right_door: Floats = flag("One-hot, for the first seat only", DOORS)


class RelayOptions(Options):
    players: int = seats(2, 4)


class Rules:
    """A module would do as well."""

    @staticmethod
    @kernel
    def reset(state: State, stacked: Bytes) -> None:
        fresh_deck(state.deck)
        stack(state.deck, stacked)
        state.card = draw(state.table, state.deck)
        tell(state.table, only(state.table.first), LOOKS, state.table.first, state.card)

    @staticmethod
    @kernel
    def legal(state: State, mask: Mask) -> None:
        for action in range(len(mask)):
            mask[action] = (action == WAIT) != (state.table.mover == state.table.first)

    @staticmethod
    @kernel
    def step(state: State, action: int) -> None:
        table = state.table
        if action == WAIT:
            table.scores[table.first] = 1 if state.door == rank_of(state.card) % DOORS else -1
            table.over = True
        else:
            state.door, table.mover = action, left_of(table, table.mover)

    @staticmethod
    @kernel
    def resample(state: State, seat: int) -> None:
        if seat != state.table.first:
            add(state.deck, state.card)
            forget_order(state.deck)
            state.card = draw(state.table, state.deck)
        forget_order(state.deck)

    @staticmethod
    @kernel
    def audit(state: State) -> None:
        assert state.deck.left == CARDS - 1


@kernel
def observe(state: State, seat: int, view: View) -> None:
    if seat == state.table.first:
        view.right_door[rank_of(state.card) % DOORS] = 1


@kernel
def casual(view: View, mask: Mask, weights: Doubles) -> None:
    """Always takes the first door."""
    weights[0] = weights[WAIT] = 1


@kernel
def expert(view: View, mask: Mask, weights: Doubles) -> None:
    """Takes the right door."""
    weights[WAIT] = 1
    for door in range(DOORS):
        weights[door] = view.right_door[door]


GAME = Game(
    name="relay",
    version=0,
    title="Relay",
    options=RelayOptions,
    state=State,
    view=View,
    rules=Rules,
    observe=observe,
    moves=lambda options, seats, context: [*(f"door {door}" for door in range(DOORS)), "wait"],
    scene=lambda state, options, viewer: Scene("Pick a door.", [], [Place()] * options.players),
    guide=Guide(rules=lambda options: "The first seat sees a card that names a door. It scores 1 for it, or else -1."),
)
BASELINES = [casual, expert]
register("relay", rules=__name__, baselines=__name__)  # so that importing this file is enough
