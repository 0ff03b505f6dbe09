"""From an agent's choices to a few rules.

scikit-learn fits trees to the choices, weighted by how much each matters, as in VIPER (Bastani and others, 2018).
The path to any of their nodes is a candidate rule. The card is the short list of those that errs least, with its limits
tuned. So leaves that say the same take no room: "otherwise" stands for them all.
"""

import math
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from pubzoo.agents.cards.choices import Choices
from pubzoo.agents.cards.rules import Condition, Rule, fits, is_whole
from pubzoo.agents.cards.words import Kind
from pubzoo.envs.core.records import Doubles, Longs

MOST_CONDITIONS = 3  # in a rule
TREES, DEPTH, SHARE_OF_FACTS = 12, 4, 0.4
TREE_ROWS = 10_000
LEAST_GAIN = 0.002  # of the regret with no rule at all, that each condition must save
FEWEST_CHOICES = 4  # and of the choices that are then wrong, so that no rule is made for a stray one
MOST_FACTS = 32  # that tuning tries, since a view can have hundreds of fields
PASSES = 3

Path = tuple[Condition, ...]


def _round_step(values: Doubles) -> float:
    return 1 if is_whole(values) or not np.ptp(values) else 10.0 ** math.floor(math.log10(np.ptp(values) / 10))


def _narrowed(path: Path, fact: int, low: float = -math.inf, high: float = math.inf) -> Path:
    before = next((own for own in path if own.fact == fact), Condition(fact))
    after = Condition(fact, max(before.low, low), min(before.high, high))
    return tuple(sorted([*(own for own in path if own.fact != fact), after]))


def _limit(level: float, step: float) -> float:
    """The lowest value above so many whole steps."""
    return round(float((level + 1) * step), 9)


def _paths(tree: Any, steps: Doubles, node: int = 0, path: Path = ()) -> Iterator[Path]:
    """The tree has read each fact as a whole number of steps."""
    yield path
    if (fact := int(tree.feature[node])) >= 0:
        limit = _limit(math.floor(tree.threshold[node]), steps[fact])
        yield from _paths(tree, steps, tree.children_left[node], _narrowed(path, fact, high=limit))
        yield from _paths(tree, steps, tree.children_right[node], _narrowed(path, fact, low=limit))


def _shortened(path: Path) -> Iterator[Path]:
    return (path[:place] + path[place + 1 :] for place in range(len(path)))


def _candidates(choices: Choices, steps: Doubles, seed: int) -> list[Path]:
    """A row stands once for each way that is better than its worst, with the difference as its weight."""
    regrets = choices.regrets[:, :-1]
    worst = np.where(choices.is_open, regrets, 0).max(1, keepdims=True)
    rows, ways = np.nonzero(weights := (np.maximum(worst, choices.regrets[:, -1:]) - regrets) * choices.is_open)
    if not len(rows):
        return [()]
    forest = RandomForestClassifier(
        TREES, max_depth=DEPTH, max_features=SHARE_OF_FACTS, bootstrap=False, random_state=seed
    )
    forest.fit(np.floor(choices.facts.T[rows] / steps), ways, weights[rows, ways])
    paths = {path for tree in forest.estimators_ for path in _paths(tree.tree_, steps)}
    paths |= {shorter for path in paths if len(path) > MOST_CONDITIONS for shorter in _shortened(path)}
    return sorted(path for path in paths if len(path) <= MOST_CONDITIONS)


