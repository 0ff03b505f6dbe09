"""Tournaments: each agent alone against a table of each other agent, and ratings from the results."""

if __name__ == "__main__":
    from pubzoo.script import run_command

    run_command("tournament")

import contextlib
import dataclasses
import itertools
import math
import os
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

import jinja2
import numpy as np

from pubzoo.agents.checked import BotFailure
from pubzoo.agents.loader import Player
from pubzoo.arena.clock import MOVE_SECONDS
from pubzoo.arena.entrant import close_servers
from pubzoo.arena.room import runs_batched
from pubzoo.envs.core.errors import BadInput, plain
from pubzoo.envs.core.files import write_whole
from pubzoo.envs.core.rng import derive_seed
from pubzoo.envs.variant import Variant
from pubzoo.evaluate.compare import (
    MOST_INVALID,
    RESULT_FORMAT,
    Comparison,
    Failure,
    evaluation_seed,
    measure_of,
    raise_or_warn,
    result_in_words,
    summarise_all,
)
from pubzoo.evaluate.matches.match import Match, check_games, games_within_calls
from pubzoo.evaluate.matches.outcomes import decisions_a_seat
from pubzoo.evaluate.matches.referee import Referee
from pubzoo.evaluate.stats.wording import MEASURES, NOT_SCORED, in_words, signed
from pubzoo.evaluate.tournaments.entrants import Entrants, Unloadable, find_entrants, has_folder
from pubzoo.evaluate.tournaments.folder import RESULTS, About, Journal, free_folder, log_path
from pubzoo.evaluate.tournaments.ratings import Rating, rate
from pubzoo.outputs import check_output, save_record, write_csv
from pubzoo.terminal import Block, Printable, Table, TitledTable
from pubzoo.workers.pool import count_workers, usable_cores

GAMES = 2000
MOST_COLUMNS = 8  # of a printed cross table
FOLDER_DECISIONS = 5_000_000  # in all of a folder's matches, by default
BOT_DECISIONS_A_SECOND = 40_000  # of simple bots, on one core


