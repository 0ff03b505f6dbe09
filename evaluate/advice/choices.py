"""What each of a seat's choices in one game cost, beside what the analyser's agent would have played there."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from pubzoo.agents.analysis.analyser import Analyser
from pubzoo.agents.analysis.rollouts import with_new_luck
from pubzoo.agents.analysis.values import VALUE
from pubzoo.agents.loader import AgentSpec, agent_names
from pubzoo.agents.networks.greedy import GREEDY
from pubzoo.agents.networks.policy_file import ANY_OPTIONS
from pubzoo.arena.played import Played
from pubzoo.envs.core.engine import NO_ACTION
from pubzoo.envs.core.options import MAX_STEPS
from pubzoo.envs.core.records import Doubles, Longs
from pubzoo.envs.core.rng import derive_seed
from pubzoo.envs.core.table import NOBODY
from pubzoo.envs.episodes.chronicle import Chronicle
from pubzoo.envs.episodes.position import Position
from pubzoo.evaluate.stats.intervals import Interval

AGREES = 0.999  # a move that the reference plays this surely costs nothing
LAPS = 288  # that each of two moves is played on for, over all its deals
STAND_INS = "random stand-ins"  # the kind of the moves played for a language model that named no legal one
WHOLE_GAMES, LAPS_A_STEP = 192, 48  # the rollouts of `game_loss`, from its first position and from each after
UNLIKE = 1e-6  # whoever made a move that a policy gives less than this was not that policy


@dataclass(frozen=True)
class Choice:
    """A move that the reference might not have made. It would most likely have played `instead`.

    `pubzoo.replay(choice.record, choice.move)` is the position. A `loss` below 0 means that the move was better.
    Where the game was `decided`, only `margin_loss` tells the two apart.
    """

    move: int  # how many were made before it
    seat: int
    played: str
    instead: str
    kind: str
    loss: float
    loss_ci: Interval
    decided: bool
    margin_loss: float
    margin_loss_ci: Interval
    probability: float  # that the reference plays it
    record: dict[str, Any] | None = field(default=None, repr=False)

    @property
    def cost(self) -> tuple[float, float]:
        """For ranking choices. It is above (0, 0) if the move was worse."""
        return (0, self.margin_loss) if self.decided else (self.loss, 0)


def chronicle_of(played: Played) -> Chronicle:
    chronicle = Chronicle(played.variant, played.deal)
    chronicle.actions = list(played.actions)
    return chronicle


def opponents_in(played: Played, seat: int, unnamed: AgentSpec | None = None) -> list[AgentSpec | None]:
    """A record's other seats, clockwise, as `find_analyser` takes them. No file that a record names is opened."""
    players, wishes = played.variant.players, ("", f"@{ANY_OPTIONS}", f"@{GREEDY}")
    ours = {name + wish for name in agent_names(played.variant.game) for wish in wishes}

    def sitter(other: int) -> AgentSpec | None:
        if (name := played.names[other]) is None:
            return unnamed
        return name if name in ours and not played.people[other] else None

    return [sitter((seat + place) % players) for place in range(1, players)]


def measured(analyser: Analyser, position: Position, action: int, laps: int, seed: int) -> dict[str, Any]:
    """The figures of a Choice."""
    each = analyser.hooks.review_laps
    trials = analyser.trials(position, np.array([NO_ACTION, action]), np.random.default_rng(seed), each)
    trials.add(max(round(laps / max(each, 1)), 2))
    losses, margins = trials.own[0] - trials.own[1], trials.margins[0] - trials.margins[1]
    return {
        "loss": float(losses.mean()),
        "loss_ci": trials.loss_interval(losses),
        "decided": bool(trials.level().any()),
        "margin_loss": float(margins.mean()),
        "margin_loss_ci": trials.interval(margins),
    }


