"""What a Bullshit bot can work out from its view."""

from pubzoo.agents.baselines.parts.features import count
from pubzoo.envs.bullshit import state as s
from pubzoo.envs.bullshit.view import View
from pubzoo.envs.core.cards import CARDS, RANKS, SUITS
from pubzoo.envs.core.compiled import kernel


@kernel
def is_impossible(view: View) -> bool:
    """Whether the viewer's own hand rules the claim out."""
    return view.hand[0] + view.play_size > SUITS


@kernel
def chance_of_holding(cards: int, draws: float, share: float) -> float:
    """Binomial: so many of `draws` cards of a rank are in a hand that holds `share` of the unknown cards."""
    if cards < 0 or cards > draws:
        return 0.0
    chance = (1 - share) ** (draws - cards)
    for taken in range(cards):
        chance *= share * (draws - taken) / (taken + 1)
    return chance


@kernel
def chance_of_lie(view: View, trust: float, pads: float) -> float:
    """Weigh each number of due cards that the layer may have held by how it would lead to this claim.

    `trust` is the chance that a card is where the claims put it, and `pads` that the layer adds a card to a play.
    """
    if view.certain_lie:
        return 1.0
    unknown_cards = CARDS - view.players[0].cards - view.players[0].in_pile
    share = min((view.layer_cards + view.play_size) / unknown_cards, 0.99)
    likely = min(max(view.layer_likely, view.layer_certain), view.room)
    loose = max(min(view.room - likely, SUITS - view.hand[0] - likely - view.others_likely), 0.0)
    truth = lie = 0.0
    for held in range(count(view.play_size, s.MOST_LAID) + 1):
        chance = trust * chance_of_holding(held - count(likely, SUITS), loose, share)
        chance += (1 - trust) * chance_of_holding(held, view.room, share)
        chance *= pads ** (view.play_size - max(held, 1))
        truth += chance * (held == view.play_size)
        lie += chance * (held < view.play_size)
    return lie / (truth + lie) if truth + lie else 1.0


@kernel
def chance_unchallenged(view: View) -> float:
    """That nobody calls a play, if all call as often as they have."""
    unchallenged = 1.0
    for place in range(1, s.SEATS):
        unchallenged *= 1 - view.players[place].call_rate * view.players[place].playing
    return unchallenged


@kernel
def needed_last(view: View) -> tuple[int, float]:
    """The rank in hand that is owed last, and by how many turns it trails the one before."""
    last, turns, before = 0, 0.0, 0.0
    for above in range(1, RANKS):
        if view.hand[above] and view.turns_until[above] > turns:
            last, turns, before = above, view.turns_until[above], turns
        elif view.hand[above]:
            before = max(before, view.turns_until[above])
    return last, (turns - before) / max(view.hand[last], 1.0)
