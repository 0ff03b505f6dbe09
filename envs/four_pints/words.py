"""4 Pints in words: its moves, its cards and its table."""

from pubzoo.envs.core.cards import NO_CARD
from pubzoo.envs.core.scene import Piece, Place, Row, Scene, counted, pile, seat_name
from pubzoo.envs.four_pints import state as s
from pubzoo.envs.four_pints.options import EVENT_NAMES, FourPintsOptions
from pubzoo.envs.four_pints.rules import money, price_of
from pubzoo.envs.four_pints.state import State

_PROMPTS = {
    s.CHOOSING: "Draw, buy a pint, or pass.",
    s.SETTLING: "The turn ends: one spare coin may be kept.",
    s.DROPPING_COIN: "A first Drunk card: a revealed coin is lost.",
    s.STUMBLING: "A second Drunk card: one of their own pints spills.",
    s.SLIPPING: "A Slip: one of their own pints spills.",
    s.ELBOWING_PINT: "Elbowing: another seat's pint spills.",
}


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


def _purchase(state: State, options: FourPintsOptions, card: int) -> Piece:
    name = card_names(options)[card]
    if card >= s.MAX_COINS:
        return Piece("token", name)
    return Piece("coin", f"£{name}", move=f"{'discard' if state.phase == s.DROPPING_COIN else 'keep'} {name}")


def _place(state: State, options: FourPintsOptions, seat: int) -> Place:
    player, spill = state.players[seat], f"spill {seat_name(seat)}"
    pieces = [
        Piece("pint", beer.name, counted(beer.points, "pt"), f"{spill} {beer.name}")
        for number, beer in enumerate(options.cards.beers)
        for _ in range(player.upright[number])
    ]
    pieces += [Piece("spilled", "spilled", counted(s.SPILLED_POINTS, "pt"), f"{spill} spilled")] * player.spilled
    if player.saved != NO_CARD:
        coin = card_names(options)[player.saved]
        pieces.append(Piece("coin", f"£{coin}", "saved", f"keep {coin}" if seat == state.table.mover else ""))
    facts = {
        f"holds {counted(player.drunk, 'Drunk card')}": player.drunk,
        "holds Happy Hour": player.happy_hours,
        "has the Keg, so starts this round": seat == state.keg,
    }
    return Place(pieces, [fact for fact, holds in facts.items() if holds])


def _status(state: State, options: FourPintsOptions) -> str:
    if state.table.over:
        return ""
    purse = f"{seat_name(state.table.mover)} has £{money(state)}" + (f" and owes £{state.owed}" if state.owed else "")
    prices = " Happy Hour halves the prices." if state.happy_hours else ""
    return f"Round {state.rounds_played + 1} of {options.players}. {purse}.{prices} {_PROMPTS[state.phase]}"


def scene(state: State, options: FourPintsOptions, viewer: int) -> Scene:
    bar = [
        Piece("pint", beer.name, f"£{price_of(state, number)}, {counted(beer.points, 'pt')}", f"buy {beer.name}")
        for number, beer in enumerate(options.cards.beers)
        for _ in range(state.bar[number])
    ]
    revealed = [_purchase(state, options, card) for card, copies in enumerate(state.centre) for _ in range(copies)]
    centre = [
        Row("Bar", bar),
        Row("Beer deck", pile(state.beers_to_draw)),
        Row("Purchase deck", [Piece("back", str(state.purchase_deck.left), move="draw")]),
        Row("Revealed this turn", revealed),
    ]
    places = [_place(state, options, seat) for seat in range(options.players)]
    return Scene(_status(state, options), centre, places, open_moves=True)
