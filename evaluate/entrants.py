"""Who enters a tournament: agents as for any call, and every bot in a folder."""

import dataclasses
import functools
import inspect
import itertools
import os
from collections.abc import Collection, Iterator, Mapping, Sequence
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
from pubzoo.workers.pool import count_workers, run_jobs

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


def _try_file(name: str, file: Path, variant: Variant, clock: Clock) -> Any:
    with clock.running():
        return clock.ask(name, _bots_in, file, variant, loading=True)


def _players_in(files: dict[str, Path], variant: Variant, workers: int | None, seconds: float) -> Iterator[Player]:
    """Workers run the files first, since one may hang or crash. One that others import need hold no bot."""
    with clocks(list(files), seconds, len(files)) as made:
        jobs = [functools.partial(_try_file, *file, variant, c) for file, c in zip(files.items(), made, strict=True)]
        tried = dict(run_jobs(jobs, count_workers(workers), watchers=made))
    imported = {path for result in tried.values() if isinstance(result, tuple) for path in result[1]}
    for number, (name, file) in enumerate(files.items()):
        if isinstance(error := tried[number], BadInput):
            yield Player(name, Unloadable(getattr(error, "cause", str(error)).removeprefix("BadInput: ")))
            continue
        bots = tried[number][0]
        if not bots and file.resolve() not in imported:
            yield Player(name, Unloadable(f"{file} has no class with an act method"))
        for class_name, bot in bots.items():
            source = find_player(bot, variant).source if isinstance(bot, str) else bot
            yield Player(name if len(bots) == 1 else f"{name}:{class_name}", source)


def find_entrants(agents: Entrants, variant: Variant, workers: int | None, move_seconds: float) -> list[Player]:
    """A name that is taken gets a number."""
    agents = [agents] if files_of(agents) else agents  # type: ignore[list-item]
    if isinstance(agents, str) or not isinstance(agents, Collection):
        raise BadInput(f"agents must be a folder of bots, a list, or a dict from names to agents, not {agents!r:.80}")
    check_range("the number of agents", len(agents), 1, MAX_AGENTS)
    players: list[Player] = []
    for given in agents:
        if isinstance(agents, Mapping):
            if not isinstance(given, str) or not given:
                raise BadInput(f"an agent's name must be some text, not {given!r:.80}")
            players.append(Player(given, find_player(agents[given], variant).source))
        elif files := files_of(given):
            players += _players_in(files, variant, workers, move_seconds)
        else:
            players.append(find_player(given, variant))
    check_range("the number of agents", len(players), 2, MAX_AGENTS)
    entrants: dict[str, Player] = {}
    for player in players:
        numbered = (f"{player.name} #{number}" for number in itertools.count(2))
        free = next(name for name in itertools.chain([player.name], numbered) if name not in entrants)
        entrants[free] = dataclasses.replace(player, name=free)
    return list(entrants.values())
