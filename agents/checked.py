"""The checks between a policy and the compiled code, which checks nothing itself."""

import copy
import math
from typing import Any

import numpy as np

from pubzoo.agents.policy import MemoryPolicy, Policy, Turns, checked_inputs
from pubzoo.agents.user_bot import where_in_users_file
from pubzoo.envs.core.compiled import entry
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.records import Doubles, Floats, Longs, Mask
from pubzoo.envs.variant import Variant

ROUNDING = 1e-6  # a share this small on illegal actions is dropped, as a softmax with a finite penalty leaves one


class BotFailure(BadInput):
    """An agent raised an exception or gave no legal move. `record`, where there is one, replays up to that point."""

    def __init__(self, bot: Any, cause: str = "", record: dict[str, Any] | None = None) -> None:
        if isinstance(bot, BotFailure):  # as Gymnasium rebuilds a worker's error
            bot, cause, record = bot.args
        super().__init__(bot, cause, record)
        self.bot, self.cause, self.record = bot, cause, record

    def __str__(self) -> str:
        return f"{self.bot} failed: {self.cause}"


def blame(name: str, error: BaseException, record: dict[str, Any] | None = None) -> BotFailure:
    if isinstance(error, BotFailure):
        return type(error)(name, error.cause, record)
    return BotFailure(name, f"{type(error).__name__}: {error!s:.1000}{where_in_users_file(error)}", record)


@entry
def _normalize(weights: Doubles, masks: Mask, probs: Doubles) -> int:
    """Returns the first row that is no distribution over its legal actions, or -1."""
    for row in range(len(masks)):
        legal = total = lowest = 0.0
        for action in range(masks.shape[1]):
            legal += weights[row, action] * masks[row, action]
            total += weights[row, action]
            lowest = min(lowest, weights[row, action])
        share = 1 / legal
        if not (lowest >= 0 and 0 < share < math.inf and total * share <= 1 + ROUNDING):
            return row
        for action in range(masks.shape[1]):
            probs[row, action] = weights[row, action] * masks[row, action] * share
    return -1


def _fault(weights: Doubles, mask: Mask) -> str:
    if not np.isfinite(weights.sum()):
        return "its probabilities hold NaN or infinity; a network may have diverged"
    if weights.min() < 0:
        return "its probabilities hold a negative number; logits need a softmax first"
    if weights[mask == 0].any():
        return f"it gave probability to the illegal action {(weights * (mask == 0)).argmax()}; apply the mask"
    return "its probabilities are zero for every legal action"


def checked_probabilities(name: str, output: Any, masks: Mask) -> Doubles:
    """An agent's output for these masks, scaled so that each row adds up to 1, or a BotFailure."""
    try:
        weights = np.asarray(output)
    except Exception as error:
        raise BotFailure(name, f"its probabilities are not an array: {error}") from error
    if weights.dtype.kind not in "biuf":
        raise BotFailure(name, f"its probabilities must be real numbers, not {output!r:.80}")
    if weights.shape != masks.shape:
        raise BotFailure(name, f"its probabilities must have the masks' shape {masks.shape}, not {weights.shape}")
    weights, probs = np.require(weights, np.float64, ["C", "W", "A"]), np.empty(masks.shape)
    if (row := _normalize(weights, masks, probs)) >= 0:
        raise BotFailure(name, _fault(weights[row], masks[row]))
    return probs


class CheckedPolicy(Policy):
    """A named policy at some tables. It keeps the policy's memory of them, and checks all that comes back.

    The policy gets copies, so nothing that it writes reaches the tables.
    """

    def __init__(
        self, name: str, policy: Policy, variant: Variant, tables: int = 1, rng: np.random.Generator | None = None
    ) -> None:
        self.name = self.__name__ = name  # which it keeps if it is given as an agent again
        self.policy, self.variant = policy, variant
        self.remembers = isinstance(policy, MemoryPolicy)
        self._starts = np.ones((tables * self.remembers, variant.players), bool)
        self._games = np.zeros(tables * self.remembers, np.int64)
        self.members = variant.share_tables(tables * self.remembers)
        if isinstance(policy, MemoryPolicy):
            self.policy = policy = copy.copy(policy)
            self._call(policy.allocate, tables, variant.players, rng or np.random.default_rng(0))

    def new_games(self, tables: Longs, numbers: Longs | int = 0) -> None:
        """`numbers` are the games' in their series. Only a first game clears the memory."""
        if self.remembers:
            self._games[tables] = numbers
            self._starts[tables[self._games[tables] == 0]] = True

    def probabilities(self, observations: Floats, masks: Mask) -> Doubles:
        """For any arrays from outside, and a policy without memory. A row with an empty mask gets zeros."""
        observations, masks = checked_inputs(observations, masks, self.variant.features, self.variant.actions)
        probs, rows = np.zeros(masks.shape), np.flatnonzero(masks.any(1))
        if len(rows):
            probs[rows] = self._ask(observations, masks, rows)
        return probs

    def answer(self, observations: Floats, masks: Mask, seats: Longs, rows: Longs) -> Doubles:
        """[len(rows), actions]. The other arrays are the engine's own, with a row for each table."""
        if not self.remembers:
            return self._ask(observations, masks, rows)
        probs = masks[rows].astype(np.float64)
        if (choosing := probs.sum(1) > 1).any():
            rows = rows[choosing]
            turns = Turns(
                rows.copy(), seats[rows], self._starts[rows, seats[rows]], self._games[rows], self.members[rows]
            )
            self._starts[rows, seats[rows]] = False
            probs[choosing] = self._ask(observations, masks, rows, turns)
        return probs

    def _ask(self, observations: Floats, masks: Mask, rows: Longs, *turns: Turns) -> Doubles:
        method = self.policy.probabilities_at if turns else self.policy.probabilities  # type: ignore[attr-defined]
        masks = masks.take(rows, 0)
        output = self._call(method, observations.take(rows, 0), masks.copy(), *turns)
        return checked_probabilities(self.name, output, masks)

    def _call(self, method: Any, *arguments: Any) -> Any:
        try:
            return method(*arguments)
        except (Exception, SystemExit) as error:
            raise blame(self.name, error) from error
