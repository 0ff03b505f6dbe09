"""People as a baseline: each person's results against each agent, from the games of the browser table."""

import functools
import hashlib
import json
import os
import statistics
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from pubzoo.agents.analysis.values import loss_range
from pubzoo.agents.networks.shipped import PRETRAINED, pretrained_names
from pubzoo.arena.journal import SUFFIX, TABLES, Journal, JournalGame
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.files import read_json
from pubzoo.envs.core.game import Game
from pubzoo.envs.core.table import NOBODY
from pubzoo.envs.drivers.aec import replay
from pubzoo.envs.variant import Variant
from pubzoo.evaluate.advice.game_notes import GameNotes, notes_path, read_notes
from pubzoo.evaluate.advice.habits import Habit, Lapse, sum_habits
from pubzoo.evaluate.stats.intervals import Interval, mean_interval, share_interval, within

PEOPLE_FORMAT = 1
OTHER_PEOPLE = "other people"
MOST_STAND_INS = 0.1  # of a language model's choices; past this, a result is not one against that model
_EDITION = " #"
_GAMES_REMEMBERED = 100_000
_ONCE_PRETRAINED = f"{PRETRAINED}:2"  # what that name meant while records could hold it without a number


@dataclass(frozen=True)
class PersonResult:
    """One person's games of one kind in which `against` held at least one other seat."""

    person: str
    game: str
    options: dict[str, Any]  # `players`, and any other that is not the default
    against: str
    hints: bool  # whether the person took any in these games
    games: int  # the abandoned ones too
    abandoned: int  # those that the person saw, and left in their own turn: each is a loss until it is finished
    truncated: int
    shared_wins: int  # each counts as its share
    win_rate: float
    win_rate_ci: Interval
    par: float
    # The person's score minus the mean of the others'. An abandoned game has no score, and leaving it out
    # would reward leaving, so there is then no margin.
    margin: float | None
    margin_ci: Interval | None  # None from too few games
    stand_in_share: float  # of the choices of `against`: random moves, where a language model named no legal one
    # What the person's choices cost a game, as `review` counts it, in the finished games that the coach has analysed.
    loss: float | None
    loss_ci: Interval | None
    loss_games: int
    loss_measure: str | None

    @property
    def opponent(self) -> str:
        """`against`, or what really played in its name."""
        if self.stand_in_share > MOST_STAND_INS:
            return f"random moves ({self.stand_in_share:.0%}) in place of {self.against}"
        return self.against + f" ({self.stand_in_share:.1%} random moves)" * (self.stand_in_share > 0)


@dataclass(frozen=True)
class PersonHabits:
    """The choices that the coach marked as costly, over all of one person's analysed games of one game.

    A habit's loss is against the best move, in the units of `measure`.
    """

    person: str
    game: str
    games: int
    measure: str
    habits: list[Habit]  # the costliest first


@dataclass(frozen=True)
class InPlay:
    """An unfinished game that nobody has left, and that therefore counts for nothing yet."""

    game: str
    people: list[str]
    to_move: str


@dataclass(frozen=True)
class People:
    results: list[PersonResult]
    habits: list[PersonHabits]
    in_play: list[InPlay]
    skipped: dict[str, str]  # each file that could not be counted, with the reason
    not_analysed: list[str]  # the records whose people the coach has yet to judge

    def as_json(self) -> dict[str, Any]:
        results = [
            asdict(result) | {"opponent": result.opponent, "options_in_words": options_in_words(result.options)}
            for result in self.results
        ]
        lists = {"habits": list(map(asdict, self.habits)), "in_play": list(map(asdict, self.in_play))}
        return {"format": PEOPLE_FORMAT, "results": results, **lists, "skipped": self.skipped}


class _Kind(NamedTuple):
    """Games that may be counted together."""

    person: str
    game: str
    options: str  # as JSON
    against: str
    hints: bool


class _Outcome(NamedTuple):
    win: float
    margin: float
    truncated: bool
    abandoned: bool
    opponents_choices: int
    stand_ins: int
    seat: int


class _Game(NamedTuple):
    checksum: str
    counted: list[tuple[_Kind, _Outcome]]  # if it is unfinished: once its mover has left
    unfinished: InPlay | None = None
    waits_for: int | None = None  # a person's seat


class _Loss(NamedTuple):
    measure: str
    amount: float


