"""Further ways to play Bullshit: six strategies that people have published, and two of our own.

The ideas of the six are their authors'. The code, and the constants marked as ours, are not theirs.
"""

from pubzoo.agents.baselines.bullshit.simple import call_with_chance, lay_plainly
from pubzoo.agents.baselines.bullshit.tracking import chance_of_lie, is_impossible, needed_last
from pubzoo.envs.bullshit import state as s
from pubzoo.envs.bullshit.view import View
from pubzoo.envs.core.compiled import kernel
from pubzoo.envs.core.records import Doubles, Mask

EEL_SECOND_CARD, EEL_THIRD_CARD = 0.3, 1 / 3  # so its lies are of one, two or three cards 70, 20 and 10% of the time
EEL_SMALL_HAND = 3
QUARTER_CALLS = 0.25
OPTIMIZER_DOUBT, OPTIMIZER_PILE, OPTIMIZER_TURNS = 0.75, 5, 5

# Ours.
FROG_CALLS, EEL_CALLS, LYNX_CALLS = 0.1, 0.1, 0.05
LYNX_GAMMA = 0.85
OPTIMIZER_TRUST, OPTIMIZER_EXPECTS_PADDING = 0.5, 0.1
SMALL_PILE = 3
PADDED_PLAY = 2


@kernel
def lay_needed_last(view: View, weights: Doubles, pads: bool) -> None:
    """Lay every due card, or else the card owed last; then, if `pads`, one more such card."""
    if view.hand[0]:
        weights[s.LAY] = 1
    elif pads or not view.play_size:
        weights[s.LAY + needed_last(view)[0]] = 1
    else:
        weights[s.DONE] = 1


@kernel
def table_call_rate(view: View) -> float:
    """The mean over the other seats that are still in."""
    rates = seats = 0.0
    for place in range(1, s.SEATS):
        rates += view.players[place].call_rate * view.players[place].playing
        seats += view.players[place].playing
    return rates / seats


@kernel
def salamander(view: View, mask: Mask, weights: Doubles) -> None:
    """Published in ernst183/Cheat-AI: lies with one random card when it must, and calls only a last play."""
    if view.asking:
        weights[s.CALL if view.last_play else s.PASS] = 1
    else:
        lay_plainly(view, weights, 0.0)


@kernel
def frog(view: View, mask: Mask, weights: Doubles) -> None:
    """Published in ernst183/Cheat-AI: lies with one random card when it must, and calls a tenth of all plays."""
    if view.asking:
        call_with_chance(weights, FROG_CALLS)
    else:
        lay_plainly(view, weights, 0.0)


@kernel
def eel(view: View, mask: Mask, weights: Doubles) -> None:
    """Published in ernst183/Cheat-AI: a forced lie has up to three cards; calls a last play and a tenth of the rest."""
    if view.asking:
        call_with_chance(weights, 1.0 if view.last_play else EEL_CALLS)
    elif view.lying and view.players[0].cards + view.play_size > EEL_SMALL_HAND:
        lay_plainly(view, weights, EEL_SECOND_CARD * (view.play_size == 1) + EEL_THIRD_CARD * (view.play_size == 2))
    else:
        lay_plainly(view, weights, 0.0)


@kernel
def lynx(view: View, mask: Mask, weights: Doubles) -> None:
    """Published in ernst183/Cheat-AI: fills its plays with the cards it needs last while the table seldom calls."""
    if view.asking:
        call_with_chance(weights, 1.0 if view.last_play or is_impossible(view) else LYNX_CALLS)
    else:
        lay_needed_last(view, weights, table_call_rate(view) < 1 - LYNX_GAMMA)


@kernel
def quarter(view: View, mask: Mask, weights: Doubles) -> None:
    """Published in PeterEFrancis/bs-card-game-AI: calls an impossible claim, and a quarter of the rest."""
    if view.asking:
        call_with_chance(weights, 1.0 if is_impossible(view) else QUARTER_CALLS)
    else:
        lay_plainly(view, weights, 0.0)


@kernel
def optimizer(view: View, mask: Mask, weights: Doubles) -> None:
    """Published in alexsanc123/final_bs_optimizer: counts cards, and calls small piles for ranks it will soon owe."""
    if view.asking:
        doubts = chance_of_lie(view, OPTIMIZER_TRUST, OPTIMIZER_EXPECTS_PADDING) > OPTIMIZER_DOUBT
        wants = view.pile <= OPTIMIZER_PILE and not view.hand[0] and view.turns_until[0] < OPTIMIZER_TURNS
        weights[s.CALL if view.last_play or is_impossible(view) or doubts or wants else s.PASS] = 1
    else:
        lay_needed_last(view, weights, False)


@kernel
def small_piles(view: View, mask: Mask, weights: Doubles) -> None:
    """Calls every pile of three or fewer, a certain lie and a last play; lies only when forced, and then wisely."""
    if view.asking:
        weights[s.CALL if view.pile <= SMALL_PILE or view.last_play or view.certain_lie else s.PASS] = 1
    else:
        lay_needed_last(view, weights, False)


@kernel
def padder(view: View, mask: Mask, weights: Doubles) -> None:
    """Pads every single card to a pair with the card it needs last; calls only a certain lie and a last play."""
    if view.asking:
        weights[s.CALL if view.last_play or view.certain_lie else s.PASS] = 1
    else:
        lay_needed_last(view, weights, view.play_size < PADDED_PLAY and view.players[0].cards > 1)
