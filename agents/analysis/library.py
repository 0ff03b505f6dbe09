"""Where an agent's networks come from: they are shipped, or learned on first use and kept in the cache."""

import contextlib
import hashlib
import os
import sys
from collections.abc import Callable, Iterator
from functools import cached_property
from pathlib import Path

import numpy as np
from filelock import FileLock

from pubzoo.agents.analysis.hooks import Secrets
from pubzoo.agents.analysis.networks import NETWORKS_FORMAT, Networks, Recipe, read_networks, save_networks
from pubzoo.agents.checked import CheckedPolicy
from pubzoo.agents.policy import Policy
from pubzoo.agents.trained import find_trained
from pubzoo.envs.batch import Batch
from pubzoo.envs.core.cache import cache_folder
from pubzoo.envs.core.errors import BadInput, plain
from pubzoo.envs.core.fingerprint import fingerprint
from pubzoo.envs.core.records import Doubles, Floats, Mask
from pubzoo.envs.core.rng import many_seeded
from pubzoo.envs.variant import Variant
from pubzoo.terminal import progress_bar

SHIPPED = Path(__file__).with_name("learned")
ROUNDS = "PUBZOO_ANALYSIS_ROUNDS"
PROBE_TABLES, PROBE_STEPS = 16, 128

Progress = Callable[[float], None]


def shipped_networks(variant: Variant) -> Iterator[tuple[str, Networks]]:
    """Those for this game and these options, each with the name of the policy that they were learned from."""
    for path in sorted(SHIPPED.glob(f"{variant.game.id}.*safetensors")):
        header, networks = read_networks(path)
        if header.layout == variant.layout and Variant(header.game, header.options).options == variant.options:
            yield header.agent, networks


@contextlib.contextmanager
def _showing(agent: CheckedPolicy) -> Iterator[Progress]:
    notice = f"learning to analyse {agent.name} at {agent.variant.game.name} with these options"
    print(f"pubzoo: {plain(notice)}; it takes about a minute, once", file=sys.stderr, flush=True)
    with progress_bar() as bar:
        task = bar.add_task("learning values and beliefs", total=1)
        yield lambda done: bar.update(task, completed=done)


class Library:
    """An agent is known by how it plays, so a run that has trained on is learned again, and a copy of one is not."""

    def __init__(self, agent: CheckedPolicy, secrets: Secrets | None) -> None:
        self._agent, self._variant, self._secrets = agent, agent.variant, secrets
        self._recipe = Recipe.check({"rounds": os.environ[ROUNDS]} if os.environ.get(ROUNDS) else {}, ROUNDS)

    @cached_property
    def _probes(self) -> tuple[Floats, Mask]:
        tables, seen = Batch(self._variant, many_seeded(0, PROBE_TABLES)), []
        for _ in range(PROBE_STEPS):
            seen.append((tables.observations.copy(), tables.masks.copy()))
            tables.step(tables.random_actions())
        observations, masks = map(np.concatenate, zip(*seen, strict=True))
        return observations, masks

    @cached_property
    def _play(self) -> Doubles:
        return self._agent.probabilities(*self._probes)

    def _path(self) -> Path:
        game, secrets = self._variant.game, self._secrets
        kernels = [game.rules.step, game.rules.resample, game.standing, secrets and secrets.tell]
        made_of = NETWORKS_FORMAT, self._recipe, self._variant.option_values(), [fingerprint(k) for k in kernels if k]
        digest = hashlib.sha256(repr(made_of).encode() + self._probes[0].tobytes() + self._play.round(4).tobytes())
        return cache_folder() / "analysis" / f"{game.id}.{digest.hexdigest()[:32]}.safetensors"

    def find(self) -> Networks | None:
        for name, networks in shipped_networks(self._variant):
            policy = find_trained(name, self._variant)
            if policy and np.allclose(policy.probabilities(*self._probes), self._play):
                return networks
        with contextlib.suppress(BadInput):  # it is not there, or is damaged and will be learned again
            return read_networks(self._path())[1]
        return None

    def _learn(self, stranger: Policy, progress: Progress | None) -> Networks:
        from pubzoo.agents.analysis.learning import learn

        with contextlib.nullcontext(progress) if progress else _showing(self._agent) as shown:
            return learn(self._agent, stranger, self._secrets, self._recipe, shown)

    def find_or_learn(self, stranger: Policy, progress: Progress | None = None) -> Networks:
        """Of several processes that need the same networks, one learns and the others wait."""
        if networks := self.find():
            return networks
        path = self._path()
        with contextlib.suppress(OSError), FileLock(path.with_suffix(".lock")):
            if not self.find():
                networks = self._learn(stranger, progress)
                save_networks(path, networks, self._variant, self._agent.name, self._recipe)
        # The file's are rounded, and the first answer should be as later ones. With no file, every start learns.
        return self.find() or networks or self._learn(stranger, progress)
