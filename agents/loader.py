"""From an agent's name to the agent."""

import functools
import hashlib
import importlib
import importlib.util
import os
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pubzoo.agents.network import POLICY_FILE, load_network
from pubzoo.agents.policy import Baseline, Policy, random
from pubzoo.agents.seat import Agent, AgentMaker, PolicyAgent, Seat
from pubzoo.envs.aec import TableEnv
from pubzoo.envs.core.errors import BadInput, unknown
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


def shipped_policy(game: Game) -> Path:
    return SHIPPED / f"{game.id}.safetensors"


def agent_names(game: Game) -> list[str]:
    return [*baselines(game)]


@functools.cache
def _run_file(path: Path, source: bytes) -> Any:
    name = f"pubzoo_bot_{hashlib.sha256(bytes(path) + source).hexdigest()[:12]}"
    spec = importlib.util.spec_from_file_location(name, path)
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    sys.path.append(str(path.parent))  # a bot may import the files beside it
    try:
        exec(compile(source, path, "exec"), vars(module))
    except Exception as error:
        raise BadInput(f"{path.name} could not be loaded: {type(error).__name__}: {error}") from error
    return module


def _users_class(path: Path, class_name: str) -> AgentMaker:
    if not path.is_file():
        raise BadInput(f"there is no bot file {path}")
    module = _run_file(path.resolve(), path.read_bytes())
    bots = {
        name: kind for name, kind in vars(module).items() if isinstance(kind, type) and hasattr(kind, "act")
    }
    if class_name not in bots:
        raise BadInput(
            f"{path} has no class {class_name!r} with an act method; it has: {', '.join(bots) or 'none'}"
        )
    return bots[class_name]


def split_bot_name(name: str) -> tuple[Path, str] | None:
    """The file and class of `my_bots.py:Cautious`."""
    if name.endswith(".py"):
        return Path(name), ""
    file, marker, class_name = name.rpartition(".py:")
    return (Path(f"{file}.py"), class_name) if marker else None


def _named(name: str, variant: Variant) -> Policy | AgentMaker:
    game = variant.game
    if rule := baselines(game).get(name):
        return Baseline(rule, variant)
    if bot := split_bot_name(name):
        return _users_class(*bot)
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
    table: TableEnv = env.unwrapped
    return find_player(name, table.variant).take_seat(table, seat, seed)
