"""Credit by seat.

At a shared table the next row belongs to another seat, and a seat is often paid on another's turn.
So each choice is linked to the same seat's next one, and takes all that the seat earned between them.
"""

from typing import Any, NamedTuple

import numpy as np

from pubzoo.envs.core.compiled import entry
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.records import Bools, Floats, Longs, Record
from pubzoo.envs.core.table import MAX_SEATS, NOBODY

NO_STEP = -1


class _Future(Record):
    """What lies after a step for one seat, working backwards."""

    known: bool  # whether the seat's next estimate, or the game's end, is in this rollout
    reward: float
    value: float
    advantage: float


class Credit(NamedTuple):
    advantages: Floats  # [steps, tables]
    usable: Bools  # [steps, tables]
    open_steps: Longs  # [players, tables]: a seat's choice that has nothing to look ahead to yet
    open_rewards: Floats  # [players, tables]: what it has earned since


@entry
def _credit(
    seats: Longs,
    values: Floats,
    rewards: Floats,
    dones: Bools,
    gamma: float,
    gae_lambda: float,
    futures: np.ndarray,
    credit: Credit,
) -> None:
    steps, tables, players = rewards.shape
    for step in range(steps - 1, -1, -1):
        for table in range(tables):
            for seat in range(players):
                future = futures[table, seat]
                if dones[step, table]:  # a truncated game is paid in full too, so nothing is bootstrapped
                    future.known, future.reward, future.value, future.advantage = True, 0, 0, 0
                future.reward += rewards[step, table, seat]
            mover = seats[step, table]
            if mover == NOBODY:
                continue
            future, value = futures[table, mover], values[step, table]
            credit.usable[step, table] = future.known
            if future.known:
                delta = future.reward + gamma * future.value - value
                future.advantage = delta + gamma * gae_lambda * future.advantage
                credit.advantages[step, table] = future.advantage
            else:
                credit.open_steps[mover, table], credit.open_rewards[mover, table] = step, future.reward
            future.known, future.reward, future.value = True, 0, value


def credit_by_seat(
    seats: Longs, values: Floats, rewards: Floats, dones: Bools, gamma: float, gae_lambda: float
) -> Credit:
    """`compute_gae` for sound arrays, with the choices that it leaves open."""
    _, tables, players = rewards.shape
    still_open = np.full((players, tables), NO_STEP), np.zeros((players, tables), np.float32)
    credit = Credit(np.zeros(values.shape, np.float32), np.zeros(seats.shape, bool), *still_open)
    futures = np.zeros((tables, players), _Future.dtype)
    _credit(seats, values, rewards, dones, float(gamma), float(gae_lambda), futures, credit)
    return credit


def _checked(name: str, given: Any, kinds: str, dtype: type) -> np.ndarray:
    try:
        numbers = np.asarray(given)
    except (TypeError, ValueError, RuntimeError) as error:
        raise BadInput(f"{name} must be an array of numbers: {error}") from None
    if numbers.dtype.kind not in kinds:
        raise BadInput(f"{name} must hold {'numbers' if 'f' in kinds else 'whole numbers'}, not {numbers.dtype}")
    numbers = np.require(numbers, dtype, ["C", "W", "A"])
    if not np.isfinite(numbers).all():
        raise BadInput(f"{name} holds NaN or infinity")
    return numbers


def compute_gae(
    seats: Longs, values: Floats, rewards: Floats, dones: Bools, gamma: float = 1.0, gae_lambda: float = 0.9
) -> tuple[Floats, Bools]:
    """Generalised advantage estimates for a rollout in which the seats take turns.

    `seats` [steps, tables] is who chose, or -1 for a move not to learn from. `values` [steps, tables] is that seat's
    estimate before it chose. `rewards` [steps, tables, players] and `dones` [steps, tables] are what the step returned,
    with a truncated game counted as done, since it is paid in full. `gamma` discounts between one seat's choices.

    Returns `advantages` and `usable`, each [steps, tables]. A seat's last choice in an unfinished game has nothing to
    look ahead to, and is not usable. The targets for the values are `advantages + values`.
    """
    seats, dones = _checked("seats", seats, "iu", np.int64), _checked("dones", dones, "biuf", bool)
    values, rewards = _checked("values", values, "biuf", np.float32), _checked("rewards", rewards, "biuf", np.float32)
    if rewards.ndim != 3 or not seats.shape == values.shape == dones.shape == rewards.shape[:2]:
        raise BadInput(
            "seats, values and dones must have shape [steps, tables], and rewards [steps, tables, players], "
            f"not {seats.shape}, {values.shape}, {dones.shape} and {rewards.shape}"
        )
    if (players := rewards.shape[2]) > MAX_SEATS:
        raise BadInput(f"rewards are for {players} players, and a table seats at most {MAX_SEATS}")
    if ((seats < NOBODY) | (seats >= players)).any():
        raise BadInput(f"seats must be from {NOBODY} to {players - 1}, since rewards are for {players} players")
    for name, factor in (("gamma", gamma), ("gae_lambda", gae_lambda)):
        if not isinstance(factor, int | float | np.number) or not 0 <= factor <= 1:
            raise BadInput(f"{name} must be a number from 0 to 1, not {factor!r:.80}")
    credit = credit_by_seat(seats, values, rewards, dones, gamma, gae_lambda)
    return credit.advantages, credit.usable
