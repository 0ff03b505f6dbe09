"""From whatever names an agent to the agent. Every call and command that takes one asks `find_player`."""

import contextlib
import importlib
import inspect
import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Protocol

import numpy as np

from pubzoo.agents.analysis.analyser import Analyser, Lineup
from pubzoo.agents.analysis.hooks import Hooks
from pubzoo.agents.analysis.identity import network_digest, network_of
from pubzoo.agents.analysis.library import Library, Progress
from pubzoo.agents.analysis.shipped import shipped_networks
from pubzoo.agents.baselines.reader import Reader
from pubzoo.agents.checked import CheckedPolicy, blame
from pubzoo.agents.house_rules import agents_module
from pubzoo.agents.networks.fitting import Span, fitted
from pubzoo.agents.networks.greedy import GREEDY, greedy
from pubzoo.agents.networks.policy_file import ANY_OPTIONS, check_fits, check_layout, header_of
from pubzoo.agents.networks.shipped import PRETRAINED, shipped_names
from pubzoo.agents.networks.trained import find_trained
from pubzoo.agents.policy import Baseline, CompiledPolicy, Crowd, MemoryPolicy, Policy, random
from pubzoo.agents.search.cfr import Solved
from pubzoo.agents.search.racing import Search
from pubzoo.agents.seat import Agent, AgentMaker, MemoryAgent, PolicyAgent, Seat
from pubzoo.agents.user_bot import find_class, is_bot_name
from pubzoo.envs.core.errors import BadInput, unknown
from pubzoo.envs.core.game import Game
from pubzoo.envs.core.rng import derive_seed
from pubzoo.envs.drivers.aec import TableEnv
from pubzoo.envs.variant import Variant


class Model(Protocol):
    """One that is in training."""

    def as_policy(self) -> Policy: ...


AgentSpec = str | os.PathLike[str] | Policy | AgentMaker | Model
SEARCH = "search"
WRAPPERS = (SEARCH, "llm")  # what follows these is theirs to read


def seat_rng(seed: int, seat_name: str) -> np.random.Generator:
    return np.random.default_rng(derive_seed(seed, "agent", seat_name))


@dataclass(frozen=True)
class Player:
    """A named agent, not yet seated. A Policy can run batched; anything else needs a Seat."""

    name: str
    source: Policy | AgentMaker
    spec: Any = field(default=None, compare=False, repr=False)  # what it was found by, if that suits it to its variant

    def at(self, member: Variant, mix: Variant) -> "Player":
        """As it plays one member of a Mix. A user's Policy gets the Mix's widths, as a batch of it would give."""
        if member is mix or not (self.spec or isinstance(self.source, Policy)):
            return self
        if self.spec:
            return replace(find_player(self.spec, member), name=self.name)
        return Player(self.name, fitted(self.source, member, Span(mix.features, mix.actions, False)))

    @property
    def met(self) -> list[str] | None:
        """The agents that it played against or imitated in training, or None where no file says."""
        header = header_of(self.source)
        return header.met if header else None

    def checked(self, variant: Variant, tables: int = 1, rng: np.random.Generator | None = None) -> CheckedPolicy:
        """The way to ask this policy for probabilities at so many tables."""
        if not isinstance(self.source, Policy):
            raise BadInput(f"{self.name} needs a seat of its own, and cannot answer for many tables at once")
        return CheckedPolicy(self.name, self.source, variant, tables, rng)

    def take_seat(self, env: TableEnv, seat_name: str, seed: int | np.random.Generator) -> Agent:
        seat = Seat(env, seat_name, seed if isinstance(seed, np.random.Generator) else seat_rng(seed, seat_name))
        if not isinstance(self.source, Policy):
            return self.source(seat)
        checked = self.checked(env.variant, rng=seat.rng)
        return MemoryAgent(checked, seat, env) if checked.remembers else PolicyAgent(checked, seat)


def baselines(game: Game) -> dict[str, Callable[..., None]]:
    return {rule.__name__: rule for rule in (random, *getattr(agents_module(game), "BASELINES", ()))}


