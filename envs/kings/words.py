"""Kings in words: its moves and its table."""

from pubzoo.envs.core.cards import CARDS, NO_CARD
from pubzoo.envs.core.scene import Piece, Place, Row, Scene, card, pile, seat_name
from pubzoo.envs.kings import state as s
from pubzoo.envs.kings.options import KingsOptions
from pubzoo.envs.kings.ring import includes
from pubzoo.envs.kings.state import State
from pubzoo.envs.parts.drinks import aimed_moves

TRAIT_NAMES = ["reflex", "wit", "fitness"]
RULE_NAMES = ["social", "double", "word"]
_VERBS = {s.MATING: "mate", s.ASKING: "ask", s.PICKING: "pick"}
_PROMPTS = {
    s.CHALLENGING: "Challenge the can?",
    s.DRAWING: "Draw a card.",
    s.GIVING: "You: give a drink.",
    s.MATING: "Mate: choose one.",
    s.CHOOSING_WORD: "Choose a word.",
    s.NEVER: "Never Have I Ever.",
    s.ASKING: "The Question Master may ask.",
    s.RULING: "Make a rule.",
    s.WATERFALL: "Waterfall.",
    s.STARTING_DRIVE: "Drive: start.",
    s.DRIVING: "Drive.",
    s.POURING: "Pour into the cup.",
    s.PICKING: "Moose: pick a seat.",
    s.OFFERING: "Offer drinks for a toilet card?",
    s.BARGAINING: "Sell a toilet card?",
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
        "challenge": player.has_challenge,
        "lost": player.lost,
        "Question Master": seat == state.question_master,
        f"{player.fingers} fingers": state.phase == s.NEVER,
        "needs to leave": player.needy,
        f"mates: {' '.join(mates)}": mates,
    }
    notes = [fact for fact, holds in facts.items() if holds]
    if seat == viewer:
        notes += [f"{name} {100 * level:.0f}" for name, level in zip(TRAIT_NAMES, player.traits, strict=True)]
        notes.append(f"has done: {' '.join(map(str, player.has_done.nonzero()[0])) or 'none'}")
    return Place([Piece("card", "2")] * player.toilet_cards, notes)


def scene(state: State, options: KingsOptions, viewer: int) -> Scene:
    can = Piece("can", "can", f"{state.can.cards} cards, {state.can.touches} touches")
    last = [] if state.card == NO_CARD else [card(state.card)]
    cup = [Piece("pint", "cup", f"{state.cup} drinks")] * options.kings_cup
    if options.ring_of_fire:
        places = [Piece("gap") if includes(state.ring, n) else Piece("back", "", str(n)) for n in range(CARDS)]
        centre = [Row("Ring", [can if options.can else Piece("gap"), *places], ring=True)]
    else:
        centre = [Row("Table", [can] * options.can + pile(state.deck.left))]
    status = "" if state.table.over else f"{seat_name(state.drawer)}'s turn. {_PROMPTS[state.phase]}"
    status += f" The offer is {state.offer}." if state.offer else ""
    status += "" if state.rule == s.NO_RULE else f" Rule: {RULE_NAMES[state.rule]}."
    return Scene(
        status,
        [*centre, Row("Last card", last + cup)],
        [_place(state, n, viewer) for n in range(options.players)],
    )