@dataclass(frozen=True, repr=False)
class Tournament(Printable):
    """`matches[a, b]` is the Comparison of `a` alone against a table of `b`."""

    variant: Variant
    agents: list[str]
    games: int
    seed: int
    matches: dict[tuple[str, str], Comparison]
    about: About = field(compare=False)
    stopped: str | None = None  # why some games were not played
    left_out: dict[str, str] = field(default_factory=dict)  # submissions that did not enter, each with the reason
    logs: dict[str, str] = field(default_factory=dict, compare=False)  # what each entrant printed
    folder: Path | None = field(default=None, compare=False)  # where its matches are kept

    @property
    def failures(self) -> list[Failure]:
        """Each agent's first in each match."""
        return [failure for match in self.matches.values() for failure in match.failures]

    def total(self, agent: str, count: str) -> int:
        """An agent's "forfeits", "invalid_replies" or "text_choices", alone and as the table."""
        sides = ((agent == one, agent == rest, match) for (one, rest), match in self.matches.items())
        return sum(alone * getattr(m, count) + table * getattr(m, f"opponents_{count}") for alone, table, m in sides)

    def _is_scored(self, agent: str) -> bool:
        return self.total(agent, "invalid_replies") <= MOST_INVALID * self.total(agent, "text_choices")

    def ratings(self) -> list[Rating]:
        """Best first, with a mean of 0. They follow the reward: Elo from win rates, or points from margins.

        A text agent is left out if over a tenth of its moves were random, and so is an agent of a stopped tournament
        that has yet to play both alone and as the table.
        """
        return list(self._ratings)

    @cached_property
    def _ratings(self) -> list[Rating]:
        rated = {one for one, _ in self.matches} & {rest for _, rest in self.matches}
        rated = set(filter(self._is_scored, rated))
        matches = [match for pair, match in self.matches.items() if rated.issuperset(pair)]
        return rate(self.agents, matches, measure_of(self.variant))

    def _standings(self) -> list[dict[str, Any]]:
        """A row an agent, best first. Its `win_rate` or `margin` is the mean of the matches that it played alone."""
        measure, ratings = measure_of(self.variant), {rating.agent: rating for rating in self._ratings}
        causes, rows = {failure.agent: failure.cause for failure in self.failures[::-1]}, []
        for rank, name in enumerate(dict.fromkeys([*ratings, *self.agents]), 1):
            alone = [m.result(measure)[0] for m in self.matches.values() if m.agent == name and not m.unscored]
            rated = ratings.get(name)
            low, high = (rated and rated.rating_ci) or (None, None)
            row: dict[str, Any] = {"rank": rated and rank, "agent": name, "rating": rated and rated.rating}
            row |= {"rating_low": low, "rating_high": high}
            row[measure] = float(np.mean(alone)) if rated and alone else None
            row["games"] = sum(match.games for pair, match in self.matches.items() if name in pair)
            row |= {count: self.total(name, count) for count in ("forfeits", "invalid_replies")}
            rows.append(row | {"failure": causes.get(name), "stopped": self.stopped})
        return rows

    def _rating_in_words(self, agent: str) -> str:
        digits = 0 if measure_of(self.variant) == "win_rate" else 2
        return next((signed(r.rating, r.rating_ci, digits) for r in self._ratings if r.agent == agent), NOT_SCORED)

    def _counts(self) -> dict[str, str]:
        counts = {"forfeits": "forfeited", "invalid_replies": "random moves"}
        return {count: words for count, words in counts.items() if any(self.total(n, count) for n in self.agents)}

    def standings(self) -> Table:
        """A row an agent, best first: its rating, its mean result alone against the others, its games and forfeits."""
        measure, counts = measure_of(self.variant), {"games": "games"} | self._counts()
        return ["rank", "agent", "rating (95%)", f"{MEASURES[measure]} alone", *counts.values()], [
            [
                str(row["rank"] or "-"),
                row["agent"],
                self._rating_in_words(row["agent"]),
                "-" if row[measure] is None else in_words(measure, row[measure], None),
                *(str(row[count]) for count in counts),
            ]
            for row in self._standings()
        ]

    def cross_table(self, margins: bool = False) -> Table:
        """A row an agent, best first: its rating, its forfeits, and its result alone against each column's agent."""
        names, counts = [row["agent"] for row in self._standings()], self._counts()

        def row(name: str) -> list[str]:
            matches = (self.matches.get((name, other)) for other in names)
            results = [result_in_words(m, "margin" if margins else "win_rate") if m else "-" for m in matches]
            return [name, self._rating_in_words(name), *(str(self.total(name, count)) for count in counts), *results]

        return ["agent", "rating", *counts.values(), *(f"against {name}" for name in names)], list(map(row, names))

    def blocks(self) -> Iterator[Block]:
        size = f"{self.variant.game.id}, {self.variant.players} players, {self.games:,} games"
        if len(self.agents) > MOST_COLUMNS:
            yield TitledTable(f"{size} a match", *self.standings())
            return
        title = f"{size} a cell: the row's agent alone"
        if self.variant.options.reward != "win":
            yield TitledTable(f"{title}. Margin (95%), which the ratings follow", *self.cross_table(margins=True))
        yield TitledTable(f"{title}. Win rate (95%); par is {1 / self.variant.players:.1%}", *self.cross_table())

    def write(self, folder: str | os.PathLike[str]) -> Path:
        """Write `index.html`, `standings.csv`, `matches.csv` and a record of each failure. Returns the page.

        If the folder holds another tournament, they go to FOLDER-2 or the next that is free.
        """
        check_output(folder, folder=True)
        folder, standings, measure = free_folder(Path(folder), self.about), self._standings(), measure_of(self.variant)
        page_file, standings_file, matches_file = (folder / name for name in RESULTS)
        self.about.write(folder)
        write_csv(standings_file, [list(standings[0]), *(list(row.values()) for row in standings)])
        write_csv(matches_file, self.as_csv())
        for name, printed in self.logs.items():
            write_whole(log_path(folder, name), printed)
        names, par = [row["agent"] for row in standings], 1 / self.variant.players * (measure == "win_rate")
        widest = max(abs(match.result(measure)[0] - par) for match in self.matches.values()) or 1

        def cell(match: Comparison | None) -> tuple[str, float, str]:
            if not match or match.unscored:
                return "", 0, NOT_SCORED if match else ""
            value, forfeits = match.result(measure)[0], match.forfeits + match.opponents_forfeits
            details = f"{match.agent} against {match.against}: {result_in_words(match, measure)}, {forfeits} forfeited"
            return f"{100 * value:.0f}" if par else f"{value:+.1f}", (value - par) / widest, details

        failures = {failure.agent: failure for failure in self.failures[::-1]}
        loader = jinja2.FileSystemLoader(Path(__file__).with_name("tournaments"))
        page = jinja2.Environment(loader=loader, autoescape=True, finalize=plain).get_template("tournament.html.jinja")
        text = page.render(
            title=f"{self.variant.game.id}: {len(names)} agents, {self.games:,} games a match",
            stopped=self.stopped,
            standings=self.standings(),
            left_out=self.left_out,
            failures=[
                (name, failure.cause, failure.record and save_record(failure.record, folder, "failure").name)
                for name, failure in sorted(failures.items())
            ],
            measure="win rate, in percent," if par else "margin",
            cross={name: [cell(self.matches.get((name, other))) for other in names] for name in names},
        )
        write_whole(page_file, text)
        return page_file

    def as_json(self) -> dict[str, Any]:
        return {
            "format": RESULT_FORMAT,
            "game": self.variant.game.id,
            "options": self.variant.option_values(),
            **{name: getattr(self, name) for name in ("games", "seed", "agents", "left_out", "stopped")},
            "matches": [match.as_json() for match in self.matches.values()],
            "rated_by": measure_of(self.variant),
            "ratings": [dataclasses.asdict(rating) for rating in self.ratings()],
            "forfeits": {name: self.total(name, "forfeits") for name in self.agents},
            "failures": [dataclasses.asdict(failure) for failure in self.failures],
        }

    def as_csv(self) -> list[list[Any]]:
        """A header, and a row a match."""
        ratings, rows = {rating.agent: rating.rating for rating in self.ratings()}, []
        figures = [("win_rate", "win"), ("margin", "margin")][:: 1 if measure_of(self.variant) == "win_rate" else -1]
        counts = [side + name for name in ("forfeits", "invalid_replies") for side in ("", "opponents_")]
        for match in (match.as_json() for match in self.matches.values()):
            row = {name: match[name] for name in ("agent", "against", "games", "truncated")}
            for figure, short in figures:
                low, high = match[f"{figure}_ci"] or (None, None)
                row |= {figure: match[figure], f"{short}_low": low, f"{short}_high": high}
            row |= {"agent_rating": ratings.get(match["agent"])} | {name: match[name] for name in counts}
            rows.append(row | {"stopped": self.stopped})
        return [list(rows[0]), *(list(row.values()) for row in rows)]


