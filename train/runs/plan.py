"""What a command or a call asks of the trainer, checked before torch is imported: a new run, or one that goes on."""

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pubzoo.agents.loader import Player, find_player
from pubzoo.agents.networks.policy_file import BUILT_IN_NETWORKS
from pubzoo.agents.networks.trained import parse
from pubzoo.agents.user_bot import is_bot_name
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.registry import find_game
from pubzoo.envs.variant import Variant
from pubzoo.train.config import (
    TrainConfig,
    algorithm_name,
    check_all_take_effect,
    check_runs_no_code,
    is_secondary_rank,
    our_spelling,
    resolve,
    variant_of,
    with_flags,
)
from pubzoo.train.runs import run_folder
from pubzoo.workers.pool import count_workers

Folder = str | os.PathLike[str]


@dataclass(frozen=True)
class Given:
    """What no config can hold: agents by their names in it, and a user's classes or the names of their files."""

    agents: dict[str, Player] = field(default_factory=dict)
    network: Any = None
    algorithm: Any = None
    init: Any = None


@dataclass(frozen=True)
class Plan:
    config: TrainConfig
    given: Given
    folder: Path | None = None
    resumes: bool = False
    rewind: bool = False


def split_settings(
    game: str | None, settings: dict[str, Any], variant: Variant | None = None
) -> tuple[dict[str, Any], Given]:
    """Flags, with a name in place of each object, and those objects. A game's option may stand beside the settings."""
    flags = {key: value for key, value in our_spelling(settings).items() if value is not None or key == "value_lambda"}
    if game:
        names = find_game(game).options.model_fields.keys() - TrainConfig.model_fields.keys()
        if options := {name: flags.pop(name) for name in names & flags.keys()}:
            flags["options"] = {**flags.get("options", {}), **options}
        flags["env"] = game
    if "device" in flags:
        flags["device"] = str(flags["device"])
    if isinstance(init := flags.get("init"), str) and (request := parse(init)) and request.network:
        flags["init"], flags["network"] = request.stored, flags.get("network", request.network)
    network = flags.get("network")
    given = Given({}, None if network in BUILT_IN_NETWORKS else network, flags.get("algorithm"), flags.get("init"))
    if not isinstance(network, str | None):
        name = getattr(network, "__name__", type(network).__name__)
        flags["network"] = f"your {name}" if name in BUILT_IN_NETWORKS else name
    if not isinstance(given.algorithm, str | None):
        flags["algorithm"] = algorithm_name(given.algorithm)

    def name_of(agent: Any) -> str:
        if isinstance(agent, str | os.PathLike):
            return os.fspath(agent)
        if not (variant or game):
            raise BadInput("to seat an agent that is no name, name the game too")
        played = variant or variant_of(str(game), flags.get("options", {}), flags.get("variants"), flags.get("seed", 0))
        player = find_player(agent, played)
        name = player.name
        while name in given.agents and given.agents[name].source is not player.source:
            name += "'"
        given.agents[name] = replace(player, name=name)
        return name

    if isinstance(weights := flags.get("opponents"), Mapping):
        flags["opponents"] = {name_of(agent): weight for agent, weight in weights.items()}
        if len(flags["opponents"]) < len(weights):
            raise BadInput("opponents gives one agent two weights")
    elif "opponents" in flags:
        many = isinstance(flags["opponents"], list | tuple)
        flags["opponents"] = [name_of(agent) for agent in (flags["opponents"] if many else [flags["opponents"]])]
    if "watch" in flags:
        flags["watch"] = name_of(flags["watch"])
    return flags, given


def plan_to_resume(folder: Path, game: str | None, settings: dict[str, Any], where: object) -> Plan:
    """The run in `folder`, with these settings changed. Naming its own game, network or bots only lets them run."""
    if game:
        find_game(game)  # a user's own game, before the stored file names it
    stored = run_folder.read_config(folder)
    flags, given = split_settings(game, settings, stored.variant())
    if find_game(flags.get("env", stored.env)).id != find_game(stored.env).id:
        raise BadInput(f"{where} is a run of {stored.env}, not of {flags['env']}")
    networks = {stored.network, flags.get("network", stored.network)}
    if len(networks) > 1 and networks & set(BUILT_IN_NETWORKS):
        raise BadInput(f"{where} is a run of the network {stored.network}, not of {flags['network']}")
    if "init" in flags and str(flags["init"]) != stored.init:
        raise BadInput(f"{where} goes on from its own weights, so it takes no init")
    changes = {key: value for key, value in flags.items() if key not in ("env", "network", "init")}
    shares = "opponent_share" in flags or isinstance(flags.get("opponents"), dict)  # so they are meant as a new list
    own = {name for name in stored.opponents if is_bot_name(name) or name in given.agents}
    if (named := set(flags.get("opponents", ()))) and named in (own, set(stored.opponents)) and not shares:
        del changes["opponents"]
    here = stored.workers and min(stored.workers, max(count_workers(None), 1))  # it may come from a larger machine
    config = with_flags(stored, {"workers": here} | changes)
    check_runs_no_code(config, flags, where)
    check_all_take_effect(config, flags)
    for key in ("hidden", "critic", "optimizer"):
        if getattr(config, key) != getattr(stored, key):
            raise BadInput(f"{where} cannot change {key}; to keep only its policy, start a run with init")
    return Plan(config, given, folder, resumes=True)


def make_plan(
    game: str | None,
    settings: dict[str, Any],
    file: Folder | None = None,
    out: Folder | None = None,
    resume: Folder | None = None,
    rewind: bool = False,
) -> Plan | None:
    """None for a worker that `torchrun` started, which gets its work from rank 0."""
    if is_secondary_rank():
        return None
    if not resume:
        if rewind:
            raise BadInput("rewind goes with resume")
        flags, given = split_settings(game, settings)
        return Plan(resolve(flags, file), given, run_folder.check_unused(Path(out)) if out else None)
    if file or (out and Path(out).resolve() != Path(resume).resolve()):
        raise BadInput("a resumed run goes on in its own folder with its own config; leave out `out` and `config`")
    plan, stored = plan_to_resume(Path(resume), game, settings, resume), run_folder.read_config(Path(resume))
    if stored.seed != plan.config.seed or stored.variant().options != plan.config.variant().options:
        raise BadInput("a resumed run cannot change seed or options; to keep only its policy, start a run with init")
    return Plan(plan.config, plan.given, plan.folder, resumes=True, rewind=rewind)
