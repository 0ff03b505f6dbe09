"""Red or Black, explained."""

from pubzoo.envs.core.game import Guide, Seen
from pubzoo.envs.core.options import Options
from pubzoo.envs.parts import guide


def rules(options: Options) -> str:
    return guide.paragraphs(
        "There are four rounds, and each has a question. In your turn you answer it about the next card, which is "
        f"then dealt to you face up. {guide.CARD_SPELLING}",
        guide.FOUR_QUESTIONS,
        "The stake is 1 drink in round 1, and rises to 4 in round 4. If you are wrong, you drink it. If you are "
        "right, you `give` it to another player; the 4 drinks of the last round are given one at a time.",
        guide.FEWEST_DRINKS,
    )


def explain(seen: Seen, move: str) -> str:
    if move.startswith("give"):
        return guide.explain_gift(seen, move, seen.view["drinks_a_gift"])
    return guide.explain_answer(seen, move)


GUIDE = Guide(
    rules=rules,
    notes=lambda seen: [guide.suits_left(seen), guide.still_to_be_asked(seen)],
    explain=explain,
    outcome=guide.answer_outcome,
    score=guide.drinks_score,
)
