"""Where a lineup's networks come from: they are shipped, or learned on first use and kept in the cache."""

import contextlib
import functools
import hashlib
import itertools
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from filelock import FileLock

from pubzoo.agents.analysis.analyser import Analyser, Lineup
from pubzoo.agents.analysis.hooks import Hooks
from pubzoo.agents.analysis.identity import answering, digest, identity, network_digest, network_of
from pubzoo.agents.analysis.networks import (
    AGENT,
    CROWD,
    NETWORKS_FORMAT,
    Networks,
    Recipe,
    read_networks,
    save_networks,
)
from pubzoo.agents.analysis.shipped import shipped_names_of, shipped_networks
from pubzoo.agents.checked import CheckedPolicy
from pubzoo.agents.networks.shipped import PRETRAINED
from pubzoo.agents.policy import Crowd
from pubzoo.envs.core.cache import cache_folder
from pubzoo.envs.core.errors import BadInput, plain
from pubzoo.envs.core.fingerprint import kernel_digest
from pubzoo.envs.core.records import Floats, Mask
from pubzoo.envs.core.rng import many_seeded
from pubzoo.envs.drivers.batch import Batch
from pubzoo.envs.variant import Variant
from pubzoo.outputs import try_writing
from pubzoo.terminal import progress_bar

ROUNDS = "PUBZOO_ANALYSIS_ROUNDS"
PROBE_TABLES, PROBE_STEPS = 8, 1024  # long enough for whole games
FRESH_STEPS = 64

Progress = Callable[[float], None]
_fresh_seeds = itertools.count(1)


def _probes(variant: Variant, steps: int, seed: int) -> tuple[Floats, Mask]:
    """The choices of random play."""
    tables, seen = Batch(variant, many_seeded(seed, PROBE_TABLES)), []
    for _ in range(steps):
        seen.append((tables.observations.copy(), tables.masks.copy()))
        tables.step(tables.random_actions())
    observations, masks = map(np.concatenate, zip(*seen, strict=True))
    return observations[choices := masks.sum(1) > 1], masks[choices]


@contextlib.contextmanager
def _showing(names: list[str], variant: Variant) -> Iterator[Progress]:
    against = f" against {', '.join(names[CROWD + 1 :])}" * bool(names[CROWD + 1 :])
    notice = f"learning to analyse {names[AGENT]}{against} at {variant.game.name} with these options"
    print(f"pubzoo: {plain(notice)}; it takes about a minute, once", file=sys.stderr, flush=True)
    with progress_bar() as bar:
        task = bar.add_task("learning values and beliefs", total=1)
        yield lambda done: bar.update(task, completed=done)


def _digest_of(agent: CheckedPolicy) -> str:
    """Its answers stand for whatever cannot be looked into, and make it load whatever it puts off."""
    if isinstance(agent.policy, Crowd):
        return kernel_digest(agent.policy.rule)
    if network := network_of(agent):
        return network_digest(network)
    answers = agent.probabilities(*_probes(agent.variant, PROBE_STEPS, 0)).round(4).tobytes()
    unseen = _probes(agent.variant, FRESH_STEPS, next(_fresh_seeds))
    return digest(hashlib.sha256(answers).digest(), identity(answering(agent), lambda: agent.probabilities(*unseen)))


class Library:
    """Agents and a game are known by what they are made of, so any edit is learned again, and a copy is not."""

    def __init__(self, lineup: Lineup, crowd: CheckedPolicy, hooks: Hooks) -> None:
        self._lineup, self._crowd, self._hooks, self._variant = lineup, crowd, hooks, crowd.variant
        self._recipe = Recipe.check({"rounds": os.environ[ROUNDS]} if os.environ.get(ROUNDS) else {}, ROUNDS)

    @functools.cached_property
    def _digests(self) -> dict[CheckedPolicy, str]:
        return {policy: _digest_of(policy) for policy in dict.fromkeys([*self._lineup.policies, self._crowd])}

    @functools.cached_property
    def _cast(self) -> list[CheckedPolicy]:
        """The same networks serve every order of the same opponents."""
        first = [self._lineup.policies[0], self._crowd]
        others = {key: policy for policy, key in self._digests.items() if key not in map(self._digests.get, first)}
        return first + [others[key] for key in sorted(others)]

    def _game_digest(self) -> str:
        variant, game, rules, secrets = self._variant, self._variant.game, self._variant.game.rules, self._hooks.secrets
        kernels = [rules.reset, rules.legal, rules.step, rules.resample, game.observe, game.standing]
        code = [kernel_digest(k) for k in (*kernels, secrets and secrets.tell) if k]
        configured = variant.undealt.tobytes()
        return digest(code, game.state.dtype, configured, variant.layout, variant.option_values())

    @functools.cached_property
    def _path(self) -> Path:
        key = digest(NETWORKS_FORMAT, self._recipe, self._game_digest(), [self._digests[one] for one in self._cast])
        return cache_folder() / "analysis" / f"{self._variant.game.id}.{key[:32]}.safetensors"

    def _seated(self, networks: Networks) -> Analyser:
        cast = [self._digests[policy] for policy in self._cast]
        members = [cast.index(self._digests[policy]) for policy in self._lineup.policies]
        return Analyser(self._lineup, networks, self._hooks, members)

    def find(self) -> Analyser | None:
        names = shipped_names_of(self._lineup.policies)
        for networks in shipped_networks(self._variant) if names[0] == PRETRAINED else ():
            if set(names) <= set(cast := networks.scope.cast):
                return Analyser(self._lineup, networks, self._hooks, [cast.index(name) for name in names])
        path = self._path
        with contextlib.suppress(BadInput):  # it is not there, or is damaged and will be learned again
            return self._seated(read_networks(path)[1])
        return None

    def _learn(self, progress: Progress | None) -> Networks:
        from pubzoo.agents.analysis.learning import learn

        names = [policy.name for policy in self._cast]
        with contextlib.nullcontext(progress) if progress else _showing(names, self._variant) as shown:
            return learn([self._cast], names, self._hooks.secrets, self._recipe, shown)

    def find_or_learn(self, progress: Progress | None = None) -> Analyser:
        """Of several processes that need the same networks, one learns and the others wait."""
        if analyser := self.find():
            return analyser
        path, networks = self._path, None
        with contextlib.suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            try_writing(path.parent)  # on Windows, an older filelock waits for ever where it may not write
            with FileLock(path.with_suffix(".lock")):
                if not self.find():
                    networks = self._learn(progress)
                    save_networks(path, networks, self._variant, self._recipe)
        # The file's are rounded, and the first answer should be as later ones. With no file, every start learns.
        return self.find() or self._seated(networks or self._learn(progress))
