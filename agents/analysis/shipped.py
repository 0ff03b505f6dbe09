"""The networks that come with pubzoo. They know `pretrained` at every table size, and at any of a game's levels.

A game has two files. One learned from `pretrained` and the crowd alone, so that the search, and whatever that
teaches, meets no member of a panel. The other went on from it, against every agent of ours that can be rolled out.
"""

import contextlib
import functools
import hashlib
import json
from collections.abc import Iterator, Sequence
from pathlib import Path

from pubzoo.agents.analysis.identity import digest, network_digest, network_of
from pubzoo.agents.analysis.networks import Networks, read_networks
from pubzoo.agents.checked import CheckedPolicy
from pubzoo.agents.networks.mlp import Network
from pubzoo.agents.networks.shipped import PRETRAINED, shipped_files
from pubzoo.agents.networks.trained import find_trained
from pubzoo.agents.policy import CompiledPolicy
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.game import Game
from pubzoo.envs.core.rng import many_seeded
from pubzoo.envs.drivers.batch import Batch
from pubzoo.envs.variant import Variant
from pubzoo.envs.variants import random_variants

SHIPPED = Path(__file__).with_name("learned")
FILES = ("self-play", "all-agents")
SAMPLE_TABLES, SAMPLE_STEPS, OBSERVED_EVERY = 128, 2048, 16


def shipped_paths(game: Game) -> list[Path]:
    return [SHIPPED / f"{game.id}.{name}.safetensors" for name in FILES]


def _stored_digest(name: str, variant: Variant) -> str | None:
    with contextlib.suppress(BadInput):  # it does not fit these options
        if type(policy := find_trained(name, variant)) is Network:
            return network_digest(policy)
    return None


@functools.cache
def _mark(game: Game, options: str) -> str:
    """Of how the game plays. Unlike a digest of its code, it is the same for every Python and after any tidying."""
    variant, seen = Variant(game.id, json.loads(options)), hashlib.sha256()
    tables = Batch(variant, many_seeded(0, SAMPLE_TABLES))
    for step in range(SAMPLE_STEPS):
        if step % OBSERVED_EVERY == 0:
            seen.update(tables.observations.tobytes())
        seen.update(tables.masks.tobytes() + tables.step(tables.random_actions())[0].tobytes())
    return digest(seen.hexdigest(), _stored_digest(PRETRAINED, variant))[:8]


def mark_of(variant: Variant) -> str | None:
    """It changes with an edit to the game or to `pretrained`. One drawn level stands for them all.

    None for options that nothing is shipped for.
    """
    game, options = variant.game, variant.option_values()
    usual = Variant(game.id, {"players": variant.players}).option_values()
    level = random_variants(game.id, 1)[0] if game.levels and options != usual else {}
    return _mark(game, json.dumps(usual | level)) if options | level == usual | level else None


def shipped_networks(variant: Variant) -> Iterator[Networks]:
    """Those for this game and these options, the smallest cast first."""
    for path in filter(Path.exists, shipped_paths(variant.game)):
        header, networks = read_networks(path)
        if mark_of(variant) in header.marks:
            yield networks


def shipped_names_of(policies: Sequence[CheckedPolicy]) -> list[str]:
    """The name that each has in a shipped cast, whatever it was called; or "" for one that is not ours."""
    variant = policies[0].variant
    stored = functools.cache(lambda name: _stored_digest(name, variant))

    def name_of(checked: CheckedPolicy) -> str:
        if isinstance(rule := checked.policy, CompiledPolicy):
            return rule.name * rule.rule.__module__.startswith("pubzoo.agents.")
        own = network_digest(network) if (network := network_of(checked)) else None
        return next((name for name in (PRETRAINED, *shipped_files(variant.game)) if own and stored(name) == own), "")

    names = {policy: name_of(policy) for policy in set(policies)}
    return [names[policy] for policy in policies]
