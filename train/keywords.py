"""Settings as Python gives them: by name, with agents and networks as objects."""

import os
from dataclasses import dataclass
from typing import Any

from pubzoo.agents.loader import Player, find_player
from pubzoo.agents.policy_file import BUILT_IN_NETWORKS
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.registry import find_game
from pubzoo.envs.variant import Variant
from pubzoo.train.config import TrainConfig, our_spelling


@dataclass(frozen=True)
class Keywords:
    flags: dict[str, Any]  # all that a config can hold, with a name in place of each object
    agents: dict[str, Player]
    network: Any  # a user's class, or the name of its file


def read_keywords(game: str | None, settings: dict[str, Any], variant: Variant | None = None) -> Keywords:
    """A game's option may stand beside the settings. `variant` seats the agents where `game` is not given."""
    flags = {name: value for name, value in our_spelling(settings).items() if value is not None}
    if game:
        names = find_game(game).options.model_fields.keys() - TrainConfig.model_fields.keys()
        options = {name: flags.pop(name) for name in names & flags.keys()}
        if options:
            flags["options"] = {**flags.get("options", {}), **options}
        flags["env"] = game
    if "device" in flags:
        flags["device"] = str(flags["device"])
    network = flags.get("network")
    if network is not None and not isinstance(network, str):
        name = getattr(network, "__name__", type(network).__name__)
        flags["network"] = f"your {name}" if name in BUILT_IN_NETWORKS else name
    agents: dict[str, Player] = {}

    def name_of(agent: Any) -> str:
        if isinstance(agent, str | os.PathLike):
            return os.fspath(agent)
        if not (variant or game):
            raise BadInput("to seat an agent that is no name, name the game too")
        player = find_player(agent, variant or Variant(str(game), flags.get("options", {})))
        name = player.name
        while name in agents and agents[name].source is not player.source:
            name += "'"
        agents[name] = Player(name, player.source)
        return name

    if "opponents" in flags:
        many = isinstance(flags["opponents"], list | tuple)
        flags["opponents"] = [name_of(agent) for agent in (flags["opponents"] if many else [flags["opponents"]])]
    if "watch" in flags:
        flags["watch"] = name_of(flags["watch"])
    return Keywords(flags, agents, None if network in BUILT_IN_NETWORKS else network)
