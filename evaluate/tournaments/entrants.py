"""Who enters a tournament: agents as for any call, and every bot in a folder. No entrant's file is run here."""

import contextlib
import functools
import itertools
import os
import secrets
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pubzoo.agents.checked import BotFailure
from pubzoo.agents.loader import WRAPPERS, AgentSpec, Player, agent_names, find_player
from pubzoo.agents.networks.policy_file import POLICY_FILE
from pubzoo.agents.provenance import WEIGHTS, lasting_name
from pubzoo.agents.text.agent import TextAgent, digest
from pubzoo.arena.clock import PLACES, Clock, Stalled
from pubzoo.arena.entrant import Entrant, EntrantProcess
from pubzoo.envs.core.errors import BadInput, check_range
from pubzoo.envs.variant import Variant
from pubzoo.evaluate.tournaments.submissions import Submissions, edition_of, may_hold_a_bot, needs, source_name
from pubzoo.workers.pool import run_jobs

MAX_AGENTS = 100

Entrants = str | os.PathLike[str] | Sequence[AgentSpec] | Mapping[str, AgentSpec]


@dataclass(frozen=True)
class Unloadable:
    """Stands for the bot of a file that has none to give."""

    cause: str
    printed: str = ""

    def __call__(self, seat: Any) -> Any:
        raise BadInput(self.cause)


class Entry(NamedTuple):
    player: Player
    edition: str  # changes when the agent does
    listed: int  # which of the given agents and folders it came from
    file: Path | None = None


@dataclass
class Field:
    entries: dict[str, Entry] = field(default_factory=dict)  # by name
    left_out: dict[str, str] = field(default_factory=dict)  # files and folders, each with the reason

    @property
    def players(self) -> list[Player]:
        return [entry.player for entry in self.entries.values()]

    def add(self, entry: Entry) -> None:
        """A name that is taken gets a number."""
        numbered = (f"{entry.player.name} #{number}" for number in itertools.count(2))
        name = next(name for name in itertools.chain([entry.player.name], numbered) if name not in self.entries)
        self.entries[name] = entry._replace(player=Player(name, entry.player.source))


def _is_folder(spec: object) -> bool:
    return isinstance(spec, str | os.PathLike) and os.path.isdir(spec) and not Path(spec, POLICY_FILE).exists()  # noqa: PTH112


def _is_file(spec: object) -> bool:
    return isinstance(spec, str | os.PathLike) and os.path.isfile(spec) and bool(source_name(Path(spec)))  # noqa: PTH113


def has_folder(agents: Entrants) -> bool:
    return any(_is_folder(one) or _is_file(one) for one in (agents if isinstance(agents, list | tuple) else [agents]))


def _code_in(spec: object) -> Path | None:
    """The file of a name such as `FILE.py:Class`, `search:FILE.py:Class` or `RUN@FILE.py:Class`."""
    if not isinstance(spec, str) or ".py:" not in spec:
        return None
    file = spec.rpartition(".py:")[0] + ".py"
    ends = [file, file.rpartition("@")[2], file.partition(":")[2] if file.startswith(WRAPPERS) else file]
    return next((Path(end) for end in ends if os.path.isfile(end)), None)  # noqa: PTH113


def _look_into(file: Path, spec: str | None, variant: Variant, seconds: float) -> dict[str, Any] | Unloadable:
    """The bots of a file, by their classes' names, or the one that `spec` names."""
    clock, name = Clock([str(file)], seconds, np.zeros(1 + PLACES), 0), str(file)
    with contextlib.closing(EntrantProcess(variant, clock)) as process, clock.running():
        try:
            bots = clock.ask(name, process.call, "bots_in", str(file), loading=True)
        except BotFailure as failure:
            return Unloadable(failure.cause, process.output())
        try:
            return {"": clock.ask(name, process.call, "describe", spec, loading=True)} if spec else bots
        except Stalled as failure:
            return Unloadable(failure.cause, process.output())
        except BotFailure as failure:
            raise BadInput(failure.cause) from None


