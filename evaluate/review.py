"""Where an agent loses: what each of its choices cost, beside what a reference policy would have played.

Against the reference in every other seat, these costs add up to how far the agent falls short of par (the performance
difference lemma). Most of a game's luck is in neither side of a cost, so they can need fewer games than wins do.
"""

import heapq
import json
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from pubzoo.agents.analysis.analyser import Analyser
from pubzoo.agents.analysis.values import loss_range, measure_of
from pubzoo.agents.loader import AgentSpec, Player, find_analyser, find_player, strongest_policy
from pubzoo.arena.clock import MOVE_SECONDS
from pubzoo.arena.played import Played, Records, read_games
from pubzoo.arena.seating import Opponents, find_opponents
from pubzoo.envs.aec import replay
from pubzoo.envs.chronicle import Chronicle
from pubzoo.envs.core.engine import NO_ACTION
from pubzoo.envs.core.errors import BadInput, check_range, unknown
from pubzoo.envs.core.rng import MAX_SEED, derive_seed
from pubzoo.envs.core.table import NOBODY
from pubzoo.envs.position import Position
from pubzoo.envs.record import make_record
from pubzoo.envs.variant import Variant
from pubzoo.evaluate.compare import RESULT_FORMAT
from pubzoo.evaluate.intervals import Interval, mean_interval, within
from pubzoo.evaluate.people import MOST_STAND_INS
from pubzoo.evaluate.recording import Recorder
from pubzoo.evaluate.schedule import Referee

GAMES, MAX_GAMES = 200, 1_000_000
FEWEST_GAMES = 15  # for an interval: a game's loss is a sum of many choices', and so steadier than its margin
AGREES = 0.999  # a move that the reference plays this surely costs nothing
LAPS, CLOSER_LAPS = 288, 1024  # that each of two moves is played on for, over all its deals
WORST, SUSPECTS = 10, 20
STAND_INS = "random stand-ins"  # the kind of the moves played for a language model that named no legal one


@dataclass(frozen=True)
class Choice:
    """A move that the reference might not have made. It would most likely have played `instead`.

    `pubzoo.replay(choice.record, choice.move)` is the position. A `loss` below 0 means that the move was better.
    """

    move: int  # how many were made before it
    seat: int
    played: str
    instead: str
    kind: str
    loss: float
    loss_ci: Interval
    record: dict[str, Any] | None = field(default=None, repr=False)


@dataclass(frozen=True)
class Review:
    """What an agent's choices cost a game, beside those of `reference`, in the units of `measure`.

    `by_kind` splits `loss` by the kind of choice, and `worst` has the costliest choices, measured afresh.
    Intervals are 95%, or None from too few games.
    """

    game: str
    agent: str
    reference: str
    measure: str
    games: int
    unfinished: int  # of those games
    loss: float
    loss_ci: Interval | None
    by_kind: dict[str, float]
    by_kind_ci: dict[str, Interval | None]
    worst: list[Choice]
    forfeits: int = 0  # further games, in which an agent failed, and which are not reviewed
    stopped: str | None = None  # why there are fewer games than were asked for

    def as_json(self) -> dict[str, Any]:
        """All that `pubzoo review --json` writes."""
        return {"format": RESULT_FORMAT, **asdict(self)}


def _measured(analyser: Analyser, position: Position, action: int, laps: int, seed: int) -> tuple[float, Interval]:
    each = analyser.hooks.review_laps
    trials = analyser.trials(position, np.array([NO_ACTION, action]), np.random.default_rng(seed), each)
    trials.add(max(round(laps / max(each, 1)), 2))
    losses = trials.own[0] - trials.own[1]
    return float(losses.mean()), trials.interval(losses)


def _chronicle(played: Played) -> Chronicle:
    chronicle = Chronicle(played.variant, played.deal)
    chronicle.actions = list(played.actions)
    return chronicle


