"""Ninety-Nine, explained."""

from pubzoo.envs.core.cards import RANK_NAMES
from pubzoo.envs.core.game import Guide, Seen
from pubzoo.envs.core.scene import Piece, Row, counted, seat_name
from pubzoo.envs.ninety_nine.rules import social_drinks, total_after
from pubzoo.envs.ninety_nine.state import HAND_SIZE, LIMIT, TENS_SUBTRACT_FROM, NinetyNineOptions, State
from pubzoo.envs.parts import guide


def rules(options: NinetyNineOptions) -> str:
    skip = "At any turn" if options.free_skip else "If you have no card that fits,"
    return guide.paragraphs(
        f"You hold {HAND_SIZE} cards, and draw one whenever you use one. In your turn you add a card to a running "
        f"total{guide.typed(', as in `play 7`')}. The total may never pass {LIMIT}. "
        f"An A counts 1; {guide.TEN}, J, Q and K count 10; the "
        f"rest count their number. At a total of {TENS_SUBTRACT_FROM} or more, a T subtracts 10 instead. Suits play "
        "no part.",
        "A play that makes 69 or 71 has everyone drink 2. One that makes any other total ending in 9 has everyone "
        f"drink 1. {skip} you may spend a 4 to `skip`. If you can neither play nor skip, you are `stuck`.",
        f"If you make exactly {LIMIT}, the next player owes a beer, which is {guide.drinks(options.beer)}. If you are "
        "stuck, you owe it. Whoever owes it must `drink`, or spend a K: `king player_2` passes the debt to that "
        "player, and `king nobody` cancels it.",
        f"That ends a pile. The total goes back to 0, and the player after the one who made {LIMIT} or was stuck goes "
        f"on. The game lasts {counted(options.piles, 'pile')}.",
        guide.FEWEST_DRINKS,
    )


def notes(seen: Seen) -> list[str]:
    view = seen.view
    lines = [f"In the other hands and the draw pile: {guide.copies(view['unseen'])}."]
    if view["may_draw"] != view["unseen"]:
        lines.append(f"Of those, the draw pile has at most: {guide.copies(view['may_draw'])}.")
    lines += [f"{name} ended this pile." for name in guide.seats_with(seen, "ender")]
    return lines + [
        f"{name} still holds {counted(player['blocked_cards'], 'card')} from a hand that had no play."
        for name, player in zip(seen.seats, view["players"], strict=False)
        if player["blocked_cards"]
    ]


def explain(seen: Seen, move: str) -> str:
    beer = guide.drinks(seen.options.beer)
    match move.split():
        case ["play", rank]:
            total = int(total_after(seen.view["total"], RANK_NAMES.index(rank)))
            social = f"; everyone drinks {social_drinks(total)}" * bool(social_drinks(total))
            return f"the total becomes {total}{social}" + f", and {seen.seats[1]} owes a beer" * (total == LIMIT)
        case ["skip"]:
            return "spend a 4, and leave the total as it is"
        case ["stuck"]:
            return f"you have no play, and owe a beer of {beer}"
        case ["king", "nobody"]:
            return "spend a K, and no one drinks the beer"
        case ["king", seat]:
            return f"spend a K, and {seat} owes the beer ({guide.standing_of(seen, seat)})"
    return f"drink the beer: {beer}"


def outcome(before: State, options: NinetyNineOptions, lines: list[str]) -> list[Row]:
    """What became of a beer, which is most of a game's drinks."""
    debtor, king = seat_name(before.table.mover), [Piece("card", "K")]
    match lines[0].split()[1:]:
        case ["drink"]:
            return [Row(f"{debtor} drinks the beer: {guide.drinks(options.beer)}.", [Piece("pint", "beer")])]
        case ["king", "nobody"]:
            return [Row(f"{debtor} spends a King, and no one drinks the beer.", king)]
        case ["king", seat]:
            return [Row(f"{debtor} spends a King, and passes the beer to {seat}.", king)]
    return []


_WORDING = [(r"\bking nobody$", "cancel the beer"), (r"\bking (player_\d+)$", r"pass to \1")]

GUIDE = Guide(wording=_WORDING, rules=rules, notes=notes, explain=explain, outcome=outcome, score=guide.drinks_score)
