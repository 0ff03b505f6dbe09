"""`pubzoo.make_batch`, which stands above `envs` because it may seat agents."""

from collections.abc import Sequence
from typing import Any

from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.drivers.batch import Batch, table_generators
from pubzoo.envs.registry import GameName
from pubzoo.envs.variants import Variants, find_variant


def make_batch(
    name: GameName,
    tables: int | None = None,
    seed: int | None = None,
    seeds: Sequence[int] | None = None,
    threads: int = 1,
    *,
    auto_reset: bool = True,
    agents: Sequence[Any] | None = None,
    variants: Variants | None = None,
    **options: Any,
) -> Batch:
    """Many tables of one game: 1,024 unless `tables` or `seeds` says otherwise. `options` are the game's.

    `seed` gives unrelated tables. With `seeds`, table i plays as `env.reset(seed=seeds[i])` does.
    A finished table is dealt again at once or, without `auto_reset`, waits with -1 in `seats`.
    `agents` has an agent for each seat, or None for the caller's seats. Those agents move inside `step`.
    `variants` is a list of options, which take the tables in turn. Zeros pad the arrays of a narrower or smaller one.
    """
    if agents is not None:
        if not isinstance(agents, list | tuple) or all(agent is not None for agent in agents):
            raise BadInput(f"agents must list an agent for each seat, with None for yours, not {agents!r:.80}")
        options = {"players": len(agents)} | options
    generators = table_generators(tables, seed, seeds)
    variant = find_variant(name, options, variants, seed or 0)
    if len(variant.members) > len(generators):
        raise BadInput(f"{len(variant.members):,} variants need as many tables, not {len(generators):,}")
    for players in {member.players for member in variant.members} - {len(agents)} if agents else ():
        raise BadInput(f"agents must have one entry for each of {players} seats, not {len(agents or ())}")
    if agents is None or all(agent is None for agent in agents):
        return Batch(variant, generators, threads, auto_reset)
    from pubzoo.arena.batch_agents import BatchWithAgents  # importing pubzoo loads no agent

    return BatchWithAgents(variant, generators, threads, auto_reset, agents)