class _Fitting:
    """Lists of rules for one set of choices. A list's error is its regret, and a price for each of its conditions."""

    def __init__(self, kind: Kind, choices: Choices, seed: int) -> None:
        self._choices, facts = choices, choices.facts
        self._steps = np.array([fact.step or _round_step(own) for fact, own in zip(kind.facts, facts, strict=True)])
        self._sample = choices[np.random.default_rng(seed).permutation(len(choices))[:TREE_ROWS]]
        self._paths = _candidates(self._sample, self._steps, seed)
        self._fitting = np.array(
            [fits(path, self._sample.facts, len(self._sample)) for path in self._paths], np.float32
        )
        uses = Counter(condition.fact for path in self._paths for condition in path)
        tried = sorted(sorted(range(len(facts)), key=lambda fact: -uses[fact])[:MOST_FACTS])
        self._levels = {n: np.unique(np.floor(facts[n] / self._steps[n]), return_inverse=True) for n in tried}
        self.lasts = sorted((Rule((), way) for way in range(len(kind.ways))), key=lambda r: choices.regret([r]).sum())
        regrets = choices.regret(self.lasts[:1])
        self._price = max(
            LEAST_GAIN * regrets.sum(), FEWEST_CHOICES * regrets.sum() / max(np.count_nonzero(regrets), 1)
        )

    def error(self, rules: list[Rule]) -> float:
        return float(self._choices.regret(rules).sum()) + self._price * sum(len(rule.conditions) for rule in rules)

    def _best_condition(self, path: Path, gains: Doubles) -> Path:
        """The path, with the one further condition that gains most, if any is worth its price."""
        rows = np.flatnonzero(fits(path, self._choices.facts, len(gains)) & (gains != 0))
        gains = gains[rows]
        best, found = gains.sum() + self._price, path
        for fact, (levels, level_of) in self._levels.items():
            below = np.bincount(level_of[rows], gains, len(levels)).cumsum()
            for side, sums in (("high", below[:-1]), ("low", below[-1] - below[:-1])):
                if len(sums) and sums.max() > best:
                    limit = _limit(levels[sums.argmax()], self._steps[fact])
                    best, found = sums.max(), _narrowed(path, fact, **{side: limit})
        return found

    def _tuned(self, rules: list[Rule], place: int) -> list[Rule]:
        """With each condition of one rule chosen again, given all the rest."""
        (path, way), others = rules[place], rules[:place] + rules[place + 1 :]
        saved, deciding = _savings(self._choices, others)
        gains = saved[:, way] * (deciding >= place)
        for condition in path:
            path = self._best_condition(tuple(own for own in path if own != condition), gains)
        while len(path) < MOST_CONDITIONS and (longer := self._best_condition(path, gains)) != path:
            path = longer
        return min(rules, [*others[:place], Rule(path[:MOST_CONDITIONS], way), *others[place:]], key=self.error)

    def _with_one_more(self, rules: list[Rule]) -> list[Rule]:
        """The best of the trees' paths, at its best place. The same rules, if none is worth its words."""
        saved, deciding = _savings(self._sample, rules)
        reached = deciding[:, None] >= np.arange(len(rules) + 1)
        gains = self._fitting @ (reached[:, :, None] * saved[:, None].astype(np.float32)).reshape(len(saved), -1)
        path, place, way = map(int, np.unravel_index(gains.argmax(), (len(gains), len(rules) + 1, saved.shape[1])))
        return min(
            rules, self._tuned([*rules[:place], Rule(self._paths[path], way), *rules[place:]], place), key=self.error
        )

    def improved(self, rules: list[Rule], most: int) -> list[Rule]:
        """Rules are added while there is room. Then each in turn is tuned, or gives way to a better one."""
        for _ in range(PASSES):
            before = rules
            while len(rules) < most and (longer := self._with_one_more(rules)) is not rules:
                rules = longer
            for rule in [rule for rule in rules if rule.conditions]:
                others = [other for other in rules if other is not rule]
                rules = min(self._tuned(rules, rules.index(rule)), self._with_one_more(others), key=self.error)
            if rules == before:
                break
        followed = set(self._choices.deciding(rules).tolist())
        return [rule for number, rule in enumerate(rules) if number in followed] or rules


def _savings(choices: Choices, rules: list[Rule]) -> tuple[Doubles, Longs]:
    """The regret that each way would save, [rows, ways], and the rule that is followed now."""
    deciding = choices.deciding(rules)
    return (choices.regret(rules, deciding)[:, None] - choices.regrets[:, :-1]) * choices.is_open, deciding


def fit_rules(kind: Kind, choices: Choices, most: int, seed: int, start: Sequence[Rule] = ()) -> list[Rule]:
    """At most so many rules, of which the last says what to do otherwise. Earlier ones may be a further `start`."""
    fitting = _Fitting(kind, choices, seed)
    starts = [list(start)] * bool(start) + [[last] for last in fitting.lasts[:2]]
    return min((fitting.improved(rules, most) for rules in starts), key=fitting.error)