class _Search:
    """Each file runs once, in a process of its own, to show what it holds."""

    def __init__(self, variant: Variant, workers: int | None, seconds: float) -> None:
        self._variant, self._workers, self._seconds = variant, workers, seconds

    def look_into(self, files: Sequence[tuple[Path, str | None]]) -> list[Any]:
        jobs = [functools.partial(_look_into, *file, self._variant, self._seconds) for file in files]
        found = dict(run_jobs(jobs, self._workers))
        for refusal in (result for result in found.values() if isinstance(result, BadInput)):
            raise refusal
        return [found[number] for number in range(len(jobs))]

    def entries(self, name: str, file: Path, found: Any, edition: str, listed: int) -> list[Entry]:
        """A file's bots. One never takes the name of one of our agents."""
        name += ".py" * (name in agent_names(self._variant.game))
        if not found or isinstance(found, Unloadable):
            nothing = found or Unloadable(f"{file} has no class with an act method")
            return [Entry(Player(name, nothing), edition, listed, file)]
        names = {bot: name if len(found) == 1 else f"{name}:{bot}" for bot in found}
        bots: dict[str, Any] = {names[bot]: Entrant.described(found[bot]) for bot in found}
        return [Entry(Player(name, bot), edition, listed, file) for name, bot in bots.items()]

    def in_folder(self, folder: Path, listed: int, elsewhere: set[Path]) -> tuple[list[Entry], dict[Path, str]]:
        """The entries, and what is left out. A file that another's bot imports is that one's helper."""
        read = Submissions(folder)
        files = {name: file for name, file in read.files.items() if file.resolve() not in elsewhere}
        tried = [file for file in files.values() if may_hold_a_bot(file)]
        found = dict(zip(tried, self.look_into([(file, None) for file in tried]), strict=True))
        needed = {file: needs(file) for file in files.values()}
        with_bots = [file for file in tried if found[file]]
        helpers = {helper: file for file in with_bots for helper in needed[file] if file not in needed.get(helper, ())}
        entering = [file for file in with_bots if file not in helpers]
        named = set(read.files.values()) - set(files.values())
        entries, left_out = [], read.left_out([*entering, *helpers, *named])
        for name, file in files.items():
            is_idle = read.home(file) == file and file not in helpers and needed[file].isdisjoint(entering)
            if file in entering or (is_idle and file in found):
                entries += self.entries(name, file, found[file], read.edition(file), listed)
            elif is_idle:
                left_out[file] = "it defines no class, and a bot is a class with an act method"
            elif file in with_bots and read.home(file) != read.home(helpers[file]):
                left_out[file] = f"{helpers[file].name} imports it as a helper; to enter it, name it too"
        return entries, left_out


def _edition(spec: Any, player: Player, variant: Variant) -> str:
    """Nothing tells whether an object from Python has changed, unless it is one of our networks."""
    lasting, source = lasting_name(player, variant), player.source
    if isinstance(source, TextAgent):
        return digest(source.transcript.model, source.retries)
    if isinstance(spec, str | os.PathLike) or WEIGHTS in lasting:
        wishes = os.fspath(spec) if isinstance(spec, str | os.PathLike) else type(source).__name__
        return digest(wishes, lasting, getattr(source, "temperature", None))
    return secrets.token_hex(8)


def find_entrants(agents: Entrants, variant: Variant, workers: int | None, move_seconds: float) -> Field:
    given: Any = [agents] if _is_folder(agents) or _is_file(agents) else agents
    if isinstance(given, str) or not isinstance(given, Collection):
        raise BadInput(f"agents must be a folder of bots, a list, or a dict from names to agents, not {agents!r:.80}")
    check_range("the number of agents", len(given), 1, MAX_AGENTS)
    named = list(given.items()) if isinstance(given, Mapping) else [("", spec) for spec in given]
    for name, _ in named if isinstance(given, Mapping) else ():
        if not (isinstance(name, str) and name):
            raise BadInput(f"an agent's name must be some text, not {name!r:.80}")
    search, entrants = _Search(variant, workers, move_seconds), Field()
    files = {n: (file, spec) for n, (_, spec) in enumerate(named) if (file := _code_in(spec))}
    files |= {n: (Path(spec), None) for n, (_, spec) in enumerate(named) if _is_file(spec)}
    found = dict(zip(files, search.look_into(list(files.values())), strict=True))
    seen = {file.resolve() for file, _ in files.values()}
    for number, (name, spec) in enumerate(named):
        if number in files:
            file, wanted = files[number]
            stored = [Path(wanted.partition("@")[0], *end) for end in ((), (POLICY_FILE,))] if wanted else []
            edition = digest(wanted, edition_of([file, *needs(file), *stored]))
            entries = search.entries(name or wanted or source_name(file) or "", file, found[number], edition, number)
        elif not name and _is_folder(spec):
            entries, left_out = search.in_folder(Path(spec), number, seen)
            entrants.left_out |= {str(path): reason for path, reason in left_out.items()}
            seen |= {entry.file.resolve() for entry in entries if entry.file}
        else:
            player = find_player(spec, variant)
            entries = [Entry(Player(name or player.name, player.source), _edition(spec, player, variant), number)]
        for entry in entries:
            entrants.add(entry)
    notes = "".join(f"; {path} is left out: {reason}" for path, reason in entrants.left_out.items())
    if len(entrants.entries) < 2:
        raise BadInput(f"the number of agents must be from 2 to {MAX_AGENTS}, not {len(entrants.entries)}{notes}")
    check_range("the number of agents", len(entrants.entries), 2, MAX_AGENTS)
    return entrants
