"""From an agent's name to the agent."""

import importlib
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pubzoo.agents.network import POLICY_FILE, load_network
from pubzoo.agents.policy import Baseline, Policy, random
from pubzoo.agents.search import MAX_SIMULATIONS, SIMULATIONS, Search
from pubzoo.agents.search.cfr import Solved
from pubzoo.agents.seat import Agent, AgentMaker, PolicyAgent, Seat
from pubzoo.agents.user_bot import find_bot, is_bot_name
from pubzoo.envs.aec import TableEnv
from pubzoo.envs.core.errors import BadInput, check_range, unknown
from pubzoo.envs.core.game import Game
from pubzoo.envs.core.rng import derive_seed
from pubzoo.envs.registry import listing_of
from pubzoo.envs.variant import Variant

SHIPPED = Path(__file__).with_name("pretrained")

AgentSpec = str | os.PathLike[str] | Policy | AgentMaker


@dataclass(frozen=True)
class Player:
    """A named agent, not yet seated. A Policy can run batched; anything else needs a Seat."""

    name: str
    source: Policy | AgentMaker

    def take_seat(self, env: TableEnv, seat_name: str, seed: int) -> Agent:
        seat = Seat(env, seat_name, np.random.default_rng(derive_seed(seed, "agent", seat_name)))
        if isinstance(self.source, Policy):
            return PolicyAgent(self.source, seat, (env.variant.features, env.variant.actions))
        return self.source(seat)


def agents_module(game: Game) -> Any:
    return importlib.import_module(listing_of(game.id).baselines)


def baselines(game: Game) -> dict[str, Callable[..., None]]:
    return {rule.__name__: rule for rule in (random, *agents_module(game).BASELINES)}


def baseline(name: str, variant: Variant) -> Baseline:
    rules = baselines(variant.game)
    if name not in rules:
        raise unknown("baseline", name, rules)
    return Baseline(rules[name], variant)


def shipped_policy(game: Game) -> Path:
    return SHIPPED / f"{game.id}.safetensors"


def agent_names(game: Game) -> list[str]:
    extra = {"ismcts": True, "cfr": game.deals is not None, "pretrained": shipped_policy(game).exists()}
    return [*baselines(game), *(name for name, offered in extra.items() if offered)]


def _named(name: str, variant: Variant) -> Policy | AgentMaker:
    game = variant.game
    if name in baselines(game):
        return baseline(name, variant)
    if name.partition(":")[0] == "ismcts":
        given = name.partition(":")[2] or str(SIMULATIONS)
        count = int(given) if given.isdecimal() and len(given) < 20 else given
        return Search(baseline("expert", variant), check_range("simulations", count, 1, MAX_SIMULATIONS))
    if name in agent_names(game):
        return Solved(variant) if name == "cfr" else load_network(shipped_policy(game), variant, name)
    if is_bot_name(name):
        return find_bot(name)
    if name and os.path.exists(name):  # noqa: PTH110 (Path.exists raises on a name that is too long)
        return load_network(Path(name, POLICY_FILE) if Path(name).is_dir() else Path(name), variant, name)
    raise unknown("agent", name, [*agent_names(game), "a run folder", "FILE.py:Class"])


def find_player(spec: AgentSpec | Player, variant: Variant) -> Player:
    if isinstance(spec, Player):
        return spec
    if isinstance(spec, str | os.PathLike):
        return Player(os.fspath(spec), _named(os.fspath(spec), variant))
    if not isinstance(spec, Policy) and not callable(spec):
        raise BadInput(f"an agent must be a name, a path, a Policy or a bot's class, not {spec!r:.80}")
    return Player(getattr(spec, "__name__", type(spec).__name__), spec)


def load_agent(name: AgentSpec, env: Any, seat: str, seed: int = 0) -> Agent:
    """An agent for one seat of `env`. It lasts across `env.reset()`."""
    table = getattr(env, "unwrapped", None)
    if not isinstance(table, TableEnv):
        raise BadInput(f"load_agent needs an environment from pubzoo.make, not {type(env).__name__}")
    return find_player(name, table.variant).take_seat(table, seat, seed)
