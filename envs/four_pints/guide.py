"""4 Pints, explained."""

from pubzoo.envs.core.game import Guide, Seen
from pubzoo.envs.core.scene import Piece, Row, counted
from pubzoo.envs.four_pints import state as s
from pubzoo.envs.four_pints.options import EVENT_NAMES, FourPintsOptions
from pubzoo.envs.four_pints.words import card_names
from pubzoo.envs.parts import guide


def _event_effects(options: FourPintsOptions) -> dict[str, str]:
    effects = [
        "it stays with you. If it is your first, you `discard` a coin from the centre. With a second, you `spill` a "
        "pint of your own. With a third, you lose all your money and your turn ends",
        "you must `spill` an opponent's pint, if any has one",
        "you `spill` a pint of your own, and " * options.slip_spills + "you cannot draw again or buy this turn",
        "all prices are halved, rounded down, until your next turn",
    ]
    return dict(zip(EVENT_NAMES, effects, strict=True))


def rules(options: FourPintsOptions) -> str:
    cards, set_aside = options.cards, s.SET_ASIDE[options.players]
    beers = "; ".join(f"{b.name}, £{b.price} for {counted(b.points, 'point')} (×{b.copies})" for b in cards.beers)
    purchases = [f"- Money, which goes to the centre: {guide.copies(cards.money.values(), _pounds(options))}."] + [
        f"- {name} (×{count}): {effect}."
        for (name, effect), (_, count) in zip(_event_effects(options).items(), cards.events, strict=True)
        if count
    ]
    return guide.paragraphs(
        "You turn up money, and spend it on pints for points before your luck runs out. The Bar offers "
        f"{s.BAR_SIZE} beers at a time, and is refilled from the Beer deck: {beers}."
        + f" Each round, {set_aside} of those cards are left out unseen."
        * bool(set_aside),
        "At the start of your turn you shed one Drunk card, if you have any, and a Purchase card is revealed for you. "
        "After each card you choose: `draw` another, `buy` one beer, or `pass`. The Purchase cards are:",
        "\n".join(purchases),
        "Your money is the centre's coins plus your one saved coin. When you have bought or passed, you may `keep` "
        "one coin that the price did not need, as your saved coin. The rest is lost, and no change is given. A spilled "
        f"pint is worth {counted(s.SPILLED_POINTS, 'point')} at most. If a player has only spilled pints, a spill "
        "removes one.",
        f"There are {options.players} rounds, each with all the cards and a saved £1 for everyone. The player with the "
        "Keg starts, and it moves on each round. Once the Beer deck is empty, the round ends as the turn gets back to "
        "the Keg. Your score is your points from all rounds. The highest wins, and the best single round breaks a tie.",
    )


def _pounds(options: FourPintsOptions) -> list[str]:
    return [f"£{value}" for value in options.cards.money]


def notes(seen: Seen) -> list[str]:
    view, beers = seen.view, [beer.name for beer in seen.options.cards.beers]
    cards = [f"£{name}" for name in card_names(seen.options)[: s.MAX_COINS]] + EVENT_NAMES
    odds = [f"{card} {percent:.0f}%" for card, percent in zip(cards, view["next_card"], strict=True) if percent]
    rounds = [
        f"{name} {player['round_score']} (best round {player['best_round']})"
        for name, player in zip(seen.seats, view["players"], strict=False)
    ]
    return [
        f"The next Purchase card: {', '.join(odds) or 'none is left'}.",
        f"Discarded: {guide.copies(view['discards'], cards)}.",
        f"Beers not yet seen this round: {guide.copies((beer['unseen'] for beer in view['beers']), beers)}.",
        f"Points in this round: {', '.join(rounds)}.",
        *["Prices are halved by Happy Hour."] * view["half_price"],
        *["The Beer deck is empty, so this round ends when the turn gets back to the Keg."] * view["last_lap"],
    ]


def explain(seen: Seen, move: str) -> str:
    view, beers = seen.view, {beer.name: beer for beer in seen.options.cards.beers}
    verb, _, what = move.partition(" ")
    if verb == "draw":
        risk = ", which would cost all your money" * view["one_from_bust"]
        drunk, slip = view["next_card"][s.DRUNK], view["next_card"][s.SLIP]
        return f"reveal another card: {slip:.0f}% a Slip, and {drunk:.0f}% a Drunk{risk}"
    if verb == "pass":
        return "end your turn without buying; you may then save one coin"
    if verb == "buy":
        return f"gain {counted(beers[what].points, 'point')}, and end your turn"
    if verb == "keep":
        return "save no coin" if what == "nothing" else f"save £{what} for your next turn"
    if verb == "discard":
        return f"lose £{what} from the centre, for your Drunk card"
    seat, _, pint = what.partition(" ")
    owner = "your" if seat == seen.seats[0] else f"{seat}'s"
    if pint not in beers:
        return f"remove one of {owner} spilled pints, and any point that it scores"
    points = beers[pint].points
    return f"{owner} {pint} falls from {counted(points, 'point')} to {min(points, s.SPILLED_POINTS)}"


def aside(options: FourPintsOptions, line: str) -> str:
    card = line.partition(" reveals ")[2]
    return {"Slip": "no purchase this turn", "HappyHour": "half price", "Elbowing": "spills a rival's pint"}.get(
        card, f"a £{card} coin" * card.isdecimal()
    )


def outcome(before: s.State, options: FourPintsOptions, lines: list[str]) -> list[Row]:
    """A bust ends the turn at once, so its card never lies on the table."""
    busts = [line.split()[0] for line in lines if line.endswith("loses all its money")]
    return [
        Row(f"{seat} reveals a third Drunk card, and loses all money.", [Piece("token", "Drunk")]) for seat in busts
    ]


_WORDING = [
    (r"\bspill (player_\d+) spilled$", r"remove \1's spilled pint"),
    (r"\bspill (player_\d+) ", r"spill \1's "),
    (r"\b(keep|discard|reveals) (\d+)( \(a £\d+ coin\))?$", r"\1 £\2"),
    (r"× (\d+)$", r"× £\1"),
    (r"\bHappyHour\b", "Happy Hour"),
    (r"\bloses all its money$", "loses all money"),
]

GUIDE = Guide(
    wording=_WORDING,
    rules=rules,
    notes=notes,
    explain=explain,
    aside=aside,
    outcome=outcome,
    score=lambda options, score, drinks: counted(score, "point"),
)
