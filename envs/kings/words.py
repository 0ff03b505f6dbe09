"""Kings in words: its moves and its table."""

from pubzoo.envs.core.cards import CARDS, NO_CARD, RANK_NAMES, rank_of
from pubzoo.envs.core.scene import Piece, Place, Row, Scene, card, counted, rank_counts, seat_name
from pubzoo.envs.kings import state as s
from pubzoo.envs.kings.options import KingsOptions
from pubzoo.envs.kings.ring import breaking_places, includes
from pubzoo.envs.kings.state import State
from pubzoo.envs.parts.drinks import aimed_moves

TRAIT_NAMES = ["reflex", "wit", "fitness"]
RULE_NAMES = ["social", "double", "word"]
_VERBS = {s.MATING: "mate", s.ASKING: "ask", s.PICKING: "pick"}
_PROMPTS = {
    s.CHALLENGING: "Before the draw, another seat may touch or move the can.",
    s.DRAWING: "Draw a card.",
    s.GIVING: "Give another seat a drink.",
    s.MATING: "Choose a mate to drink with.",
    s.CHOOSING_WORD: "Choose how hard a word to send round.",
    s.NEVER: "Never Have I Ever: choose a statement.",
    s.ASKING: "The Question Master may ask a trick question.",
    s.RULING: "Make a rule.",
    s.WATERFALL: "Waterfall: stop, or go on drinking.",
    s.STARTING_DRIVE: "Drive: start it to the left or the right.",
    s.DRIVING: "Drive: send it on, back or across.",
    s.POURING: "Pour into the cup.",
    s.PICKING: "Moose: pick a seat.",
    s.OFFERING: "Offer to drink for a toilet card?",
    s.BARGAINING: "Sell a toilet card?",
}
_RULE_MEANINGS = {
    s.SOCIAL_RULE: "everyone drinks after each turn",
    s.DOUBLE_RULE: "drinks count double",
    s.WORD_RULE: "a word is forbidden",
}
_CARD_NAMES = {
    "2": "You",
    "3": "Me",
    "4": "Floor",
    "5": "Guys",
    "6": "Girls",
    "7": "Heaven",
    "8": "Mate",
    "9": "Rhyme",
    "T": "Categories",
    "J": "Never Have I Ever",
    "Q": "Question Master",
    "K": "Make a rule",
    "A": "Waterfall",
}
_HOUSE_CARD_NAMES = {
    "toilet_card": {"2": "Toilet card"},
    "drive": {"4": "Girls", "5": "Drive", "6": "Guys"},
    "time_to_shine": {"9": "Time to Shine"},
    "kings_cup": {"K": "King's cup"},
    "moose": {"A": "Moose"},
}


def moves(options: KingsOptions, seats: list[str], phase: int) -> list[str]:
    names = ["pass", "touch", "move", "draw", "ask nobody", "stop", "go", "vroom left", "vroom right"]
    names += ["offer nothing", "accept", "refuse", *aimed_moves(_VERBS.get(phase, "give"), seats)]
    names += ["word easy", "word middling", "word hard"]
    names += [f"never {statement}" for statement in range(s.STATEMENTS)]
    names += [f"rule {rule}" for rule in RULE_NAMES] + ["vroom", "skert", "beep"]
    names += [f"pour {drinks + 1}" for drinks in range(s.MOST_POURED)]
    names += [f"offer {seat} {drinks + 1}" for seat in seats[1:] for drinks in range(s.MOST_OFFERED)]
    return names + [f"draw {place}" for place in range(CARDS * options.ring_of_fire)]


def _place(state: State, seat: int, viewer: int) -> Place:
    player = state.players[seat]
    mates = [seat_name(mate) for mate in range(s.SEATS) if includes(player.mates, mate)]
    facts = {
        "girl" if player.girl else "guy": True,
        "challenge unused": player.has_challenge,
        "popped the can and cannot win": player.lost,
        "Question Master": seat == state.question_master,
        f"{counted(player.fingers, 'finger')} up": state.phase == s.NEVER,
        "needs the toilet": player.needy,
        f"mates: {' '.join(mates)}": mates,
    }
    notes = [fact for fact, holds in facts.items() if holds]
    if seat == viewer:
        traits = ", ".join(f"{name} {100 * level:.0f}" for name, level in zip(TRAIT_NAMES, player.traits, strict=True))
        done = " ".join(map(str, player.has_done.nonzero()[0])) or "none"
        notes += [f"{traits} (of 100)", f"Never Have I Ever statements done: {done}"]
    return Place([Piece("card", "2", "toilet card")] * player.toilet_cards, notes)


def _card_name(options: KingsOptions, rank: str) -> str:
    """What the table calls a card, under these house rules."""
    names = _CARD_NAMES.copy()
    for option, renamed in _HOUSE_CARD_NAMES.items():
        names |= renamed if getattr(options, option) else {}
    return names[rank]


def _status(state: State) -> str:
    if state.table.over:
        return ""
    status = f"{seat_name(state.drawer)}'s turn. {_PROMPTS[state.phase]}"
    status += f" The offer is {counted(state.offer, 'drink')}." if state.offer else ""
    return status + ("" if state.rule == s.NO_RULE else f" King's rule: {_RULE_MEANINGS[state.rule]}.")


def scene(state: State, options: KingsOptions, viewer: int) -> Scene:
    can = Piece("can", "can", f"{counted(state.can.cards, 'card')}, touched {state.can.touches}×")
    if options.ring_of_fire:
        breaking = breaking_places(state.ring)
        places = [
            Piece("gap")
            if includes(state.ring, place)
            else Piece("back", "", str(place), f"draw {place}", risky=includes(breaking, place))
            for place in range(CARDS)
        ]
        centre = [Row("Ring", [can if options.can else Piece("gap"), *places], ring=True)]
    else:
        deck = [Piece("back", str(state.deck.left), move="draw")] if state.deck.left else []
        centre = [Row("Deck", deck), *[Row("Can", [can])] * options.can]
    if state.card != NO_CARD:
        name = _card_name(options, RANK_NAMES[rank_of(state.card)])
        centre.append(Row("Last card", [card(state.card, name, live=True)]))
    if options.kings_cup:
        centre.append(Row("King's cup", [Piece("pint", "cup", counted(state.cup, "drink"))]))
    centre.append(rank_counts("Not yet drawn", state.undrawn))
    places_at_table = [_place(state, seat, viewer) for seat in range(options.players)]
    return Scene(_status(state), centre, places_at_table, open_moves=True)
