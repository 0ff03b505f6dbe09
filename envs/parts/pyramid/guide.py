"""A pyramid game, explained. Each game says how its hands are dealt."""

import re
from typing import Any

from pubzoo.envs.core.cards import RANK_NAMES
from pubzoo.envs.core.game import Guide, Seen
from pubzoo.envs.core.scene import Piece, Row
from pubzoo.envs.parts import guide
from pubzoo.envs.parts.bus import BUS_CARDS
from pubzoo.envs.parts.pyramid import state as s
from pubzoo.envs.parts.pyramid.state import PyramidOptions


def _pyramid(options: PyramidOptions) -> str:
    *lower, top = map(str, options.row_drinks)
    return (
        f"The pyramid is {options.rows} rows of face-down cards, with {options.rows} in the bottom row and 1 at the "
        f"top. From the bottom up, the rows are worth {', '.join(lower)} and {top} drinks. Its cards are turned one at "
        "a time, from the bottom. At each, everyone who has cards is asked in turn. If you hold that rank, you may "
        "`lay` your card and `give` the row's drinks to others, one at a time; you are then asked again. Otherwise, "
        "or to save a match for a later card, you `hold`."
    )


def _bus(options: PyramidOptions) -> str:
    rider = (
        "After the pyramid, whoever holds the most cards rides the bus. In a tie the highest cards ride, and if no "
        "one holds any, no one does. The rider gets a fresh deck"
    )
    if options.bus == "ten_cards":
        return f"{rider}, turns {BUS_CARDS} cards, and drinks 1 for each J, 2 for a Q, 3 for a K and 4 for an A."
    return (
        f"{rider}, and must answer the four questions rightly in a row, each about the next card. A wrong answer "
        "drinks the question's number, and starts again from question 1. The ride also ends if the deck runs out."
    )


def notes(seen: Seen) -> list[str]:
    view = seen.view
    if not view["stage"][s.CLIMBING]:
        return [guide.suits_left(seen)] + [guide.still_to_be_asked(seen)] * view["stage"][s.DEALING]
    return [
        f"Pyramid cards still face down: {view['cards_to_turn']}, worth {view['worth_to_come']:.1f} on average.",
        f"Cards that you have not seen: {guide.copies(view['quiz']['by_rank'])}.",
        guide.still_to_be_asked(seen),
    ]


def explain(seen: Seen, move: str) -> str:
    view = seen.view
    if move.startswith("give"):
        return guide.explain_gift(seen, move, 1)
    if move == "lay":
        return f"lay your {RANK_NAMES[view['turned'] - 1]}, and hand out {guide.drinks(view['worth'])}"
    if move == "hold":
        return "keep your cards; whoever has most at the end rides the bus"
    return guide.explain_answer(seen, move)


def _ride(lines: list[str], rider: str) -> Row:
    """Ten cards, each with what it cost. `lines` follow the rider's boarding."""
    turned = re.findall(rf"{rider} turns (\w+)(?:\n{rider} drinks (\d+))?", "\n".join(lines))
    cards = [Piece("card", card, drinks and f"+{drinks}") for card, drinks in turned]
    return Row(f"{rider} rides the bus, and drinks {sum(int(drinks or 0) for _, drinks in turned)}.", cards)


def outcome(before: Any, options: PyramidOptions, lines: list[str]) -> list[Row]:
    boardings = [at for at, line in enumerate(lines) if line.endswith(" rides the bus") and options.bus == "ten_cards"]
    return guide.answer_outcome(before, options, lines) + [_ride(lines[at:], lines[at].split()[0]) for at in boardings]


def pyramid_guide(deal: str) -> Guide:
    def rules(options: PyramidOptions) -> str:
        questions = guide.FOUR_QUESTIONS * (options.bus == "questions" and guide.FOUR_QUESTIONS not in deal)
        return guide.paragraphs(
            deal, guide.CARD_SPELLING, _pyramid(options), _bus(options), questions, guide.FEWEST_DRINKS
        )

    return Guide(rules=rules, notes=notes, explain=explain, outcome=outcome, score=guide.drinks_score)
