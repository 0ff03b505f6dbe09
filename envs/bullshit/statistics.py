"""Counts of who lied and who called in Bullshit, for the views and the training log. The rules read none of them."""

import numpy as np

from pubzoo.envs.bullshit.memory import room_for_claim
from pubzoo.envs.bullshit.state import Player, State, is_lie
from pubzoo.envs.core.compiled import kernel


@kernel
def _rate(times: int, chances: int) -> float:
    return times / max(chances, 1)


@kernel
def count_claim(state: State) -> None:
    layer = state.players[state.layer]
    had_due_rank = layer.hand[state.due] + state.play[state.due] > 0
    layer.plays += 1
    layer.secrets.lies += is_lie(state)
    layer.secrets.free_plays += had_due_rank
    layer.secrets.chosen_lies += had_due_rank & is_lie(state)


@kernel
def count_answer(state: State, calls: bool) -> None:
    asked, layer = state.players[state.table.mover], state.players[state.layer]
    doubtful = (layer.cards > 0) & (room_for_claim(state, state.table.mover) >= state.play_size)
    asked.asked += 1
    asked.secrets.doubtful_claims += doubtful
    if calls:
        asked.calls += 1
        asked.right_calls += is_lie(state)
        asked.secrets.suspicious_calls += doubtful
        layer.challenged += 1
        layer.caught += is_lie(state)
        asked.right_rate = _rate(asked.right_calls, asked.calls)
        layer.caught_rate = _rate(layer.caught, layer.challenged)
    asked.call_rate = _rate(asked.calls, asked.asked)


@kernel
def audit_rates(player: Player) -> None:
    assert player.call_rate == np.float32(_rate(player.calls, player.asked))
    assert player.right_rate == np.float32(_rate(player.right_calls, player.calls))
    assert player.caught_rate == np.float32(_rate(player.caught, player.challenged))
