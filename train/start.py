"""A policy that a run starts from, in place of new weights."""

import os
from dataclasses import dataclass
from typing import Any

import numpy as np

from pubzoo.agents.mlp import Network
from pubzoo.agents.policy_file import MLP, check_layout, header_of, read_policy
from pubzoo.agents.shipped import shipped_files
from pubzoo.agents.trained import parse
from pubzoo.envs.core.errors import BadInput, unknown
from pubzoo.envs.variant import Variant


@dataclass(frozen=True)
class Start:
    arrays: dict[str, np.ndarray]
    settings: dict[str, Any]  # those that describe its network
    met: list[str] | None


def find_start(init: Any, variant: Variant) -> Start:
    """`init` is a stored policy's name or path, or a network's policy. Its options may differ, if its layout fits."""
    if isinstance(init, str | os.PathLike):
        shipped = shipped_files(variant.game)
        if not (request := parse(os.fspath(init), shipped)):
            raise unknown("policy to start from", os.fspath(init), [*shipped, "a run folder", "a policy's file"])
        stored = map(read_policy, shipped.get(request.stored, [request.stored]))
        header, arrays = max(stored, key=lambda one: _alike(one[0].options, variant.option_values()))
    else:
        policy = init.as_policy() if hasattr(init, "as_policy") else init
        if not isinstance(arrays := getattr(policy, "arrays", {}), dict) or not arrays:
            raise BadInput(f"init must be a trained policy or its name, not {init!r:.80}")
        if not (found := header_of(policy)):
            return Start(arrays, _mlp(arrays) if isinstance(policy, Network) else {}, None)
        header = found
    check_layout(header, variant, init if isinstance(init, str | os.PathLike) else "init")
    settings = _mlp(arrays) if header.network == MLP else {"network": header.network, "hidden": header.hidden}
    return Start(arrays, settings, header.met)


def _alike(options: dict[str, Any], others: dict[str, Any]) -> int:
    return sum(others.get(name) == value for name, value in options.items())


def _mlp(arrays: dict[str, np.ndarray]) -> dict[str, Any]:
    return {"network": MLP, "hidden": Network(arrays).hidden}