def people(records: str | os.PathLike[str]) -> People:
    """Win rates and margins with 95% intervals, from the folder that `pubzoo serve --records` wrote."""
    folder = Path(records)
    if not folder.is_dir():
        raise BadInput(f"there is no folder of records at {records}")
    journals = [Journal(folder, path.stem) for path in folder.glob(f"{TABLES}/*{SUFFIX}")]
    tables = [journal.path for journal in journals if not journal.record_path.exists()]
    outcomes, skipped, not_analysed, in_play = defaultdict(list), {}, [], []
    losses: dict[_Kind, list[_Loss]] = defaultdict(list)
    lapses: dict[tuple[str, str, str], dict[str, list[Lapse]]] = defaultdict(dict)  # by person, game and measure
    first_copies: dict[str, str] = {}
    spellings: dict[str, str] = {}  # "Ann" and "ann" are one person
    for path in [*sorted(folder.glob("*.json")), *sorted(tables)]:
        name = path.relative_to(folder).as_posix()
        try:
            checksum, counted, unfinished, waits_for = _read(path, _version(path))
        except (BadInput, OSError) as error:
            skipped[name] = str(error)
            continue
        if unfinished and (waits_for is None or Journal(folder, path.stem).is_present(waits_for)):
            in_play.append(unfinished)
            continue
        if counted and first_copies.setdefault(checksum, name) != name:
            skipped[name] = f"it is a copy of {first_copies[checksum]}"
            continue
        finished = bool(counted) and path.suffix != SUFFIX
        notes = _notes(path, checksum) if finished else None
        judged = notes.losses.keys() & notes.seats.keys() if notes else set()
        not_analysed += [name] * (finished and any(outcome.seat not in judged for _, outcome in counted))
        for kind, outcome in counted:
            kind = kind._replace(person=spellings.setdefault(kind.person.casefold(), kind.person))
            outcomes[kind].append(outcome)
            if notes and outcome.seat in notes.losses:
                losses[kind].append(_Loss(notes.measure, notes.losses[outcome.seat]))
            if notes and outcome.seat in notes.seats:
                own = [Lapse(one.habit, one.played, one.best, one.loss) for one in notes.seats[outcome.seat].costly]
                lapses[kind.person, kind.game, notes.measure][name] = own  # once, however many rows the game is in
    results = [_summed(kind, outcomes[kind], losses[kind]) for kind in sorted(outcomes)]
    habits = [
        PersonHabits(person, game, len(games), measure, found)
        for (person, game, measure), games in sorted(lapses.items())
        if (found := sum_habits(list(games.values())))
    ]
    return People(_told_apart(results), habits, in_play, skipped, not_analysed)


def _version(path: Path) -> tuple[int, int]:
    return (found := path.stat()).st_mtime_ns, found.st_size


def _notes(record: Path, checksum: str) -> GameNotes | None:
    return _read_notes(record, checksum, _version(notes_path(record))) if notes_path(record).exists() else None


@functools.lru_cache(_GAMES_REMEMBERED)
def _read_notes(record: Path, checksum: str, version: object) -> GameNotes | None:
    """Without the outlooks, which are too large to remember."""
    notes = read_notes(record, checksum)
    return notes and notes.model_copy(update={"outlooks": {}, "open_outlooks": {}})


@functools.lru_cache(_GAMES_REMEMBERED)
def _read(path: Path, version: object) -> _Game:
    """Remembered for each `version` of the file, since the page asks again and again."""
    if path.suffix != SUFFIX:
        record = read_json(path)
        env = replay(record)
        if not record.get("seats"):
            raise BadInput("it does not say who sat where")
        if env.legal_moves():
            raise BadInput("its game is not over")
        return _Game(record["checksum"], list(_outcomes(record)))
    game = JournalGame(Journal(path.parents[1], path.stem))
    record, mover = game.record(), game.env.position.mover
    names = [sitter.name for sitter in game.sitters if sitter.person]
    if mover == NOBODY or game.taken_over is not None or not names:  # if it is over, its record has been moved away
        return _Game(record["checksum"], [])
    if game.stopped:
        raise BadInput("an agent failed, so its table has stopped")
    if absent := [game.sitters[seat].name for seat in sorted(game.absent) if game.sitters[seat].person]:
        raise BadInput(f"{', '.join(absent)} {'has' if len(absent) == 1 else 'have'} not come to its table yet")
    in_play = InPlay(game.env.variant.game.id, names, game.sitters[mover].name)
    return _Game(record["checksum"], list(_outcomes(record)), in_play, mover if game.sitters[mover].person else None)


