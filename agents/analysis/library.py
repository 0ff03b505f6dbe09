"""Where an agent's networks come from: they are shipped, or learned on first use and kept in the cache."""

import contextlib
import functools
import hashlib
import itertools
import json
import os
import sys
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, cast

import numpy as np
from filelock import FileLock

from pubzoo.agents.analysis.hooks import Secrets
from pubzoo.agents.analysis.identity import digest, identity, network_digest
from pubzoo.agents.analysis.networks import NETWORKS_FORMAT, Networks, Recipe, read_networks, save_networks
from pubzoo.agents.checked import CheckedPolicy
from pubzoo.agents.mlp import Network
from pubzoo.agents.policy import Policy
from pubzoo.agents.trained import find_trained
from pubzoo.envs.batch import Batch
from pubzoo.envs.core.cache import cache_folder
from pubzoo.envs.core.errors import BadInput, plain
from pubzoo.envs.core.fingerprint import kernel_digest
from pubzoo.envs.core.game import Game
from pubzoo.envs.core.records import Floats, Mask
from pubzoo.envs.core.rng import many_seeded
from pubzoo.envs.variant import Variant
from pubzoo.outputs import try_writing
from pubzoo.terminal import progress_bar

SHIPPED = Path(__file__).with_name("learned")
ROUNDS = "PUBZOO_ANALYSIS_ROUNDS"
PROBE_TABLES, PROBE_STEPS = 8, 1024  # long enough for whole games
FRESH_STEPS = 64
SAMPLE_TABLES, SAMPLE_STEPS, OBSERVED_EVERY = 128, 2048, 16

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


@functools.cache
def _sample_digest(game: Game, options: str) -> str:
    """Of how the game plays. Unlike a digest of its code, it is the same for every Python and after any tidying."""
    tables, seen = Batch(Variant(game.id, json.loads(options)), many_seeded(0, SAMPLE_TABLES)), hashlib.sha256()
    for step in range(SAMPLE_STEPS):
        if step % OBSERVED_EVERY == 0:
            seen.update(tables.observations.tobytes())
        seen.update(np.packbits(tables.masks).tobytes() + tables.step(tables.random_actions())[0].tobytes())
    return seen.hexdigest()


def shipped_path(variant: Variant, name: str, policy: Network) -> Path:
    """Its name ends in a mark of the game and the weights, so that after an edit to either it is not found."""
    mark = digest(_sample_digest(variant.game, json.dumps(variant.option_values())), network_digest(policy))[:8]
    return SHIPPED / f"{variant.game.id}.{name.replace(':', '-')}.{variant.players}-players.{mark}.safetensors"


def shipped_networks(variant: Variant, learned_from: Network | None = None) -> Iterator[tuple[str, Networks]]:
    """Those for this game and these options, each with the name of the policy that they were learned from."""
    for path in sorted(SHIPPED.glob(f"{variant.game.id}.*safetensors")):
        header, networks = read_networks(path)
        if header.layout != variant.layout or Variant(header.game, header.options).options != variant.options:
            continue
        policy = cast(Network, find_trained(header.agent, variant))
        is_wanted = learned_from is None or network_digest(learned_from) == network_digest(policy)
        if is_wanted and path == shipped_path(variant, header.agent, policy):
            yield header.agent, networks


@contextlib.contextmanager
def _showing(agent: CheckedPolicy) -> Iterator[Progress]:
    notice = f"learning to analyse {agent.name} at {agent.variant.game.name} with these options"
    print(f"pubzoo: {plain(notice)}; it takes about a minute, once", file=sys.stderr, flush=True)
    with progress_bar() as bar:
        task = bar.add_task("learning values and beliefs", total=1)
        yield lambda done: bar.update(task, completed=done)


class Library:
    """An agent and a game are known by what they are made of, so any edit is learned again, and a copy is not."""

    def __init__(self, agent: CheckedPolicy, secrets: Secrets | None) -> None:
        self._agent, self._variant, self._secrets = agent, agent.variant, secrets
        self._recipe = Recipe.check({"rounds": os.environ[ROUNDS]} if os.environ.get(ROUNDS) else {}, ROUNDS)
        self._answering: Any = agent.policy.probabilities
        while isinstance(owner := getattr(self._answering, "__self__", None), CheckedPolicy):
            self._answering = owner.policy.probabilities
        self._network = owner if type(owner) is Network else None

    def _agent_digest(self) -> str:
        """Its answers stand for whatever cannot be looked into, and make it load whatever it puts off."""
        agent, variant = self._agent, self._variant
        if self._network:
            return network_digest(self._network)
        answers = agent.probabilities(*_probes(variant, PROBE_STEPS, 0)).round(4).tobytes()
        unseen = _probes(variant, FRESH_STEPS, next(_fresh_seeds))
        return digest(hashlib.sha256(answers).digest(), identity(self._answering, lambda: agent.probabilities(*unseen)))

    def _game_digest(self) -> str:
        variant, game, rules = self._variant, self._variant.game, self._variant.game.rules
        kernels = [rules.reset, rules.legal, rules.step, rules.resample, game.observe, game.standing]
        code = [kernel_digest(k) for k in (*kernels, self._secrets and self._secrets.tell) if k]
        configured = variant.undealt.tobytes()
        return digest(code, game.state.dtype, configured, variant.layout, variant.option_values())

    @functools.cached_property
    def _path(self) -> Path:
        key = digest(NETWORKS_FORMAT, self._recipe, self._game_digest(), self._agent_digest())
        return cache_folder() / "analysis" / f"{self._variant.game.id}.{key[:32]}.safetensors"

    def find(self) -> Networks | None:
        for _, networks in shipped_networks(self._variant, self._network) if self._network else ():
            return networks
        path = self._path
        with contextlib.suppress(BadInput):  # it is not there, or is damaged and will be learned again
            return read_networks(path)[1]
        return None

    def _learn(self, stranger: Policy, progress: Progress | None) -> Networks:
        from pubzoo.agents.analysis.learning import learn

        with contextlib.nullcontext(progress) if progress else _showing(self._agent) as shown:
            return learn(self._agent, stranger, self._secrets, self._recipe, shown)

    def find_or_learn(self, stranger: Policy, progress: Progress | None = None) -> Networks:
        """Of several processes that need the same networks, one learns and the others wait."""
        if networks := self.find():
            return networks
        path = self._path
        with contextlib.suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            try_writing(path.parent)  # on Windows, an older filelock waits for ever where it may not write
            with FileLock(path.with_suffix(".lock")):
                if not self.find():
                    networks = self._learn(stranger, progress)
                    save_networks(path, networks, self._variant, self._agent.name, self._recipe)
        # The file's are rounded, and the first answer should be as later ones. With no file, every start learns.
        return self.find() or networks or self._learn(stranger, progress)
