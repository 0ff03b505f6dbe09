"""Who enters a tournament: agents as for any call, and every bot in a folder."""

import dataclasses
import functools
import inspect
import itertools
import os
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from pubzoo.agents.loader import AgentSpec, Player, find_player
from pubzoo.agents.policy import Policy
from pubzoo.agents.policy_file import POLICY_FILE
from pubzoo.agents.user_bot import UserClass, import_file
from pubzoo.arena.clock import Clock, clocks
from pubzoo.envs.core.errors import BadInput, check_range
from pubzoo.envs.user_modules import known_sources
from pubzoo.envs.variant import Variant
from pubzoo.workers.pool import run_jobs

MAX_AGENTS = 100
MAX_FILES = 1000

Entrants = str | os.PathLike[str] | Sequence[AgentSpec] | Mapping[str, AgentSpec]


@dataclasses.dataclass(frozen=True)
class Unloadable:
    """Stands for the bot of a file that has none to give."""

    cause: str

    def __call__(self, seat: Any) -> Any:
        raise BadInput(self.cause)


def files_of(spec: object) -> dict[str, Path]:
    """The files that may hold bots, by name, if `spec` is a folder but no run's, or FILE.py without a class."""
    if not isinstance(spec, str | os.PathLike):
        return {}
    if os.path.isfile(spec) and os.fspath(spec).endswith(".py"):  # noqa: PTH113 (Path raises on a name that is too long)
        return {Path(spec).stem: Path(spec)}
    if not os.path.isdir(spec) or Path(spec, POLICY_FILE).exists():  # noqa: PTH112
        return {}
    files = sorted([*Path(spec).glob("[!._]*.py"), *Path(spec).glob("[!._]*/[!._]*.py")])
    check_range(f"the number of .py files in {spec}", len(files), 0, MAX_FILES)
    return {file.relative_to(spec).with_suffix("").as_posix(): file for file in files}


def has_folder(agents: Entrants) -> bool:
    return any(map(files_of, agents if isinstance(agents, list | tuple) else [agents]))


def _bots_in(file: Path, variant: Variant) -> tuple[dict[str, UserClass | str], set[Path]]:
    """The bots that a file defines, apart from those that others there build on, and the files that it imports."""
    module = import_file(file)
    own = [kind for kind in vars(module).values() if isinstance(kind, type) and kind.__module__ == module.__name__]
    bots = [k for k in own if hasattr(k, "act") or (issubclass(k, Policy) and not inspect.isabstract(k))]
    found: dict[str, UserClass | str] = {}
    for bot in bots:
        if not any(other is not bot and issubclass(other, bot) for other in bots):
            source = find_player(name := f"{file}:{bot.__name__}", variant).source
            found[bot.__name__] = source if isinstance(source, UserClass) else name
    return found, {path.resolve() for path, _ in known_sources(module.__name__).values()} - {file.resolve()}


def _loads(file: Path) -> None:
    import_file(file)


def _timed(name: str, load: Callable[[], Any], clock: Clock) -> Any:
    with clock.running():
        return clock.ask(name, load, loading=True)


def _tried(loads: dict[str, Callable[[], Any]], workers: int | None, seconds: float) -> dict[str, Any]:
    """What each call gave, or an Unloadable. Workers make them, since a file may hang or crash as it runs."""
    names, results = list(loads), {}
    with clocks(names, seconds, len(names)) as made:
        jobs = [functools.partial(_timed, *load, clock) for load, clock in zip(loads.items(), made, strict=True)]
        for number, result in run_jobs(jobs, workers, watchers=made):
            if isinstance(result, BadInput):
                result = Unloadable(getattr(result, "cause", str(result)).removeprefix("BadInput: "))
            results[names[number]] = result
    return results


def _players_in(files: dict[str, Path], variant: Variant, workers: int | None, seconds: float) -> Iterator[Player]:
    """A file that others import need hold no bot."""
    tried = _tried({name: functools.partial(_bots_in, file, variant) for name, file in files.items()}, workers, seconds)
    imported = {path for result in tried.values() if isinstance(result, tuple) for path in result[1]}
    for name, file in files.items():
        if isinstance(tried[name], Unloadable):
            yield Player(name, tried[name])
            continue
        bots = tried[name][0]
        if not bots and file.resolve() not in imported:
            yield Player(name, Unloadable(f"{file} has no class with an act method"))
        for class_name, bot in bots.items():
            source = find_player(bot, variant).source if isinstance(bot, str) else bot
            yield Player(name if len(bots) == 1 else f"{name}:{class_name}", source)


def find_entrants(agents: Entrants, variant: Variant, workers: int | None, move_seconds: float) -> list[Player]:
    """A name that is taken gets a number."""
    listed: Any = [agents] if files_of(agents) else agents
    if isinstance(listed, str) or not isinstance(listed, Collection):
        raise BadInput(f"agents must be a folder of bots, a list, or a dict from names to agents, not {agents!r:.80}")
    check_range("the number of agents", len(listed), 1, MAX_AGENTS)
    named = list(listed.items()) if isinstance(listed, Mapping) else [("", spec) for spec in listed]
    files = {spec: spec.rpartition(".py:")[0] + ".py" for _, spec in named if isinstance(spec, str) and ".py:" in spec}
    loads: Any = {spec: functools.partial(_loads, Path(file)) for spec, file in files.items() if os.path.isfile(file)}  # noqa: PTH113
    broken, players = _tried(loads, workers, move_seconds), list[Player]()
    for name, spec in named:
        if isinstance(listed, Mapping) and not (isinstance(name, str) and name):
            raise BadInput(f"an agent's name must be some text, not {name!r:.80}")
        if not name and (folder := files_of(spec)):
            players += _players_in(folder, variant, workers, move_seconds)
        elif isinstance(spec, str) and broken.get(spec):
            players.append(Player(name or spec, broken[spec]))
        else:
            player = find_player(spec, variant)
            players.append(Player(name or player.name, player.source))
    check_range("the number of agents", len(players), 2, MAX_AGENTS)
    entrants: dict[str, Player] = {}
    for player in players:
        numbered = (f"{player.name} #{number}" for number in itertools.count(2))
        free = next(name for name in itertools.chain([player.name], numbered) if name not in entrants)
        entrants[free] = dataclasses.replace(player, name=free)
    return list(entrants.values())
