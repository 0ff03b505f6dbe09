"""Blind Man's Bluff, explained."""

from pubzoo.envs.blind_mans_bluff.options import BluffOptions
from pubzoo.envs.blind_mans_bluff.rules import State
from pubzoo.envs.core.cards import RANK_NAMES
from pubzoo.envs.core.game import Guide, Seen
from pubzoo.envs.core.scene import Piece, Row, seat_name
from pubzoo.envs.parts import guide


def rules(options: BluffOptions) -> str:
    fold_cost = (
        "the current bet" if options.fold_cost == "current" else "the last bet that you made or called, or 1 if none"
    )
    hands = (
        f"There are {options.hands} hands, each from a fresh shuffle and opened by the next player."
        if options.hands > 1
        else "There is one hand."
    )
    return guide.paragraphs(
        "Everyone is dealt one card, and sees every card but their own. The deck has four cards of each of these "
        f"ranks, from low to high: {' '.join(RANK_NAMES[: options.ranks])}"
        + guide.typed(" (T is ten)") * ("T" in RANK_NAMES[: options.ranks])
        + ". Suits play no part.",
        f"The first player must open with a bet in drinks, from `bet 1` up to {options.max_bet}, which is the limit. "
        "In turn, each player still in may `call` to match the bet, `bet` higher, or `fold`. If you fold, you are out "
        f"of the hand and drink {fold_cost}.",
        "When all who are still in have matched the bet, the lowest card among them drinks it. Equal lowest cards all "
        f"drink. A player left alone drinks nothing. {hands}",
        guide.FEWEST_DRINKS,
    )


def notes(seen: Seen) -> list[str]:
    view = seen.view
    bets = [
        f"{seen.seats[bet['made_by'].index(1)]} bet {size}"
        for size, bet in enumerate(view["bets"], 1)
        if any(bet["made_by"])
    ]
    return [
        f"{seen.seats[view['opener']]} opens this hand. The bets so far: {', '.join(bets) or 'none'}.",
        f"From the other cards alone, the chance that none still in is below yours is {view['chance_lowest']:.0%}.",
    ]


def explain(seen: Seen, move: str) -> str:
    view = seen.view
    if move == "fold":
        return f"leave this hand, and drink {view['fold_cost']}"
    if move == "call":
        return f"stay in, and drink {view['bet']} if your card is lowest ({view['chance_lowest']:.0%} by the cards)"
    return f"{'raise to' if view['bet'] else 'open at'} that many drinks, which the lowest card still in will take"


def outcome(before: State, options: BluffOptions, lines: list[str]) -> list[Row]:
    if not any(line.startswith(("Hand ", "The game is over")) for line in lines):
        return []
    hands = {seat_name(seat): player for seat, player in enumerate(before.players[: options.players])}
    folded = [name for name, player in hands.items() if player.folded_at or lines[0] == f"{name}: fold"]
    losers = [line for line in lines if line.split()[0] not in folded]
    verdict = f"the lowest card loses. {guide.who_drinks(losers)}"
    if len(folded) == options.players - 1:
        verdict = f"all but one folded. {guide.who_drinks(lines)}"
    cards = [
        Piece("card", RANK_NAMES[player.rank], name + " (folded)" * (name in folded), live=f"{name} drinks" in verdict)
        for name, player in hands.items()
    ]
    # The scene itself shows the last hand's cards.
    return [Row(f"Hand {before.hands_played + 1}: {verdict}", cards if before.hands_played + 1 < options.hands else [])]


GUIDE = Guide(rules=rules, notes=notes, explain=explain, outcome=outcome, score=guide.drinks_score)
