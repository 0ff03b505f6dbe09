"""Words that several games' guides share."""

import re
from collections.abc import Iterable
from typing import Any

from pubzoo.envs.core.cards import RANK_NAMES, RANKS
from pubzoo.envs.core.game import TYPED_ONLY, Seen
from pubzoo.envs.core.scene import Piece, Row, counted
from pubzoo.envs.parts.questions import ANSWER_NAMES, FIRST_SUIT


def typed(passage: str) -> str:
    """A passage that only those who read and write moves as text need."""
    return f"{TYPED_ONLY}{passage}{TYPED_ONLY}"


TEN = "T" + typed(" (ten)")
FEWEST_DRINKS = "Drinks are penalty points: each takes 1 from your score. The player with the fewest drinks wins."
RANK_ORDER = f"Ranks run from 2 up to 9, then {TEN}, J, Q, K and A."
CARD_SPELLING = RANK_ORDER + typed(
    " A card is written as its rank and its suit's first letter: TH is the ten of hearts."
)

FOUR_QUESTIONS = """\
- Question 1: is the card `red` or `black`?
- Question 2: is it `higher` or `lower` than your first card? The same rank is wrong.
- Question 3: is its rank `inside` or `outside` those of your first two cards? The same rank as either is wrong.
- Question 4: is it `clubs`, `diamonds`, `hearts` or `spades`?"""


def paragraphs(*parts: str) -> str:
    """Empty parts are left out."""
    return "\n\n".join(filter(None, parts))


def drinks(number: int) -> str:
    return counted(number, "drink")


def drinks_score(options: Any, score: int, drunk: int) -> str:
    return drinks(drunk)


def copies(counts: Iterable[int], names: Iterable[str] = RANK_NAMES) -> str:
    """Such as `2 (×3), K (×1)`."""
    return ", ".join(f"{name} (×{count})" for name, count in zip(names, counts, strict=False) if count) or "none"


def seats_with(seen: Seen, field: str) -> list[str]:
    """The seats for which a field of the view's `players` is set."""
    return [name for name, player in zip(seen.seats, seen.view["players"], strict=False) if player[field]]


def standing_of(seen: Seen, seat: str) -> str:
    """How a rival stands, for the choice of whom to make drink."""
    rival = seen.view["players"][seen.seats.index(seat)]["rival"]
    lead = rival["lead"]
    against_you = f"{abs(lead)} {'fewer' if lead > 0 else 'more'} than you" if lead else "level with you"
    return f"now {against_you}" + "; no rival has fewer" * rival["best_rival"]


def explain_gift(seen: Seen, move: str, amount: int) -> str:
    seat = move.split()[1]
    return f"{seat} drinks {amount} ({standing_of(seen, seat)})"


def explain_answer(seen: Seen, answer: str) -> str:
    """One of the answers to the four questions."""
    quiz = seen.view["quiz"]
    first, second = (RANK_NAMES[(rank - 1) % RANKS] for rank in quiz["ranks"])
    guesses = {
        "red": "is hearts or diamonds",
        "black": "is clubs or spades",
        "higher": f"is above your {first}",
        "lower": f"is below your {first}",
        "inside": f"is between your {first} and {second}",
        "outside": f"is above or below both your {first} and {second}",
    }
    chance = quiz["chance"][ANSWER_NAMES.index(answer)]
    return f"guess that the next card {guesses.get(answer, f'is {answer}')} ({chance:.0%} likely)"


def who_drinks(lines: list[str]) -> str:
    """The lines of a history that say so, as sentences."""
    return " ".join(f"{line}." for line in lines if re.match(r"\w+ drinks \d", line))


def answer_outcome(before: Any, options: Any, lines: list[str]) -> list[Row]:
    """Of an answer to one of the four questions."""
    turned = re.fullmatch(r"(\w+) turns (\w+): (right|wrong)", lines[1]) if len(lines) > 1 else None
    if not turned:
        return []
    seat, card, verdict = turned.groups()
    label = f"{seat} said {lines[0].split()[1]}: {verdict}. {who_drinks(lines[:3])}"
    return [Row(label.strip(), [Piece("card", card)])]


def suits_left(seen: Seen) -> str:
    names = ANSWER_NAMES[FIRST_SUIT:]
    return f"Cards not yet turned up, by suit: {copies(seen.view['quiz']['by_suit'], names)}."


def still_to_be_asked(seen: Seen) -> str:
    return f"Still to be asked this time round: {', '.join(seats_with(seen, 'yet_to_be_asked')) or 'no one'}."
