"""Whom a policy met in training. A network is known by its weights, whatever its file is called."""

import hashlib
from collections.abc import Iterable, Mapping

import numpy as np

from pubzoo.agents.baselines.reader import Reader
from pubzoo.agents.loader import Player, agent_names, find_player
from pubzoo.agents.networks.policy_file import read_policy
from pubzoo.agents.networks.shipped import PRETRAINED, shipped_files
from pubzoo.agents.panel import rosters
from pubzoo.agents.policy import CompiledPolicy
from pubzoo.envs.variant import Variant

WEIGHTS = " with weights "


def digest(arrays: Mapping[str, np.ndarray]) -> str:
    return hashlib.sha256(b"".join(arrays[name].tobytes() for name in sorted(arrays))).hexdigest()[:16]


def _is_ours(source: object) -> bool:
    return type(source).__module__.startswith("pubzoo.")


def lasting_name(player: Player, variant: Variant) -> str:
    """A name that says who this is wherever it is read. A search stands for its guide."""
    source = player.source
    while _is_ours(source) and (inner := getattr(source, "policy", None)):
        source = inner
    if isinstance(source, CompiledPolicy | Reader):
        return source.name
    if not (_is_ours(source) and (arrays := getattr(source, "arrays", None))):
        return player.name
    return next(iter(_shipped_as(arrays, variant)), f"{player.name}{WEIGHTS}{digest(arrays)}")


def _shipped_as(arrays: Mapping[str, np.ndarray], variant: Variant) -> list[str]:
    """The names that these weights ship under, with the one that lasts first."""
    own, shipped = digest(arrays), shipped_files(variant.game)
    names = [name for name in shipped if any(digest(read_policy(file)[1]) == own for file in shipped[name])]
    return sorted(names, key=lambda name: name == PRETRAINED)


def tested_against(arrays: Mapping[str, np.ndarray], variant: Variant) -> list[str]:
    """A run that starts from a panel's network has as good as met it."""
    seated = {name for roster in rosters(variant.game) for name in roster.networks}
    return [name for name in _shipped_as(arrays, variant) if name in seated]


def members_met(player: Player, members: Iterable[str], variant: Variant) -> list[str] | None:
    """Those of `members` that a policy met. None if its file does not say, or if it met code that may hide one."""
    if player.met is None:
        return None
    met = {name.rpartition(WEIGHTS)[2] for name in player.met}
    ours = {*agent_names(variant.game), *shipped_files(variant.game)}
    if any(WEIGHTS not in name and name not in ours for name in player.met):
        return None
    return [name for name in members if lasting_name(find_player(name, variant), variant).rpartition(WEIGHTS)[2] in met]
