"""Where an agent loses: what each of its choices cost, beside what a reference policy would have played.

These costs add up to how far the agent falls short of the reference at that table (the performance difference lemma).
Most of a game's luck is in neither side of a cost, so they can need fewer games than wins do.
"""

import heapq
import json
import math
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field, replace
from typing import Any

import numpy as np

from pubzoo.agents.analysis.analyser import Analyser
from pubzoo.agents.analysis.values import WIN, loss_range, measure_of
from pubzoo.agents.loader import Against, AgentSpec, Player, find_analyser, find_player, strongest_policy
from pubzoo.arena.clock import MOVE_SECONDS
from pubzoo.arena.played import Played, Records, read_games
from pubzoo.arena.seating import Opponents, find_opponents, for_each_other_seat
from pubzoo.envs.core.errors import BadInput, check_range, unknown
from pubzoo.envs.core.rng import MAX_SEED, derive_seed
from pubzoo.envs.core.scene import counted
from pubzoo.envs.core.table import NOBODY
from pubzoo.envs.drivers.aec import replay
from pubzoo.envs.episodes.record import Sitter, make_record
from pubzoo.envs.variant import Variant
from pubzoo.evaluate.advice.choices import STAND_INS, Choice, choices, chronicle_of, game_loss, measured, opponents_in
from pubzoo.evaluate.advice.habits import NO_PROMISE, Habit, Lapse, habit_of, sum_habits
from pubzoo.evaluate.advice.wording import MARGIN, amount, listed, standing_in, units
from pubzoo.evaluate.compare import RESULT_FORMAT
from pubzoo.evaluate.matches.recording import Recorder
from pubzoo.evaluate.matches.referee import Referee
from pubzoo.evaluate.people import MOST_STAND_INS
from pubzoo.evaluate.stats.intervals import Interval, mean_interval, within
from pubzoo.terminal import Block, Printable, TitledTable

GAMES, MAX_GAMES = 200, 1_000_000
FEWEST_GAMES = 15  # for an interval: a game's loss is a sum of many choices', and so steadier than its margin
FEWEST_TO_WEIGH_LUCK = 50  # games; fewer may hold none of a weak player's wins
CLOSER_LAPS = 1024  # that each of two moves is played on for, in a second look
WORST, SUSPECTS = 10, 20
HABITS = 5  # that are printed
SELDOM = 0.5  # a move that the reference plays more often than this is its own, and no habit


@dataclass(frozen=True, repr=False)
class Review(Printable):
    """What an agent's choices cost a game, beside those of `reference`, in the units of `measure`.

    `by_kind` splits `loss` by the kind of choice, and `worst` has the costliest choices, measured afresh.
    `habits` group the moves that the reference would seldom make, costliest first. None is a promise of a gain.
    `margin_loss` is the margin a game that it gave away once the game was decided.
    `against` is who played on in the other seats, and `crowd_for` those for whom the crowd did.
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
    habits: list[Habit]
    worst: list[Choice]
    margin_loss: float
    margin_loss_ci: Interval | None
    against: list[str]
    crowd_for: list[str]
    forfeits: int = 0  # further games, in which an agent failed, and which are not reviewed
    stopped: str | None = None  # why there are fewer games than were asked for

    def blocks(self) -> Iterator[Block]:
        return _blocks(self)

    def as_json(self) -> dict[str, Any]:
        """All that `pubzoo review --json` writes."""
        return {"format": RESULT_FORMAT, **asdict(self)}


def loss_in_words(review: Review) -> str:
    games = counted(review.games, "game") + f", {review.unfinished:,} unfinished" * bool(review.unfinished)
    games += f", without {review.forfeits:,} in which an agent failed" * bool(review.forfeits)
    loss = amount(review.measure, review.loss, review.loss_ci)
    cost = f"{loss} {units(review.measure)} a game"
    beside = f"Beside {review.reference}'s against {listed(review.against)}"
    words = [f"{beside}, the choices of {review.agent} cost {cost}, over {games}."]
    if review.margin_loss_ci and review.margin_loss_ci[0] > 0:
        margin = amount(MARGIN, review.margin_loss, review.margin_loss_ci)
        words.append(f"Where the game was decided, they gave away {margin} {units(MARGIN)} a game.")
    return " ".join(words + [standing_in(review.crowd_for)] * bool(review.crowd_for))


def _cost(measure: str, choice: Choice) -> str:
    if choice.decided:
        return f"decided; margin {amount(MARGIN, choice.margin_loss, choice.margin_loss_ci)}"
    return amount(measure, choice.loss, choice.loss_ci)


def worst_table(review: Review) -> tuple[list[str], list[list[str]]]:
    rows = [
        [str(number), choice.played, choice.instead, choice.kind, _cost(review.measure, choice)]
        for number, choice in enumerate(review.worst, 1)
    ]
    return ["", "played", f"{review.reference} prefers", "kind", "loss (95%)"], rows


def _blocks(review: Review) -> Iterator[Block]:
    rows = [[kind, amount(review.measure, loss, review.by_kind_ci[kind])] for kind, loss in review.by_kind.items()]
    if not rows:
        yield loss_in_words(review)
        return
    yield TitledTable(loss_in_words(review), ["kind of choice", "loss a game (95%)"], rows)
    if review.habits:
        rows = [[str(own), amount(review.measure, own.loss, own.loss_ci)] for own in review.habits[:HABITS]]
        yield TitledTable(f"The costliest habits. {NO_PROMISE}", ["habit", "loss a game (95%)"], rows)
    if review.worst:
        yield TitledTable("The costliest choices", *worst_table(review))


@dataclass
class _Game:
    """Several seats of one game count as their mean, since their losses are not independent."""

    loss: float = 0
    luck: float = 0
    judged: dict[str, float] = field(default_factory=lambda: defaultdict(float))  # the sum of each kind's losses
    margin_loss: float = 0
    seats: int = 1
    lapses: list[Lapse] = field(default_factory=list)


def _totals(games: list[_Game]) -> np.ndarray:
    """Each game's loss. Where the values are poor, so is their luck, and only the share that helps is used."""
    losses, luck = np.array([(game.loss, game.luck) for game in games], float).T
    if len(games) < FEWEST_TO_WEIGH_LUCK or not np.ptp(luck):
        return losses
    return losses - np.clip(np.cov(losses, luck)[0, 1] / luck.var(ddof=1), 0, 1) * luck


