"""4 Pints in words: its moves, its cards and its table."""

from pubzoo.envs.core.cards import NO_CARD
from pubzoo.envs.core.scene import Piece, Place, Row, Scene, pile
from pubzoo.envs.four_pints import state as s
from pubzoo.envs.four_pints.options import EVENT_NAMES, FourPintsOptions
from pubzoo.envs.four_pints.rules import money, price_of
from pubzoo.envs.four_pints.state import State


def card_names(options: FourPintsOptions) -> list[str]:
    coins = [str(value) for value in options.cards.money]
    coins += ["(no coin)"] * (s.MAX_COINS - len(coins))
    return coins + EVENT_NAMES + [beer.name for beer in options.cards.beers]


def moves(options: FourPintsOptions, seats: list[str], context: int) -> list[str]:
    coins = card_names(options)[: s.MAX_COINS]
    names = ["draw", "pass", "keep nothing"]
    names += [f"keep {coin}" for coin in coins] + [f"discard {coin}" for coin in coins]
    names += [f"spill {seat} spilled" for seat in seats]
    for beer in options.cards.beers:
        names += [f"buy {beer.name}", *(f"spill {seat} {beer.name}" for seat in seats)]
    return names


def scene(state: State, options: FourPintsOptions, viewer: int) -> Scene:
    names, beers = card_names(options), options.cards.beers

    def purchase(card: int) -> Piece:
        return Piece("coin", f"£{names[card]}") if card < s.MAX_COINS else Piece("token", names[card])

    def place(seat: int) -> Place:
        player = state.players[seat]
        pieces = [Piece("pint", beer.name) for i, beer in enumerate(beers) for _ in range(player.upright[i])]
        pieces += [Piece("spilled", "spilled")] * player.spilled
        pieces += [] if player.saved == NO_CARD else [purchase(player.saved)]
        notes = [f"{player.drunk} Drunk"] * bool(player.drunk) + ["Happy Hour"] * player.happy_hours
        return Place(pieces, notes + ["Keg"] * bool(seat == state.keg))

    bar = [
        Piece("pint", beer.name, f"£{price_of(state, i)}, {beer.points} pts")
        for i, beer in enumerate(beers)
        for _ in range(state.bar[i])
    ]
    centre = [purchase(card) for card, copies in enumerate(state.centre) for _ in range(copies)]
    status = f"Round {state.rounds_played + 1} of {options.players}. The mover has £{money(state)}"
    return Scene(
        status + (f" and owes £{state.owed}." if state.owed else "."),
        [
            Row("Bar", bar + pile(state.beers_to_draw)),
            Row("Centre", centre),
            Row("Purchase deck", pile(state.purchase_deck.left)),
        ],
        [place(seat) for seat in range(options.players)],
    )
