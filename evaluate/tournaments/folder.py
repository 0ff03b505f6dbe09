"""A tournament's folder: which tournament it holds, each match that has ended, and what the entrants printed."""

import contextlib
import hashlib
import itertools
import json
import os
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

import filelock
import numpy as np

from pubzoo.agents.checked import BotFailure
from pubzoo.arena.entrant_side import LOG_BYTES
from pubzoo.envs.core.errors import BadInput, plain
from pubzoo.envs.core.files import check_format, read_json, write_whole
from pubzoo.envs.core.options import Settings
from pubzoo.envs.core.user_modules import known_sources
from pubzoo.envs.registry import listing_of
from pubzoo.envs.variant import Variant
from pubzoo.evaluate.matches.match import Match
from pubzoo.evaluate.matches.outcomes import COUNTERS, PER_GAME, Outcomes
from pubzoo.evaluate.tournaments.entrants import Field

TOURNAMENT_FORMAT = 1
ABOUT, MATCHES, LOGS, _LOCK = "tournament.json", "matches.jsonl", "logs", ".lock"
PAGE, STANDINGS, MATCHES_CSV = RESULTS = "index.html", "standings.csv", "matches.csv"
LONGEST_LOG_NAME = 100


class _Entry(Settings):
    edition: str
    listed: int
    file: str | None


class About(Settings):
    """What tells one tournament from another."""

    format: int = TOURNAMENT_FORMAT
    game: str
    rules: str  # a mark of the files of a user's own game
    options: dict[str, Any]
    seed: int
    games: int | None
    entrants: dict[str, _Entry]

    @classmethod
    def of(cls, variant: Variant, entrants: Field, games: int | None, seed: int) -> "About":
        rules = b"".join(sorted(source for _, source in known_sources(listing_of(variant.game.id).rules).values()))
        entries = {
            name: _Entry(edition=entry.edition, listed=entry.listed, file=entry.file and plain(entry.file.resolve()))
            for name, entry in entrants.entries.items()
        }
        game: dict[str, Any] = {"game": variant.game.id, "rules": hashlib.sha256(rules).hexdigest()[:16]}
        return cls.model_construct(**game, options=variant.option_values(), seed=seed, games=games, entrants=entries)

    def _has(self, name: str, earlier: _Entry) -> bool:
        """A file that is edited stays in its place, and one that is moved stays as it was."""
        if not (now := self.entrants.get(name)):
            return False
        moved = earlier.edition == now.edition and not os.path.exists(earlier.file or "")  # noqa: PTH110
        return earlier.file == now.file or moved

    def difference(self, earlier: "About") -> str | None:
        """None if this goes on from `earlier`. Entrants may come or be edited, and half of a folder may leave."""
        for name in ("game", "rules", "options", "seed", "games"):
            if getattr(self, name) not in (None, before := getattr(earlier, name)):
                return f"with other {name}" if name in ("rules", "options") else f"with {name} = {before}"
        listed = Counter(entry.listed for entry in earlier.entrants.values())
        gone = {name: entry.listed for name, entry in earlier.entrants.items() if not self._has(name, entry)}
        leaving = Counter(gone.values())
        missed = [name for name, number in gone.items() if 2 * leaving[number] > listed[number]]
        return f"with other entrants, such as {missed[0]}" if missed else None

    def write(self, folder: Path) -> None:
        write_whole(folder / ABOUT, json.dumps(self.model_dump(), indent=1) + "\n")


def _read_about(folder: Path) -> About | None:
    if not (folder / ABOUT).exists():
        return None
    check_format(stored := read_json(folder / ABOUT), str(folder / ABOUT), TOURNAMENT_FORMAT)
    return About.check(stored, folder / ABOUT)


def why_taken(folder: Path, about: About) -> str | None:
    if earlier := _read_about(folder):
        return (difference := about.difference(earlier)) and f"another tournament, {difference}"
    return next((f"{name} of something else" for name in (*RESULTS, MATCHES) if (folder / name).exists()), None)


def free_folder(folder: Path, about: About) -> Path:
    """The first of FOLDER, FOLDER-2 and so on that holds this tournament, or else the first that holds none."""
    numbered = (folder.resolve().with_name(f"{folder.resolve().name}-{number}") for number in itertools.count(2))
    return next(own for own in itertools.chain([folder], numbered) if not own.is_file() and not why_taken(own, about))


def log_path(folder: Path, entrant: str) -> Path:
    name = quote(entrant.replace("/", "-"), safe=" ", errors="backslashreplace")
    if len(name) > LONGEST_LOG_NAME or "-" in entrant:  # so that no two entrants share one
        name = f"{name:.{LONGEST_LOG_NAME}}-{hashlib.sha256(ascii(entrant).encode()).hexdigest()[:6]}"
    return folder / LOGS / f"{name}.log"