def _by_kind(games: list[_Game], totals: np.ndarray) -> dict[str, np.ndarray]:
    """Each game's loss of each kind. What the judged losses miss of the whole is shared out by their sizes."""
    kinds = sorted({kind for game in games for kind in game.judged})
    judged = np.reshape([game.judged.get(kind, 0.0) for kind in kinds for game in games], (len(kinds), len(games)))
    sizes = np.abs(judged).sum(1, keepdims=True) + np.finfo(float).tiny
    losses = judged + sizes / sizes.sum() * (totals - judged.sum(0))
    return dict(sorted(zip(kinds, losses, strict=True), key=lambda pair: -pair[1].mean()))


class _Tally:
    """It keeps each game's losses by kind, and the games of only the worst few choices."""

    def __init__(self, reference: AgentSpec | None, seed: int) -> None:
        self._reference, self._seed = reference, seed
        self._analysers: dict[object, Analyser] = {}
        self._games: list[_Game] = []
        self._suspects: list[tuple[Choice, Played, Analyser]] = []
        self._crowd_for: set[str] = set()
        self._unfinished = self._choices = self._stand_ins = 0

    def __len__(self) -> int:
        return len(self._games)

    def analyser(self, variant: Variant, against: Against) -> Analyser:
        others = tuple(one if isinstance(one, str) else id(one) for one in against)
        if (key := (json.dumps(variant.option_values()), others)) not in self._analysers:
            if any(measure_of(variant) != known.measure for known in self._analysers.values()):
                raise BadInput("these records pay for different things, so their losses cannot be added; give a reward")
            self._analysers[key] = find_analyser(variant, self._reference, against=against)
        return self._analysers[key]

    def add(self, played: Played, tables: dict[int, Against]) -> None:
        """`tables` has the opponents of each seat that is reviewed."""
        game, variant = _Game(seats=len(tables)), played.variant
        lapses: dict[int, Choice] = {}
        for seat, against in tables.items():
            analyser = self.analyser(variant, against)
            found = list(choices(analyser, played, seat, self._seed))
            loss, luck = game_loss(analyser, played, seat, found, self._seed)
            game.loss, game.luck = game.loss + loss / len(tables), game.luck + luck / len(tables)
            for choice in found:
                game.judged[choice.kind] += choice.loss / len(tables)
                game.margin_loss += choice.margin_loss * choice.decided / len(tables)
            lapses |= {one.move: one for one in found if one.probability < SELDOM and one.kind != STAND_INS}
            self._suspects += [(choice, played, analyser) for choice in found if choice.cost > (0, 0)]
            stood_for = ((seat + place) % variant.players for place in analyser.lineup.crowd_for)
            self._crowd_for |= {played.names[other] or variant.seat_names[other] for other in stood_for}
        self._games.append(game)
        self._suspects = heapq.nlargest(min(SUSPECTS, 5 * len(self._games)), self._suspects, lambda one: one[0].cost)
        position = chronicle_of(played).opening()
        for number, action in enumerate(played.actions):
            if position.mover in tables and position.mask.sum() > 1:
                self._choices, self._stand_ins = self._choices + 1, self._stand_ins + (number in played.stand_ins)
            if lapse := lapses.get(number):
                habit = habit_of(position, lapse.played, lapse.instead)
                game.lapses.append(Lapse(habit, lapse.played, lapse.instead, lapse.loss))
            position.play(action)
        self._unfinished += position.mover != NOBODY

    def _looked_at_closer(self, choice: Choice, played: Played, analyser: Analyser) -> Choice:
        """On new deals, since the worst of many noisy figures is too high."""
        known = zip(played.names, played.people, strict=True)
        seats = [Sitter(name=name, person=bool(person)) for name, person in known if name]
        record = make_record(chronicle_of(played), seats, stand_ins=played.stand_ins)
        position, seed = replay(record, choice.move).position, derive_seed(self._seed, "closer", choice.move)
        figures = measured(analyser, position, played.actions[choice.move], CLOSER_LAPS, seed)
        return replace(choice, **figures, record=record)

    def review(self, game: str, agent: str, most: float = math.inf) -> Review:
        """`most` is all that there was to lose, where that is known."""
        analysers, totals = list(self._analysers.values()), _totals(self._games)
        interval, margins = mean_interval(totals, FEWEST_GAMES), np.array([one.margin_loss for one in self._games])
        if interval and interval[0] > most:
            interval = most - (interval[1] - interval[0]) / 2, most
        totals -= max(totals.mean() - most, 0)
        loss, by_kind = min(float(totals.mean()), most), _by_kind(self._games, totals)
        closer = [self._looked_at_closer(*suspect) for suspect in self._suspects]
        if (share := self._stand_ins / max(self._choices, 1)) > MOST_STAND_INS:
            agent = f"random moves ({share:.0%}) in place of {agent}"
        least, highest = loss_range(analysers[0].measure)
        possible = least, min(highest, most)
        return Review(
            game=game,
            agent=agent,
            reference=" or ".join(sorted({analyser.agent for analyser in analysers})),
            measure=analysers[0].measure,
            games=len(totals),
            unfinished=self._unfinished,
            loss=loss,
            loss_ci=within(interval, loss, possible),
            by_kind={kind: float(losses.mean()) for kind, losses in by_kind.items()},
            by_kind_ci={kind: within(mean_interval(own), own.mean(), possible) for kind, own in by_kind.items()},
            habits=sum_habits([one.lapses for one in self._games], [one.seats for one in self._games]),
            worst=heapq.nlargest(WORST, (one for one in closer if one.cost > (0, 0)), lambda one: one.cost),
            margin_loss=float(margins.mean()),
            margin_loss_ci=mean_interval(margins, FEWEST_GAMES),
            against=sorted({name for analyser in analysers for name in analyser.against}),
            crowd_for=sorted(self._crowd_for),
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
    variant: Variant,
    options: dict[str, Any],
    records: Records,
    who: Any,
    against: Opponents | None,
    reference: Any,
    seed: int,
    referee: Referee,
) -> Review:
    found, tally = _recorded(variant, options, records, who), _Tally(reference, seed)
    with referee.stopping(KeyboardInterrupt):
        for played, seats in found:
            given = against and for_each_other_seat(against, played.variant)
            unnamed = reference or strongest_policy(played.variant).name
            tally.add(played, {seat: given or opponents_in(played, seat, unnamed) for seat in seats})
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
        if games is not None:
            raise BadInput("records hold their own games: give records or games, not both")
        return _review_records(variant, options, records, agent, against, reference, seed, referee)
    if agent is None:
        raise BadInput("give an agent to review, or records")
    games, tally = check_range("games", GAMES if games is None else games, 1, MAX_GAMES), _Tally(reference, seed)
    players = [find_player(agent, variant), *find_opponents(against or reference or strongest_policy(variant), variant)]
    analyser = tally.analyser(variant, players[1:])  # now, so that a reference that is refused costs no games
    at_par = analyser.measure == WIN and len(set(analyser.lineup.policies)) == 1
    recorder = Recorder(variant, players, games, seed, workers, referee)
    with referee.stopping(), recorder as finished:
        for _, played in finished:
            tally.add(played, {0: players[1:]})
    if not tally:
        raise referee.trouble()
    return replace(
        tally.review(variant.game.id, players[0].name, 1 / variant.players if at_par else math.inf),
        forfeits=recorder.forfeits,
        stopped=referee.why_stopped,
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
    reference. Each choice is judged against those, and the crowd stands in for any that cannot be rolled out.
    Or give `records`: a record, a file, a folder or a list of these. Their seats say who the opponents were, unless
    `against` does. `agent` is then whose choices to review, by name or by seat; by default the people's, or else
    everyone's. `options` are the game's, and choose among records. `progress` is called with the share that is done.
    `workers` and `move_seconds` are as for `compare`. A game in which an agent fails is counted, but not reviewed.
    """
    variant, referee = Variant(name, options), Referee(move_seconds, lambda done, total: progress(done / total))
    found = play_review(variant, options, agent, against, games, seed, records, reference, workers, referee)
    referee.raise_or_warn(found, found.games + found.forfeits, found.forfeits)
    return found