def styles(game: Game) -> dict[str, Callable[..., None]]:
    """Rule-based bots beyond the baselines, which the closing table of a run leaves out."""
    return {rule.__name__: rule for rule in getattr(agents_module(game), "STYLES", ())}


def readers(game: Game) -> dict[str, Callable[..., None]]:
    """Rule-based bots that take notes on the other seats."""
    return {rule.__name__: rule for rule in getattr(agents_module(game), "READERS", ())}


def baseline(name: str, variant: Variant) -> Baseline:
    rules = baselines(variant.game) | styles(variant.game)
    if name not in rules:
        raise unknown("baseline", name, rules)
    return Baseline(rules[name], variant)


def agent_names(game: Game) -> list[str]:
    extra = {"crowd": hasattr(agents_module(game), "crowd"), "cfr": game.deals is not None}
    return [*baselines(game), *styles(game), *readers(game), SEARCH, *filter(extra.get, extra), *shipped_names(game)]


def _users_class(name: str) -> Policy | AgentMaker:
    def fits(kind: type) -> bool:
        return hasattr(kind, "act") or (issubclass(kind, Policy) and not inspect.isabstract(kind))

    found = find_class(name, "bot", fits, "with an act method, nor such a Policy")
    return found if hasattr(found.load(), "act") else _new_policy(name, found)


def _new_policy(name: str, make: Callable[[], Policy]) -> Policy:
    try:
        return make()
    except (Exception, SystemExit) as error:
        raise blame(name, error) from error


def strongest_policy(variant: Variant) -> Player:
    """The shipped policy where it can play, and otherwise the best baseline."""
    for name in (PRETRAINED, f"{PRETRAINED}@{ANY_OPTIONS}", "expert"):
        with contextlib.suppress(BadInput):
            return find_player(name, variant)
    return find_player("random", variant)


def _guide(agent: AgentSpec | Player | None, variant: Variant) -> CheckedPolicy:
    """An agent that can play on in any seat of any deal."""
    refusal = "must be a baseline or a policy, to play on in other deals"
    if isinstance(agent, str) and agent.partition(":")[0] in WRAPPERS:
        raise BadInput(f"{agent:.80} cannot guide a search or an analysis: that {refusal}")
    player = strongest_policy(variant) if agent is None else find_player(agent, variant)
    if not isinstance(player.source, Policy):
        raise BadInput(f"{player.name:.80} cannot guide a search or an analysis: that {refusal}")
    if isinstance(player.source, MemoryPolicy):
        raise BadInput(f"{player.name} remembers its game, and so cannot guide a search or an analysis of other deals")
    return player.checked(variant)


def hooks_of(game: Game) -> Hooks:
    return getattr(agents_module(game), "ANALYSIS", Hooks())


Against = Sequence[AgentSpec | Player | None]  # the other seats, clockwise; None is a person


def _rolled_out(opponent: AgentSpec | Player | None, variant: Variant) -> CheckedPolicy | None:
    """None for a person, and for a bot that needs its seat or its memory of this game."""
    if opponent is None or (isinstance(opponent, str) and opponent.partition(":")[0] in WRAPPERS):
        return None
    player = find_player(opponent, variant)
    forgets = isinstance(player.source, Policy) and not isinstance(player.source, MemoryPolicy)
    return player.checked(variant) if forgets or isinstance(player.source, Crowd) else None


def _library(variant: Variant, agent: AgentSpec | Player | None, against: Against | None) -> Library:
    guide = _guide(agent, variant)
    crowd = find_player("crowd" if "crowd" in agent_names(variant.game) else "random", variant).checked(variant)
    others = [guide] * (variant.players - 1) if against is None else [_rolled_out(one, variant) for one in against]
    shared: dict[object, CheckedPolicy] = {}  # so that one policy answers once for all its seats

    def once(checked: CheckedPolicy) -> CheckedPolicy:
        network, policy = network_of(checked), checked.policy
        key = network_digest(network) if network else policy.rule if isinstance(policy, CompiledPolicy) else id(policy)
        return shared.setdefault(key, checked)

    policies = [once(policy or crowd) for policy in (guide, *others)]
    lineup = Lineup(policies, [place for place, policy in enumerate(others, 1) if not policy])
    return Library(lineup, once(crowd), hooks_of(variant.game))