def _outcomes(record: dict[str, Any]) -> Iterator[tuple[_Kind, _Outcome]]:
    if record.get("taken_over") is not None:  # practice, with cards that the person may have seen
        return
    seats, env = record["seats"], replay(record, 0)
    position, movers, choices = env.position, [], Counter[int]()
    for move in record["moves"]:
        movers.append(position.mover)
        choices[position.mover] += int(position.mask.sum() > 1)
        env.step(move)
    movers.append(position.mover)  # who may have taken a hint, and then left
    hints, random_moves = set(record.get("hints") or ()), set(record.get("stand_ins") or ())
    hinted = {mover for made, mover in enumerate(movers) if made in hints}
    stand_ins = Counter(mover for made, mover in enumerate(movers) if made in random_moves)

    abandoned = position.mover != NOBODY  # the others cannot go on without the mover, so it is no loss of theirs
    counted = [seat for seat, sitter in enumerate(seats) if sitter["person"] and position.mover in (seat, NOBODY)]
    wins, scores = position.wins() * (not abandoned), position.table.scores[: len(seats)].astype(float)
    options = json.dumps(chosen_options(env.variant))
    names = [OTHER_PEOPLE if sitter["person"] else _agent(sitter, env.variant.game) for sitter in seats]
    for seat in counted:
        result = wins[seat], scores[seat] - np.delete(scores, seat).mean(), bool(position.table.truncated), abandoned
        for against in set(names[:seat] + names[seat + 1 :]):
            held = [other for other, name in enumerate(names) if name == against]
            yield (
                _Kind(seats[seat]["name"], env.variant.game.id, options, against, seat in hinted),
                _Outcome(*result, sum(choices[other] for other in held), sum(stand_ins[other] for other in held), seat),
            )


def recorded_name(agent: str, game: Game, fits: Callable[[str], bool] = lambda name: True) -> str:
    """`pretrained` by its number, which will mean the same policy in a later release."""
    name, at, request = agent.partition("@")  # a house rule plays `pretrained@any`
    numbered = (other + at + request for other in (pretrained_names(game) if name == PRETRAINED else ()))
    return next(filter(fits, numbered), agent)


def usual_name(agent: str, game: Game) -> str:
    name, at, request = agent.partition("@")
    return (PRETRAINED if name == recorded_name(PRETRAINED, game) else name) + at + request


def _agent(sitter: dict[str, Any], game: Game) -> str:
    """One name for one agent, however a record spells it."""
    name = os.path.normpath(sitter["name"]) if "/" in sitter["name"] else sitter["name"]
    name = usual_name(_ONCE_PRETRAINED if name == PRETRAINED else name, game)
    return f"{name}{_EDITION}{sitter['edition']}" if sitter.get("edition") else name


def _told_apart(results: list[PersonResult]) -> list[PersonResult]:
    """An agent's edition is named only where people have played more than one."""
    names = {result.against: result.against.partition(_EDITION)[0] for result in results}
    editions = Counter(names.values())
    return [
        replace(result, against=names[result.against]) if editions[names[result.against]] == 1 else result
        for result in results
    ]


def options_in_words(options: dict[str, Any]) -> list[str]:
    """A file, such as a card list, is told from others by a mark of its contents."""

    def words(name: str, value: Any) -> str:
        if isinstance(value, dict):
            return f"own {name} #{hashlib.sha256(json.dumps(value).encode()).hexdigest()[:6]}"
        if isinstance(value, bool):
            return name if value else f"no {name}"
        return f"{name} {' '.join(map(str, value)) if isinstance(value, list) else value}"

    named = [words(name, value).replace("_", " ") for name, value in options.items() if name != "players"]
    return [f"{options['players']} players", *named]


def chosen_options(variant: Variant) -> dict[str, Any]:
    """Without `reward`, which changes neither who wins nor the scores."""
    usual = Variant(variant.game.id, {}).option_values()
    changed = {name: value for name, value in variant.option_values().items() if value != usual[name]}
    return {"players": variant.players} | {name: value for name, value in changed.items() if name != "reward"}


def _summed(kind: _Kind, outcomes: list[_Outcome], losses: list[_Loss]) -> PersonResult:
    wins, margins, truncated, abandoned, opponents_choices, stand_ins, _ = np.array(outcomes, float).T
    measure = statistics.mode(loss.measure for loss in losses) if losses else None  # games may differ in `reward`
    amounts = np.array([loss.amount for loss in losses if loss.measure == measure])
    options, scored = json.loads(kind.options), not abandoned.any()
    return PersonResult(
        **kind._asdict() | {"options": options},
        games=len(outcomes),
        abandoned=int(abandoned.sum()),
        truncated=int(truncated.sum()),
        shared_wins=int(((wins > 0) & (wins < 1)).sum()),
        win_rate=float(wins.mean()),
        win_rate_ci=share_interval(wins),
        par=1 / options["players"],
        margin=float(margins.mean()) if scored else None,
        margin_ci=mean_interval(margins) if scored else None,
        stand_in_share=float(stand_ins.sum() / max(opponents_choices.sum(), 1)),
        loss=float(amounts.mean()) if losses else None,
        loss_ci=within(mean_interval(amounts), amounts.mean(), loss_range(measure)) if measure else None,
        loss_games=len(amounts),
        loss_measure=measure,
    )
