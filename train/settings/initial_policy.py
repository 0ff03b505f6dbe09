"""A policy that a run starts from, in place of new weights."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np

from pubzoo.agents.networks.fitting import Span, fitted
from pubzoo.agents.networks.mlp import Network
from pubzoo.agents.networks.policy_file import MLP, Header, check_layout, header_of, read_policy
from pubzoo.agents.networks.shipped import files_at_table
from pubzoo.agents.networks.trained import parse
from pubzoo.envs.core.errors import BadInput, unknown
from pubzoo.envs.core.options import Options
from pubzoo.envs.variant import Variant


@dataclass(frozen=True)
class InitialPolicy:
    arrays: dict[str, np.ndarray]
    settings: dict[str, Any]  # those that describe its network
    met: list[str] | None


def find_initial_policy(init: Any, variant: Variant) -> InitialPolicy:
    """`init` is a stored policy's name or path, or a network's policy. Its options may differ, if its layout fits."""
    name = init if isinstance(init, str | os.PathLike) else "init"
    if isinstance(init, str | os.PathLike):
        shipped = files_at_table(variant)
        if not (request := parse(os.fspath(init), shipped)):
            raise unknown("policy to start from", os.fspath(init), [*shipped, "a run folder", "a policy's file"])
        stored = map(read_policy, shipped.get(request.stored, [request.stored]))
        header, arrays = max(stored, key=lambda one: _alike(one[0], variant))
        check_layout(header, variant, name)
        span = Span.stored(header, variant)
    else:
        policy = init.as_policy() if hasattr(init, "as_policy") else init
        if not isinstance(arrays := getattr(policy, "arrays", {}), dict) or not arrays:
            raise BadInput(f"init must be a trained policy or its name, not {init!r:.80}")
        if not (found := header_of(policy)):
            if not isinstance(policy, Network):
                return InitialPolicy(arrays, {}, None)
            return InitialPolicy(_fitted(arrays, getattr(policy, "span", None), variant, name), _mlp(arrays), None)
        header, span = found, getattr(policy, "span", None)
        check_layout(header, variant, name)
    if header.network == MLP:
        return InitialPolicy(_fitted(arrays, span, variant, name), _mlp(arrays), header.met)
    return InitialPolicy(arrays, {"network": header.network, "hidden": header.hidden}, header.met)


def _fitted(arrays: dict[str, np.ndarray], span: Span | None, variant: Variant, name: object) -> dict[str, np.ndarray]:
    if not isinstance(network := fitted(Network(arrays), variant, span), Network):
        raise BadInput(f"{name} reads a list in order, so to train on from it, put each variant's list in that order")
    return network.arrays


def _alike(header: Header, variant: Variant) -> int:
    """The options with which it can play as it was trained, apart from those that every game has."""
    options = variant.option_values()
    same = [name for name, value in header.options.items() if name not in variant.varied and options.get(name) == value]
    return len({*same, *header.varied} - Options.model_fields.keys())


def _mlp(arrays: dict[str, np.ndarray]) -> dict[str, Any]:
    return {"network": MLP, "hidden": Network(arrays).hidden}