def is_ready(variant: Variant, agent: AgentSpec | Player | None = None, against: Against | None = None) -> bool:
    """Whether `find_analyser` has nothing to learn."""
    return _library(variant, agent, against).find() is not None


def find_analyser(
    variant: Variant,
    agent: AgentSpec | Player | None = None,
    progress: Progress | None = None,
    against: Against | None = None,
) -> Analyser:
    """`agent` plays on in the seat that is judged, and by default in the others too.

    If it must learn first, `progress` is called with the share that is done; by default a bar is shown.
    """
    return _library(variant, agent, against).find_or_learn(progress)


def find_search(guide: AgentSpec | Player | None, variant: Variant) -> Search:
    """A search only ranks moves, so with a baseline as its guide it can borrow the shipped policy's networks."""
    checked, hooks = _guide(guide, variant), hooks_of(variant.game)
    for networks in shipped_networks(variant) if isinstance(checked.policy, Baseline) else ():
        return Search(Analyser(Lineup.alone(checked), networks, hooks), hooks.racing)
    return Search(find_analyser(variant, Player(checked.name, checked.policy)), hooks.racing)


def _greedy(name: str, variant: Variant) -> Policy:
    if not isinstance(policy := _named(name, variant), Policy):
        raise BadInput(f"{name} gives no probabilities for many tables, so it has no greedy form")
    return greedy(policy)


def _named(name: str, variant: Variant) -> Policy | AgentMaker:
    game = variant.game
    kind, _, detail = name.partition(":")
    plain, *wishes = name.split("@")
    if GREEDY in wishes and kind not in WRAPPERS and not os.path.exists(name):  # noqa: PTH110 (Path raises on a long name)
        return _greedy("@".join([plain, *(wish for wish in wishes if wish != GREEDY)]), variant)
    if name in baselines(game) | styles(game):
        return baseline(name, variant)
    if name in readers(game):
        return Reader(readers(game)[name], variant)
    if kind == SEARCH:
        return find_search(detail or None, variant)
    if kind == "llm":
        return importlib.import_module("pubzoo.agents.llm").llm_agent(detail)
    if name == "crowd" and name in agent_names(game):
        return Crowd(agents_module(game).crowd, variant)
    if name == "cfr" and name in agent_names(game):
        return Solved(variant)
    if policy := find_trained(name, variant):
        return policy
    if is_bot_name(name):
        return _users_class(name)
    raise unknown("agent", name, [*agent_names(game), "a run folder", "FILE.py:Class", "llm:MODEL"])


def find_player(spec: AgentSpec | Player, variant: Variant) -> Player:
    if isinstance(spec, Player):
        return spec
    if isinstance(spec, str | os.PathLike):
        name = os.fspath(spec)
        is_users = name.startswith("llm:") or (is_bot_name(name) and "@" not in name)
        return Player(name, _named(name, variant), None if is_users else name)
    if hasattr(spec, "as_policy"):  # a model in training
        spec = spec.as_policy()
    if not isinstance(spec, Policy) and not callable(spec):
        raise BadInput(f"an agent must be a name, a path, a Policy or a bot's class, not {spec!r:.80}")
    name = getattr(spec, "__name__", type(spec).__name__)
    if isinstance(spec, type) and issubclass(spec, Policy) and not hasattr(spec, "act"):
        return Player(name, _new_policy(name, spec))
    if header := header_of(spec):
        if header.options:
            check_fits(header, variant, name)
        elif not hasattr(spec, "span"):  # any options were allowed
            check_layout(header, variant, name)
    return Player(name, fitted(spec, variant), spec if header or hasattr(spec, "span") else None)


def load_agent(name: AgentSpec, env: Any, seat: str, seed: int = 0) -> Agent:
    """An agent for one seat of `env`. It lasts across `env.reset()`."""
    table = getattr(env, "unwrapped", None)
    if not isinstance(table, TableEnv):
        raise BadInput(f"load_agent needs an environment from pubzoo.make, not {type(env).__name__}")
    return find_player(name, table.variant).take_seat(table, seat, seed)