def choices(analyser: Analyser, played: Played, seat: int, seed: int = 0) -> Iterator[Choice]:
    """In order. Each is judged from what the seat knew."""
    position = chronicle_of(played).opening()
    for number, action in enumerate(played.actions):
        chooses = position.mover == seat and position.mask.sum() > 1
        if chooses and (probs := analyser.probabilities(position))[action] < AGREES:
            probability, probs[action] = float(probs[action]), 0
            move, instead = position.move_name(action), position.move_name(int(probs.argmax()))
            kind = STAND_INS if number in played.stand_ins else analyser.hooks.kind(move, instead)
            own_seed = derive_seed(seed, "review", number, position.observation.tobytes())
            figures = measured(analyser, position, action, LAPS, own_seed)
            yield Choice(number, seat, move, instead, kind, probability=probability, **figures)
        position.play(action)


def _is_the_lineups(analyser: Analyser, positions: Sequence[Position], actions: Longs, seat: int) -> bool:
    """Whether the other seats' moves are those of the policies that play them in rollouts."""
    policies = analyser.lineup.policies
    for place, policy in enumerate(policies[1:], 1):
        if policy.remembers:  # the crowd, whose traits at that table are not known
            return False
        rows = [row for row, position in enumerate(positions) if position.mover == (seat + place) % len(policies)]
        if rows:
            seen = (
                np.array([positions[row].observation for row in rows]),
                np.array([positions[row].mask for row in rows]),
            )
            if policy.probabilities(*seen)[np.arange(len(rows)), actions[rows]].min() < UNLIKE:
                return False
    return not analyser.lineup.crowd_for


class GameLoss(NamedTuple):
    loss: float
    luck: float = 0  # the seat's, which was taken out of its result


def game_loss(analyser: Analyser, played: Played, seat: int, judged: Sequence[Choice], seed: int = 0) -> GameLoss:
    """What the `judged` choices cost together. The networks cannot bias it, if the game is over and its table known.

    The judged losses lean on the networks, and add up their errors. So this takes the reference's result from the
    first move that it would not make, by rollouts to the end, less the seat's result, with its luck taken out as in
    AIVAT (Burch and others, 2018). Luck is a value less the mean of the values that might have come in its place, and
    so averages 0, however poor the values are. All this is worked out with the true cards.
    """
    position, positions, actions = chronicle_of(played).opening(), [], np.array(played.actions, int)
    for action in played.actions:
        positions.append(Position(played.variant, position.state))
        position.play(action)
    usual = list(itertools.takewhile(lambda choice: choice.probability > 1 - AGREES, judged))
    if len(usual) == len(judged) or position.mover != NOBODY or not _is_the_lineups(analyser, positions, actions, seat):
        return GameLoss(sum((choice.loss for choice in judged), 0.0))
    states = np.array([one.state for one in positions])
    rng = np.random.default_rng(derive_seed(seed, "luck", actions.tobytes()))

    def rolled_out(moves: Longs, tried: Longs, turns: int, count: int) -> Doubles:
        """[moves, tried]: the seat's mean value when its turn comes round."""
        deals = with_new_luck(states[moves], count, rng)
        values, _ = analyser.try_moves(deals, tried.repeat(count, 0), turns, seat, comes_round=True)
        return values[:, :, seat, VALUE].reshape(len(moves), count, -1).mean(1)

    # A lap's rollouts expect the value at the seat's next turn, but for what its later moves in this turn change.
    first, own = judged[len(usual)].move, np.array([one.mover == seat for one in positions])
    turns = np.flatnonzero(own[first + 1 :] & ~own[first:-1]) + first + 1  # the moves at which its later turns begin
    begun = np.append(first, turns)
    expected = rolled_out(begun[:1], np.array([[NO_ACTION]]), MAX_STEPS, WHOLE_GAMES).sum()
    loss = expected + analyser.estimate(states[turns], seat)[:, seat, VALUE].sum()
    loss -= rolled_out(begun, actions[begun, None], 1, LAPS_A_STEP).sum()
    if len(within := np.setdiff1d([choice.move for choice in judged[len(usual) :]], begun)):  # a turn
        pairs = np.stack([np.full(len(within), NO_ACTION), actions[within]], 1)
        loss -= np.diff(rolled_out(within, pairs, 1, LAPS_A_STEP)).sum()
    result = analyser.estimate(position.state[None], seat)[0, seat, VALUE]
    return GameLoss(float(loss) + sum(choice.loss for choice in usual), float(loss - expected + result))
