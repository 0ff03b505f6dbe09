"""Kings in the words of cards and habits."""

from collections.abc import Sequence

from pubzoo.agents.baselines.parts.advice import LEAD, SPREAD, aims
from pubzoo.agents.cards.words import Advice, Fact, Kind, Way, percentage, yes_or_no
from pubzoo.envs.kings import state as s

FACTS = [
    LEAD,
    SPREAD,
    Fact("the deck has {} card{s}", lambda views: views.cards_left),
    Fact("the deck has {} King{s}", lambda views: views.kings_left, "every King is drawn"),
    Fact("you draw in {} turn{s}", lambda views: views.turns_until_own, "it is your turn"),
    Fact("the can has {} card{s} under its tab", lambda views: views.can.cards),
    Fact("the can has taken {} challenge{s}", lambda views: views.can.touches, "the can has taken no challenge"),
    Fact("the count is {}", lambda views: views.count),
    Fact("the cup holds {} drink{s}", lambda views: views.cup),
    Fact("the offer is {} drink{s}", lambda views: views.offer),
    yes_or_no("you need the toilet", "you do not need the toilet", lambda views: views.players.needy[:, 0]),
    *(
        percentage(f"your {trait} is {{}}", lambda views, number=number: 100 * views.traits[:, number])  # type: ignore[misc]
        for number, trait in enumerate(("reflex", "wit", "fitness"))
    ),
]


def _kind(name: str, phase: int, ways: Sequence[Way]) -> Kind:
    return Kind(name, ways, FACTS, where=lambda views: views.phase[:, phase] == 1)


def _each(first: int, *commands: str) -> list[Way]:
    return [Way(command, [first + number]) for number, command in enumerate(commands)]


OFFERS = range(s.OFFER, s.DRAW_FROM_RING)
ADVICE = Advice(
    kinds=[
        _kind("challenging", s.CHALLENGING, _each(s.PASS, "pass", "touch the can", "move the can")),
        _kind("giving", s.GIVING, aims("give to", s.AIM, s.SEATS)),
        _kind("mates", s.MATING, aims("mate with", s.AIM, s.SEATS)),
        _kind("asking", s.ASKING, [*aims("ask", s.AIM, s.SEATS), Way("ask nobody", [s.ASK_NOBODY])]),
        _kind("picking", s.PICKING, aims("pick", s.AIM, s.SEATS)),
        _kind(
            "words", s.CHOOSING_WORD, _each(s.WORD, *(f"choose {n} word" for n in ("an easy", "a middling", "a hard")))
        ),
        _kind("never", s.NEVER, _each(s.SAY_NEVER, *(f"say statement {number}" for number in range(s.STATEMENTS)))),
        _kind("ruling", s.RULING, _each(s.MAKE_RULE, *(f"make the {n} rule" for n in ("social", "double", "word")))),
        _kind("waterfall", s.WATERFALL, _each(s.STOP, "stop", "go on")),
        _kind("driving", s.DRIVING, _each(s.VROOM, "say vroom", "say skert", "say beep")),
        _kind("pouring", s.POURING, _each(s.POUR, *(f"pour {drinks + 1}" for drinks in range(s.MOST_POURED)))),
        _kind("offering", s.OFFERING, [Way("make an offer", OFFERS), Way("offer nothing", [s.OFFER_NOTHING])]),
        _kind("accepting", s.BARGAINING, _each(s.ACCEPT, "accept", "refuse")),
    ]
)
