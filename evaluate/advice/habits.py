"""Habits: an agent's costly choices, grouped by which way they went and in what situation."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pubzoo.agents.analysis.hooks import verb
from pubzoo.agents.cards.kinds import advice_of, by_place
from pubzoo.agents.cards.words import Direction, Views
from pubzoo.envs.episodes.position import Position
from pubzoo.evaluate.stats.intervals import Interval, mean_interval

NO_PROMISE = "Habits act on each other, so mending one may gain more or less than its loss: measure that by play."


class Lapse(NamedTuple):
    """One judged choice. It is plain data: JSON stores it as a list, and `sum_habits` takes either."""

    habit: str
    played: str
    instead: str
    loss: float


@dataclass(frozen=True)
class Habit:
    """`times` and `loss` are a game. `played` and `instead` are the words that its moves share, such as "buy Stout".

    Each choice is judged as if all later ones were made well, so `loss` is not what mending it alone would gain.
    """

    text: str
    played: str
    instead: str
    times: float
    loss: float
    loss_ci: Interval | None

    def __str__(self) -> str:
        return f"{self.text}, {self.times:.{0 if self.times >= 9.95 else 1 if self.times >= 0.1 else 2}f} times a game"


def _standing(position: Position) -> str:
    scores = position.table.scores[: position.variant.players]
    lead = scores[position.mover] - np.delete(scores, position.mover).max()
    return "while ahead" if lead > 0 else "while behind" if lead < 0 else "while level"


def _by_ways(position: Position, played: int, instead: int) -> Direction | None:
    """From the first kind of choice that has both moves, and a way that tells them apart."""
    variant = position.variant
    advice, views = advice_of(variant.game), Views.of(variant, position.observation[None])
    if direction := advice.direction(views[0], variant.options, played, instead):
        return direction
    for kind in advice.kinds:
        legal = kind.legal(views, position.mask[None])
        if legal[0, played] and legal[0, instead]:
            ways = list(zip(kind.ways, kind.moves(views, legal)[0], strict=True))
            did, better = (
                next((way.words for way, moves in ways if moves[one] and not moves[other]), "")
                for one, other in ((played, instead), (instead, played))
            )
            if did or better:
                return Direction(did, better, kind.situation(views[0]) if kind.situation else "")
    return None


def _by_names(position: Position, played: str, instead: str) -> Direction:
    if verb(played) != verb(instead):
        return Direction(f"play {verb(played)}", f"play {verb(instead)}")
    seats = position.variant.seat_names[position.mover :] + position.variant.seat_names[: position.mover]
    return Direction(f"play {by_place(played, seats)}", f"play {by_place(instead, seats)}")


def _does(command: str) -> str:
    first, space, rest = command.partition(" ")
    return f"{first}{'es' if first.endswith(('s', 'ch', 'o')) else 's'}{space}{rest}"


def habit_of(position: Position, played: str, instead: str) -> str:
    """The habit that a move shows, beside a better one. It tells only what the mover could see."""
    moves = position.legal_moves()
    did, better, situation = _by_ways(position, moves[played], moves[instead]) or _by_names(position, played, instead)
    situation = situation or _standing(position)
    if not did:
        return f"does not {better} {situation}"
    return f"{_does(did)} {situation} rather than {better or 'choose another'}"


def _shared_words(moves: Sequence[str]) -> str:
    columns = zip(*(move.split(" ") for move in moves), strict=False)
    words = [own[0] for own in itertools.takewhile(lambda own: len(set(own)) == 1, columns)]
    return " ".join(words) or " or ".join(sorted(set(map(verb, moves))))


def sum_habits(games: Sequence[Iterable[Sequence]], seats: Sequence[int] | None = None) -> list[Habit]:
    """Those that cost anything, costliest first. `games` has the lapses of each game, even of one that had none.

    Where a game's lapses are those of several seats, `seats` says of how many, and they count as their mean.
    """
    found: dict[str, list[tuple[int, Lapse]]] = defaultdict(list)
    for game, lapses in enumerate(games):
        for lapse in map(Lapse._make, lapses):
            found[lapse.habit].append((game, lapse))
    habits, shares = [], 1 / np.array(seats or [1] * len(games))
    for text, own in found.items():
        numbers, lapses = zip(*own, strict=True)
        losses = np.bincount(numbers, [lapse.loss for lapse in lapses], len(games)) * shares
        played, instead = (_shared_words([getattr(lapse, side) for lapse in lapses]) for side in ("played", "instead"))
        times = float(shares[list(numbers)].sum() / len(games))
        habits.append(Habit(text, played, instead, times, float(losses.mean()), mean_interval(losses)))
    return sorted((habit for habit in habits if habit.loss > 0), key=lambda habit: -habit.loss)