def _as_line(key: list[str], outcomes: Outcomes, move_seconds: float) -> bytes:
    line = {"format": TOURNAMENT_FORMAT, "match": key, "move_seconds": str(move_seconds), "out": sorted(outcomes.out)}
    line |= {name: outcomes.per_game[name][:, 0].tolist() for name in PER_GAME.names or ()}
    line |= {name: getattr(outcomes, name) for name in COUNTERS}
    line["failures"] = [[failure.bot, failure.cause, failure.record] for failure in outcomes.failures.values()]
    return b"\n" + json.dumps(line).encode()  # which also ends a line that a kill cut short


def _from_line(line: dict[str, Any]) -> Outcomes:
    games = np.array(list(zip(*(line[name] for name in PER_GAME.names or ()), strict=True)), PER_GAME)[:, None]
    failures = {failure[0]: BotFailure(*failure) for failure in line["failures"]}
    counters: dict[str, Any] = {name: Counter(line[name]) for name in COUNTERS}
    return Outcomes(0, games, **counters, failures=failures, out=set(line["out"]))


class Journal:
    """Without a folder, it keeps only the logs, in memory."""

    def __init__(self, folder: Path | None, about: About, move_seconds: float) -> None:
        self.folder, self.about, self._move_seconds = folder, about, move_seconds
        self.logs: dict[str, bytes] = {}

    @contextlib.contextmanager
    def held(self, default_games: int) -> Iterator[None]:
        """Settles the number of games: a late entrant must not change it."""
        with contextlib.ExitStack() as holding:
            earlier = None
            if folder := self.folder:
                folder.mkdir(parents=True, exist_ok=True)
                try:
                    holding.enter_context(filelock.FileLock(folder / _LOCK).acquire(blocking=False))
                except filelock.Timeout:
                    raise BadInput(f"{folder} is in use by a tournament that is still going") from None
                if taken := why_taken(folder, self.about):
                    raise BadInput(f"{folder} holds {taken}; choose another --out")
                earlier = _read_about(folder)
            games = self.about.games or (earlier and earlier.games) or default_games
            self.about = self.about.model_copy(update={"games": games})
            if folder:
                self._open_logs(folder, earlier)
                self.about.write(folder)
            yield

    def _open_logs(self, folder: Path, earlier: About | None) -> None:
        (folder / LOGS).mkdir(exist_ok=True)
        for name, entry in self.about.entrants.items():
            path, before = log_path(folder, name), earlier and earlier.entrants.get(name)
            if before and before.edition == entry.edition and path.exists():
                self.logs[name] = path.read_bytes()
            elif entry.file:
                path.write_bytes(b"")

    def log(self, entrant: str, printed: str) -> None:
        """Control characters are spelled out, since a log is read in a terminal."""
        if (room := LOG_BYTES - len(self.logs.get(entrant, b""))) <= 0:
            return
        lines = printed.replace("\r\n", "\n").expandtabs().split("\n")
        if len(data := "\n".join(map(plain, lines)).encode()) >= room:
            data = f"{data[:room].decode(errors='ignore')}\nThe log is full, and the rest is dropped.\n".encode()
        self.logs[entrant] = self.logs.get(entrant, b"") + data
        if self.folder:
            with log_path(self.folder, entrant).open("ab") as file:
                file.write(data)

    def _key(self, match: Match) -> list[str]:
        return [part for p in match.players[:2] for part in (p.name, self.about.entrants[p.name].edition)]

    def kept(self, matches: Sequence[Match]) -> dict[int, Outcomes]:
        """By number, those that have been played. One with a stall counts only under the same time limit."""
        numbers, kept = {tuple(self._key(match)): number for number, match in enumerate(matches)}, {}
        if not self.folder or not (self.folder / MATCHES).exists():
            return {}
        with (self.folder / MATCHES).open("rb") as file:
            for text in file:
                with contextlib.suppress(ValueError, LookupError, TypeError):  # cut short, or not of these entrants
                    number, outcomes = numbers[tuple((line := json.loads(text))["match"])], _from_line(line)
                    stalled = outcomes.out or outcomes.strikes.total()
                    if not stalled or line["move_seconds"] == str(self._move_seconds):
                        kept[number] = outcomes
        return kept

    def keep(self, match: Match, outcomes: Outcomes) -> None:
        if self.folder:
            with (self.folder / MATCHES).open("ab") as file:
                file.write(_as_line(self._key(match), outcomes, self._move_seconds))
