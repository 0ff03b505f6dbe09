"""Screw the Dealer, explained."""

from typing import Any

from pubzoo.envs.core.cards import RANK_NAMES
from pubzoo.envs.core.game import Guide, Seen
from pubzoo.envs.core.scene import Piece, Row
from pubzoo.envs.parts import guide
from pubzoo.envs.screw_the_dealer.options import DealerOptions
from pubzoo.envs.screw_the_dealer.rules import RIGHT_AT_ONCE, RIGHT_AT_SECOND, SECOND_GUESS, SNEAKING, WINS_TO_PASS


def _cheating(options: DealerOptions) -> str:
    told = " With the same chance, a guesser is secretly told the card." * (options.players > 2)
    return (
        "Between cards the dealer may `stay`, or try to `sneak` the deck to the next player. A sneak works "
        f"{options.inattention:.0%} of the time; otherwise the dealer keeps the deck and drinks "
        f"{options.sneak_drinks or 'nothing'}.{told}"
    )


def rules(options: DealerOptions) -> str:
    return guide.paragraphs(
        "One player deals, and looks at the top card. The others take turns, a card each, to guess its rank"
        f"{guide.typed(', as in `guess 7`')}. {guide.CARD_SPELLING}",
        f"If your first guess is right, the dealer drinks {RIGHT_AT_ONCE}. If not, the dealer says whether the card is "
        f"higher or lower, and you guess again. If that is right, the dealer drinks {RIGHT_AT_SECOND}. If not, you "
        "drink the difference between your second guess and the card, with T, J, Q, K and A all counted as 10, and "
        f"the dealer has a win. After {WINS_TO_PASS} wins in a row, the next player deals.",
        "Each card is then left face up. The fourth of a rank closes that rank out"
        + ", and everyone drinks 1" * options.social
        + f". Guessing a closed-out rank costs you {guide.drinks(options.closed_out_drinks)}. The game ends when all "
        "52 cards are face up.",
        _cheating(options) * options.cheating,
        guide.FEWEST_DRINKS,
    )


def notes(seen: Seen) -> list[str]:
    view = seen.view
    if view["phase"][SNEAKING] or not view["cards_left"]:
        return []
    odds = [f"{rank} {percent:.0f}%" for rank, percent in zip(RANK_NAMES, view["percent"], strict=True) if percent]
    return [f"For all you know, the card is: {', '.join(odds)}."]


def explain(seen: Seen, move: str) -> str:
    view, options = seen.view, seen.options
    if move == "stay":
        return "keep the deck"
    if move == "sneak":
        risk = f"; if not, drink {options.sneak_drinks}" * bool(options.sneak_drinks)
        return f"try to make {seen.seats[1]} the dealer, which works {options.inattention:.0%} of the time{risk}"
    rank = RANK_NAMES.index(move.split()[1])
    if not view["unturned"][rank]:
        return f"closed out, so it is wrong and costs {guide.drinks(options.closed_out_drinks)} more"
    if not view["percent"][rank]:
        return "cannot be right"
    miss = f"; on average you drink {view['miss'][rank]:.1f}" * view["phase"][SECOND_GUESS]
    return f"{view['percent'][rank]:.0f}% likely to be right{miss}"


def outcome(before: Any, options: DealerOptions, lines: list[str]) -> list[Row]:
    turned = [line.split()[-1] for line in lines if line.startswith("The card is ")]
    if not turned:
        return []
    guesser, _, rank = lines[0].partition(": guess ")
    label = f"{guesser} guessed {rank}: {'right' if turned[0][0] == rank else 'wrong'}."
    return [Row(f"{label} {guide.who_drinks(lines) or 'No one drinks.'}", [Piece("card", turned[0])])]


_WORDING = [  # shorter, so that thirteen guesses fit on a phone
    (r"likely to be right; on average you drink (.*)", r"likely; \1 drinks on average"),
    (r"^closed out, so it is wrong and costs ", "closed out, so "),
]

GUIDE = Guide(wording=_WORDING, rules=rules, notes=notes, explain=explain, outcome=outcome, score=guide.drinks_score)