def choices(analyser: Analyser, played: Played, seats: Collection[int], seed: int = 0) -> Iterator[Choice]:
    """Those of these seats in one game, in order. Each is judged from what its seat knew."""
    position = _chronicle(played).opening()
    for number, action in enumerate(played.actions):
        seat = position.mover
        if seat in seats and position.mask.sum() > 1 and (probs := analyser.probabilities(position))[action] < AGREES:
            probs[action] = 0
            move, instead = position.move_name(action), position.move_name(int(probs.argmax()))
            kind = STAND_INS if number in played.stand_ins else analyser.hooks.kind(move, instead)
            own_seed = derive_seed(seed, "review", number, position.observation.tobytes())
            yield Choice(number, seat, move, instead, kind, *_measured(analyser, position, action, LAPS, own_seed))
        position.play(action)


class _Tally:
    """It keeps each game's losses by kind, and the games of only the worst few choices."""

    def __init__(self, reference: AgentSpec | None, seed: int) -> None:
        self._reference, self._seed = reference, seed
        self._analysers: dict[str, Analyser] = {}
        self._games: list[dict[str, float]] = []
        self._suspects: list[tuple[Choice, Played]] = []
        self._unfinished = self._choices = self._stand_ins = 0

    def __len__(self) -> int:
        return len(self._games)

    def analyser(self, variant: Variant) -> Analyser:
        if (options := json.dumps(variant.option_values())) not in self._analysers:
            if any(measure_of(variant) != known.measure for known in self._analysers.values()):
                raise BadInput("these records pay for different things, so their losses cannot be added; give a reward")
            self._analysers[options] = find_analyser(variant, self._reference)
        return self._analysers[options]

    def add(self, played: Played, seats: Collection[int]) -> None:
        """Several seats of one game count as their mean, since their losses are not independent."""
        found = list(choices(self.analyser(played.variant), played, seats, self._seed))
        losses: dict[str, float] = defaultdict(float)
        for choice in found:
            losses[choice.kind] += choice.loss / len(seats)
        self._games.append(losses)
        suspects = self._suspects + [(choice, played) for choice in found]
        self._suspects = heapq.nlargest(min(SUSPECTS, 5 * len(self._games)), suspects, lambda pair: pair[0].loss)
        position = _chronicle(played).opening()
        for number, action in enumerate(played.actions):
            if position.mover in seats and position.mask.sum() > 1:
                self._choices, self._stand_ins = self._choices + 1, self._stand_ins + (number in played.stand_ins)
            position.play(action)
        self._unfinished += position.mover != NOBODY

    def _looked_at_closer(self, choice: Choice, played: Played) -> Choice:
        """On new deals, since the worst of many noisy figures is too high."""
        record = make_record(_chronicle(played), stand_ins=played.stand_ins)
        position, seed = replay(record, choice.move).position, derive_seed(self._seed, "closer", choice.move)
        analyser, action = self.analyser(played.variant), played.actions[choice.move]
        loss, interval = _measured(analyser, position, action, CLOSER_LAPS, seed)
        return replace(choice, loss=loss, loss_ci=interval, record=record)

    def review(self, game: str, agent: str) -> Review:
        kinds = sorted({kind for losses in self._games for kind in losses})
        by_kind = {kind: np.array([losses.get(kind, 0.0) for losses in self._games]) for kind in kinds}
        by_kind = dict(sorted(by_kind.items(), key=lambda pair: -pair[1].mean()))
        totals = np.array([sum(losses.values(), 0.0) for losses in self._games])
        closer = [self._looked_at_closer(*suspect) for suspect in self._suspects if suspect[0].loss > 0]
        if (share := self._stand_ins / max(self._choices, 1)) > MOST_STAND_INS:
            agent = f"random moves ({share:.0%}) in place of {agent}"
        measure = next(iter(self._analysers.values())).measure
        return Review(
            game=game,
            agent=agent,
            reference=" or ".join(sorted({analyser.agent for analyser in self._analysers.values()})),
            measure=measure,
            games=len(totals),
            unfinished=self._unfinished,
            loss=float(totals.mean()),
            loss_ci=within(mean_interval(totals, FEWEST_GAMES), totals.mean(), loss_range(measure)),
            by_kind={kind: float(losses.mean()) for kind, losses in by_kind.items()},
            by_kind_ci={
                kind: within(mean_interval(own), own.mean(), loss_range(measure)) for kind, own in by_kind.items()
            },
            worst=heapq.nlargest(WORST, (choice for choice in closer if choice.loss > 0), lambda choice: choice.loss),
        )


