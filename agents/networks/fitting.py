"""A policy that learned on several variants, as it plays at one: padded to its own width, and read in its own order."""

import copy
from typing import Any, NamedTuple, Self

import numpy as np

from pubzoo.agents.networks.mlp import Network
from pubzoo.agents.networks.policy_file import Header, widest_of
from pubzoo.agents.policy import MemoryPolicy, Policy, Turns
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.records import Doubles, Floats, Longs, Mask
from pubzoo.envs.variant import Variant

UNKNOWN_LOGIT = -30  # for an action that a network has no output for


class Span(NamedTuple):
    """What a policy takes. One that has a `span` plays any variant. Of a wider one, it never sees the last features,
    and plays the last actions only where it has no other.
    """

    features: int
    actions: int
    in_order: bool  # it has only seen options that are in order

    @classmethod
    def of(cls, variant: Variant) -> Self:
        return cls(variant.features, variant.actions, variant.in_order)

    @classmethod
    def stored(cls, header: Header, variant: Variant) -> Self | None:
        """That of a policy's file, if it learned on several levels of this variant's game."""
        widest = widest_of(header, variant)
        return cls(widest.features, widest.actions, header.in_order) if widest else None


def _orders(span: Span, variant: Variant) -> tuple[Longs, Longs]:
    """[members, features] and [members, actions]: the variant's number for each of the policy's first ones."""
    reordered = variant.members if span.in_order and not variant.in_order else []
    orders = [np.tile(np.arange(size), (len(reordered) or 1, 1)) for size in (variant.features, variant.actions)]
    for number, member in enumerate(reordered):
        orders[0][number, : member.features], orders[1][number, : member.actions] = member.order
    return orders[0], orders[1]


def _cut(network: Network, features: Longs, actions: Longs) -> Network:
    """The default network stays one, so it is as fast, and can be exported or trained on."""
    arrays, last = dict(network.arrays), len(network.arrays) // 2 - 1
    first = np.pad(arrays["weight0"], ((0, 0), (0, max(len(features) - arrays["weight0"].shape[1], 0))))
    arrays["weight0"] = np.ascontiguousarray(first[:, features.argsort()])
    for name, unknown in ((f"weight{last}", 0), (f"bias{last}", UNKNOWN_LOGIT)):
        known = len(arrays[name]) - 1  # the value comes last
        rows = np.insert(arrays[name], [known] * max(len(actions) - known, 0), unknown, axis=0)
        arrays[name] = rows[[*actions.argsort(), -1]]
    return Network(arrays, network.temperature)


class Padded(Policy):
    def __init__(self, policy: Any, span: Span, features: Longs, actions: Longs) -> None:
        self.policy, self._span = policy, span
        self._features, self._actions = features[:, : span.features], actions[:, : span.actions]

    def probabilities(self, observations: Floats, masks: Mask) -> Doubles:
        return self._ask(self.policy.probabilities, observations, masks, np.zeros(len(masks), int))

    def _ask(self, method: Any, observations: Floats, masks: Mask, members: Longs, *turns: Turns) -> Doubles:
        rows, features, actions = np.arange(len(masks))[:, None], self._features[members], self._actions[members]
        shown = np.pad(observations[rows, features], ((0, 0), (0, self._span.features - features.shape[1])))
        legal = np.pad(masks[rows, actions], ((0, 0), (0, self._span.actions - actions.shape[1])))
        legal[stuck := ~legal.any(1), 0] = 1
        answer, probs = np.asarray(method(shown, legal, *turns)), np.zeros(masks.shape)
        if answer.shape != legal.shape:
            raise BadInput(f"its probabilities must have the masks' shape {legal.shape}, not {answer.shape}")
        probs[rows, actions] = answer[:, : actions.shape[1]]
        probs[stuck] = masks[stuck]
        return probs


class PaddedAtTables(MemoryPolicy, Padded):
    """For a policy with memory, or for tables whose variants are in different orders."""

    def allocate(self, tables: int, players: int, rng: np.random.Generator) -> None:
        if isinstance(self.policy, MemoryPolicy):
            self.policy = copy.copy(self.policy)
            self.policy.allocate(tables, players, rng)

    def probabilities_at(self, observations: Floats, masks: Mask, turns: Turns) -> Doubles:
        members = np.zeros(len(masks), int) if turns.variants is None else turns.variants % len(self._features)
        if isinstance(self.policy, MemoryPolicy):
            return self._ask(self.policy.probabilities_at, observations, masks, members, turns)
        return self._ask(self.policy.probabilities, observations, masks, members)


def fitted(policy: Any, variant: Variant, span: Span | None = None) -> Any:
    """`span` stands in for a policy that has none. Without either, the policy is returned as it is."""
    if not (span := getattr(policy, "span", span)):
        return policy
    if span[:2] == (variant.features, variant.actions) and (variant.in_order or not span.in_order):
        return policy
    features, actions = _orders(span, variant)
    if isinstance(policy, Network) and len(features) == 1:
        result: Any = _cut(policy, features[0], actions[0])
    else:
        kind = PaddedAtTables if isinstance(policy, MemoryPolicy) or len(features) > 1 else Padded
        result = kind(policy, span, features, actions)
    if header := getattr(policy, "header", None):
        own = {"options": variant.option_values(), "layout": variant.layout, "varied": [], "in_order": False}
        result.header = header.model_copy(update=own)
    return result