def _default_games(players: list[Player], variant: Variant, of_folder: bool) -> int:
    seats = players * (len(players) - 1) * variant.players
    rounds = int(FOLDER_DECISIONS / (decisions_a_seat(variant) * len(seats) * variant.players))
    return games_within_calls(variant, seats, min(max(rounds, 2) * variant.players, GAMES) if of_folder else GAMES)


def _estimate(matches: list[Match], workers: int | None) -> str:
    variant, games, cores = matches[0].variant, matches[0].games, min(count_workers(workers) or 1, usable_cores())
    decisions = sum(games * decisions_a_seat(variant) * variant.players for m in matches if not runs_batched(m.players))
    minutes = math.ceil(decisions / BOT_DECISIONS_A_SECOND / cores / 60) or 1
    return f"{len(matches):,} matches of {games:,} games: about {minutes:,} min for simple bots, with {cores} at a time"


def in_rounds(players: list[Player]) -> Iterator[tuple[Player, Player]]:
    """Each agent alone and each table, by the circle method: in a round, every agent meets one other, both ways."""
    fixed, *turning = [None] * (len(players) % 2) + players  # type: ignore[operator]
    for shift in range(len(turning)):
        circle = [fixed, *turning[shift:], *turning[:shift]]
        for one, other in zip(circle[: len(circle) // 2], circle[::-1], strict=False):
            yield from [(one, other), (other, one)] if one and other else ()


def play_tournament(
    variant: Variant,
    agents: Entrants,
    games: int | None,
    seed: int,
    workers: int | None,
    ray_address: str | None,
    referee: Referee,
    out: Path | None = None,
    out_is_default: bool = False,
    tell: Callable[[str], None] = lambda news: None,
) -> Tournament:
    """A default `out` gives way to another tournament that it holds."""
    if workers and ray_address:
        raise BadInput("give workers or ray_address, not both: a cluster has its own workers")
    check_output(out, folder=True)
    games, seeds = games if games is None else check_games(games), evaluation_seed(seed)
    with contextlib.ExitStack() as playing:
        playing.callback(close_servers)
        entrants = find_entrants(agents, variant, workers, referee.move_seconds)
        players, about = entrants.players, About.of(variant, entrants, games, seed)
        journal = Journal(free_folder(out, about) if out and out_is_default else out, about, referee.move_seconds)
        playing.enter_context(journal.held(_default_games(players, variant, has_folder(agents))))
        games, referee.on_output = journal.about.games or GAMES, journal.log
        for player in players:
            if isinstance(player.source, Unloadable):
                referee.put_out(player.name, player.source.cause)
                journal.log(player.name, "" if journal.logs.get(player.name) else player.source.printed)
        # A pair's deals follow from its names, so that no other entrant changes them.
        matches = [
            Match(variant, one, [rest] * (variant.players - 1), games, derive_seed(seeds, ascii([one.name, rest.name])))
            for one, rest in in_rounds(players)
        ]
        kept = journal.kept(matches)
        for path, reason in entrants.left_out.items():
            tell(f"{path} is left out: {reason}.")
        if kept:
            tell(f"Going on from {len(kept):,} of {len(matches):,} matches, which {journal.folder} holds.")
        if (left := [m for n, m in enumerate(matches) if n not in kept]) and not (runs_batched(players) or ray_address):
            tell(f"{len(players)} agents play {_estimate(left, workers)}.")
        played = summarise_all(matches, referee.play(matches, workers, ray_address, kept, journal.keep), referee)
    names, by_pair = list(entrants.entries), {(result.agent, result.against): result for result in played.values()}
    results = {pair: by_pair[pair] for pair in itertools.permutations(names, 2) if pair in by_pair}
    firsts = (failure for match in [*results.values()][::-1] for failure in match.failures)
    referee.failures |= {own.agent: BotFailure(own.agent, own.cause, own.record) for own in firsts}  # as on the page
    logs = {name: printed.decode(errors="replace") for name, printed in journal.logs.items() if printed}
    details = journal.about, referee.why_stopped, entrants.left_out, logs, journal.folder
    return Tournament(variant, names, games, seed, results, *details)


def tournament(
    name: str,
    agents: Entrants,
    games: int | None = None,
    seed: int = 0,
    workers: int | None = None,
    ray_address: str | None = None,
    *,
    move_seconds: float = MOVE_SECONDS,
    out: str | os.PathLike[str] | None = None,
    **options: Any,
) -> Tournament:
    """Each agent alone against a table of each other agent, for `games` games. `options` are the game's.

    `agents` is a list, a dict that names them, or a folder of bots' files, which may also stand in the list.
    `games` is 2,000 by default, or as many as a language model's cap on calls allows, or for a folder as many as
    simple bots play in a few minutes.
    With `out`, each match is kept in that folder as it ends, and the same call goes on from there.
    `workers` and `move_seconds` are as for `compare`, but no agent's failure is ever raised.
    """
    referee, folder = Referee(move_seconds), None if out is None else Path(out)
    result = play_tournament(Variant(name, options), agents, games, seed, workers, ray_address, referee, folder)
    if folder:
        result.write(folder)
    for path, reason in result.left_out.items():
        warnings.warn(f"{path} is left out: {reason}", stacklevel=2)
    raise_or_warn(result, result.matches.values(), referee, lenient=True)
    return result