def _reviewed_seats(played: Played, who: str | None) -> list[int]:
    """Those of that name. With none, the people's, or every seat where the record does not say who sat in it."""
    seats = range(played.variant.players)
    if who is not None:
        return [seat for seat in seats if who in (played.names[seat], played.variant.seat_names[seat])]
    return [seat for seat in seats if played.people[seat]] or list(seats)


def _recorded(variant: Variant, options: dict[str, Any], records: Records, who: Any) -> list[tuple[Played, list[int]]]:
    if not isinstance(who, str | None):
        raise BadInput(f"with records, the agent is the name of a person, an agent or a seat, not {who!r:.80}")
    wanted = {option: variant.option_values()[option] for option in options}
    games = [
        played
        for played in read_games(records, variant.game.id)
        if not played.taken_over
        and all(played.variant.option_values()[option] == value for option, value in wanted.items())
    ]
    if not games:
        raise BadInput(f"there is no record of {variant.game.id}{' with these options' * bool(options)} to review")
    if not (found := [(played, seats) for played in games if (seats := _reviewed_seats(played, who))]):
        names = {name for played in games for name in (*played.names, *played.variant.seat_names) if name}
        raise unknown("player", who, sorted(names))
    return found


def _review_records(
    variant: Variant, options: dict[str, Any], records: Records, who: Any, reference: Any, seed: int, referee: Referee
) -> Review:
    found, tally = _recorded(variant, options, records, who), _Tally(reference, seed)
    with referee.stopping(KeyboardInterrupt):
        for played, seats in found:
            tally.add(played, seats)
            referee.on_progress(len(tally), len(found))
    if not tally:
        raise referee.trouble()
    unnamed = "people" if any(any(game.people) for game, _ in found) else "every seat"
    return replace(tally.review(variant.game.id, str(who or unnamed)), stopped=referee.why_stopped)


def play_review(
    variant: Variant,
    options: dict[str, Any],
    agent: AgentSpec | Player | None,
    against: Opponents | None,
    games: int | None,
    seed: int,
    records: Records | None,
    reference: AgentSpec | None,
    workers: int | None,
    referee: Referee,
) -> Review:
    check_range("seed", seed, 0, MAX_SEED)
    if records is not None:
        if against is not None or games is not None:
            raise BadInput("records hold their own games: give records, or against and games, not both")
        return _review_records(variant, options, records, agent, reference, seed, referee)
    if agent is None:
        raise BadInput("give an agent to review, or records")
    games, tally = check_range("games", GAMES if games is None else games, 1, MAX_GAMES), _Tally(reference, seed)
    players = [find_player(agent, variant), *find_opponents(against or reference or strongest_policy(variant), variant)]
    tally.analyser(variant)  # so that a reference that is refused costs no games
    recorder = Recorder(variant, players, games, seed, workers, referee)
    with referee.stopping(), recorder as finished:
        for _, played in finished:
            tally.add(played, [0])
    if not tally:
        raise referee.trouble()
    return replace(
        tally.review(variant.game.id, players[0].name), forfeits=recorder.forfeits, stopped=referee.why_stopped
    )


def review(
    name: str,
    agent: AgentSpec | Player | None = None,
    against: Opponents | None = None,
    games: int | None = None,
    seed: int = 0,
    *,
    records: Records | None = None,
    reference: AgentSpec | None = None,
    workers: int | None = None,
    move_seconds: float = MOVE_SECONDS,
    progress: Callable[[float], None] = lambda done: None,
    **options: Any,
) -> Review:
    """What `agent`'s choices cost a game, beside those of `reference`, which is `pretrained` by default.

    The agent plays `games` games (200 by default) `against` one agent, or one for each other seat; by default, the
    reference. Or give `records`: a record, a file, a folder or a list of these. `agent` is then whose choices to
    review, by name or by seat; by default the people's, or else everyone's. `options` are the game's, and choose among
    records. `progress` is called with the share that is done.
    `workers` and `move_seconds` are as for `compare`. A game in which an agent fails is counted, but not reviewed.
    """
    variant, referee = Variant(name, options), Referee(move_seconds, lambda done, total: progress(done / total))
    found = play_review(variant, options, agent, against, games, seed, records, reference, workers, referee)
    referee.raise_or_warn(found, found.games + found.forfeits, found.forfeits)
    return found
