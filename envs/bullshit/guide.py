"""Bullshit, explained."""

from typing import Any

from pubzoo.envs.bullshit.state import ASKING, MOST_LAID, State
from pubzoo.envs.bullshit.view import COUNT_CAP
from pubzoo.envs.core.cards import RANK_NAMES
from pubzoo.envs.core.game import Guide, Seen
from pubzoo.envs.core.scene import Row, counted, rank_cards, seat_name
from pubzoo.envs.parts import guide


def rules(options: Any) -> str:
    going_out = "You are out once your last cards are laid and either no one calls or your claim proves true."
    ending = (
        "The first out wins, and play goes on for the other places until two players are left, who share the last."
        if options.play_on
        else "The first out wins, and the game ends."
    )
    how_to_lay = guide.typed(
        " Lay the cards one at a time, as in `lay 7`, and then say `done`. A play ends by itself at "
        f"{MOST_LAID} cards or an empty hand."
    )
    return guide.paragraphs(
        f"All 52 cards are dealt, and you race to get rid of yours. Suits play no part. {guide.RANK_ORDER}",
        "Each turn has a due rank: 2 for the first turn, 3 for the next, and so on up to A and round again. In your "
        f"turn you must lay 1 to {MOST_LAID} cards face down on the pile, and so claim that all are of the due rank. "
        f"You may lie, and without that rank you have to.{how_to_lay}",
        "The others are then asked in turn to `call` or `pass`. The first call turns up that play. If any card in it "
        "is not of the due rank, the liar loses; otherwise the caller does. The loser picks up the whole pile and "
        "drinks 1. If everyone passes, the cards stay on the pile unseen.",
        f"{going_out} {ending} Each card in your hand takes 1 from your score. Drinks do not count.",
    )


def _ranks(seen: Seen) -> list[str]:
    """The ranks in the view's order, which starts from the due rank."""
    return RANK_NAMES[seen.view["due"] :] + RANK_NAMES[: seen.view["due"]]


def _cards(seen: Seen, counts: list[int]) -> str:
    return " ".join(rank for rank, count in zip(_ranks(seen), counts, strict=True) for _ in range(count)) or "none"


def _times(count: int) -> str:
    return counted(count, "time") + " or more" * (count == COUNT_CAP)


def _record(player: dict[str, Any]) -> str:
    """How a seat has called, and fared when called."""
    calling = f"has called {_times(player['calls'])}"
    if player["calls"]:
        calling += f" ({player['call_rate']:.0%} of its chances, and {player['right_rate']:.0%} were right)"
    caught = f" (and was lying in {player['caught_rate']:.0%})" * bool(player["challenged"])
    return f"{calling}; has been called {_times(player['challenged'])}{caught}"


def notes(seen: Seen) -> list[str]:
    view, (you, *others) = seen.view, seen.seats
    lines = [
        f"Your own cards in the pile: {_cards(seen, view['laid'])}.",
        f"Earlier claims on this pile: {guide.copies(view['claimed'], _ranks(seen))}.",
    ]
    if view["players"][0]["playing"]:
        owed = [rank for _, rank in sorted(zip(view["turns_until"], _ranks(seen), strict=True))]
        lines.append(f"The ranks due in your turns, in order: {' '.join(owed)}.")
    lines.append(f"{you} (you) {_record(view['players'][0])}.")
    for name, player, memory in zip(others, view["players"][1:], view["others"], strict=False):
        line = f"{name} {_record(player)}; has laid {player['in_pile']} in this pile."
        if any(memory["certain"]):
            line += f" Certainly in its hand or among those laid: {_cards(seen, memory['certain'])}."
        if any(memory["likely"]):
            line += f" In its hand, if every unchallenged claim was true: {_cards(seen, memory['likely'])}."
        lines.append(line)
    return lines


def explain(seen: Seen, move: str) -> str:
    view, due = seen.view, _ranks(seen)[0]
    (layer,), pile = guide.seats_with(seen, "laying"), counted(view["pile"], "card")
    if move == "call":
        bound = f"For all you know, at most {view['room']} × {due} could be there" + ": a lie" * view["certain_lie"]
        return f"turn up {layer}'s play; whoever is wrong picks up {pile}. {bound}"
    if move == "pass":
        return "let the claim stand" + f"; {layer} is out if no one calls" * view["last_play"]
    if move == "done":
        return f"lay no more, and claim {view['play_size']} × {due}, which is {'a lie' if view['lying'] else 'true'}"
    return "lay a card of the due rank" if move == f"lay {due}" else f"lay that card as a false {due}"


def outcome(before: State, options: Any, lines: list[str]) -> list[Row]:
    if not lines[0].endswith(": call"):
        return []
    caller, layer = seat_name(before.table.mover), seat_name(before.layer)
    lied = any(line.startswith(f"{layer} drinks") for line in lines)
    claim = f"{layer}'s {before.play_size} × {RANK_NAMES[before.due]} was {'a lie' if lied else 'true'}"
    cost = f"{layer if lied else caller} drinks 1 and picks up {counted(before.pile_size, 'card')}"
    return [Row(f"{caller} called, and {claim}. {cost}.", rank_cards(before.play))]


def uncovered(state: State, options: Any) -> list[Row]:
    laid = sum(player.laid for player in state.players[: options.players])
    return [Row("Pile", rank_cards(laid - state.play))]


GUIDE = Guide(
    rules=rules,
    notes=notes,
    explain=explain,
    outcome=outcome,
    uncovered=uncovered,
    lie_stands=lambda state: state.phase == ASKING and bool(state.play[state.due] < state.play_size),
    score=lambda options, score, drinks: f"{counted(-score, 'card')}, {guide.drinks(drinks)}",
    ends_play="done",
)
