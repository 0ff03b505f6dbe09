"""A card's rules in words."""

import math
from collections.abc import Sequence

import numpy as np

from pubzoo.agents.cards.rules import ROUNDING, Rule, is_whole
from pubzoo.agents.cards.words import Fact, Kind
from pubzoo.envs.core.records import Doubles


def _phrase(words: str, fact: Fact, limit: str, number: float) -> str:
    return words.format(limit + fact.unit.format(f"{number:zg}"), s="" if number == 1 else "s")


def _from(fact: Fact, low: float, whole: bool) -> str:
    if fact.some and (low == 0 if fact.below else whole and low == 1):
        return fact.some
    if fact.below and low < 0:
        return _phrase(fact.below, fact, "at most ", -low)
    return _phrase(fact.words, fact, "at least ", low)


def _under(fact: Fact, high: float, whole: bool) -> str:
    if fact.below and high <= 0:
        return _phrase(fact.below, fact, "at least " if whole else "over ", whole - high)
    return _phrase(fact.words, fact, "at most " if whole else "under ", high - whole)


def _phrases(fact: Fact, low: float, high: float, values: Doubles) -> list[str]:
    """`values` are those that occur, so that "at most 0" can read as "no"."""
    whole = fact.step in (1, None) and is_whole(values)
    if whole and high == 1 and not fact.below and max(low, values.min() - ROUNDING / 2) >= 0:
        return [fact.none or _phrase(fact.words, fact, "", 0)]
    if (fact.below and low <= 0) or math.isinf(low) or math.isinf(high):
        ends = ((_from, low), (_under, high))
        return [phrase(fact, limit, whole) for phrase, limit in ends if np.isfinite(limit)]
    first = "" if whole and low == high - 1 else fact.unit.format(f"{low:zg}") + (" to " if whole else " to under ")
    return [_phrase(fact.words, fact, first, high - whole)]


def in_words(kind: Kind, rules: Sequence[Rule], facts: Doubles) -> list[str]:
    """`facts` is [facts, rows], from the positions that the rules were fitted to."""
    sentences: list[str] = []
    for number, (conditions, way) in enumerate(rules, 1):
        command = kind.ways[way].words
        parts = [part for fact, low, high in conditions for part in _phrases(kind.facts[fact], low, high, facts[fact])]
        if parts := parts or ["you can"] * (number < len(rules)):
            listed = ", ".join(parts[:-1]) + "," * (len(parts) > 2) + " and " * (len(parts) > 1) + parts[-1]
            sentences.append(f"{command[0].upper()}{command[1:]} if {listed}.")
        else:
            sentences.append(f"{'Otherwise' if sentences else 'Always'} {command}.")
    return sentences


def footnotes(kind: Kind, rules: Sequence[Rule]) -> list[str]:
    asked = (kind.facts[condition.fact] for rule in rules for condition in rule.conditions)
    return list(dict.fromkeys(sentence for fact in asked for sentence in fact.meaning))
