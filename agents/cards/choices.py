"""An agent's choices of one kind, with what a rule may ask about each, and how much each way would be regretted."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from pubzoo.agents.cards.rules import Rule, deciding_rules, read, ways_of
from pubzoo.agents.cards.words import Kind, Views, is_choice
from pubzoo.envs.core.records import Bools, Doubles, Floats, Longs, Mask
from pubzoo.envs.variant import Variant

NEVER = 1e-30  # a smaller chance counts as this one


@dataclass(frozen=True)
class Choices:
    facts: Doubles  # [facts, rows]
    is_open: Bools  # [rows, ways]
    regrets: Doubles  # [rows, ways + 1]: of each way and, last, of a random move

    def __len__(self) -> int:
        return len(self.regrets)

    def __getitem__(self, rows: Longs) -> "Choices":
        return Choices(self.facts.take(rows, 1), self.is_open[rows], self.regrets[rows])

    @classmethod
    def joined(cls, parts: Sequence["Choices"]) -> "Choices":
        return cls(
            np.hstack([part.facts for part in parts]),
            np.vstack([part.is_open for part in parts]),
            np.vstack([part.regrets for part in parts]),
        )

    def deciding(self, rules: Sequence[Rule]) -> Longs:
        return deciding_rules(rules, self.facts, self.is_open)

    def regret(self, rules: Sequence[Rule], deciding: Longs | None = None) -> Doubles:
        """[rows], of following the rules."""
        return self.regrets[
            np.arange(len(self)), ways_of(rules, self.deciding(rules) if deciding is None else deciding)
        ]


class Asked:
    """Those of some positions at which the agent had a choice of this kind. `rows` are their numbers."""

    def __init__(self, variant: Variant, kind: Kind, observations: Floats, masks: Mask, probs: Doubles) -> None:
        legal = kind.legal(Views.of(variant, observations), masks)
        rows = np.flatnonzero((legal.sum(1) > 1) & (probs * legal).any(1))
        moves = kind.moves(Views.of(variant, observations[rows]), legal[rows])
        self.rows, self.moves = rows[chosen := is_choice(legal[rows], moves)], moves[chosen]
        self.views, self.legal = Views.of(variant, observations[self.rows]), legal[self.rows]
        self.probs = probs[self.rows] * self.legal
        self.probs /= self.probs.sum(1, keepdims=True)
        self._is_open: Any = self.moves.any(2)
        self._chances = (self.moves * self.probs[:, None]).sum(2)  # of each way
        self.facts = np.array([read(fact, self.views) for fact in kind.facts])

    def with_regrets(self, regrets: Doubles) -> Choices:
        return Choices(self.facts, self._is_open, regrets - regrets.min(1, keepdims=True))

    def by_log_odds(self) -> Choices:
        """A policy's log odds grow with what a choice is worth to it. To a rule-based bot, all choices matter alike."""
        ways, moves = (-np.log(chances + NEVER) for chances in (self._chances, self.probs))
        return self.with_regrets(np.column_stack([ways, (moves * self.legal).sum(1) / self.legal.sum(1)]))

    def agreement(self, rules: Sequence[Rule]) -> float:
        """How often the agent would have done as the rules say."""
        chances = np.column_stack([self._chances, 1 / self.legal.sum(1)])
        return float(Choices(self.facts, self._is_open, chances).regret(rules).mean())
