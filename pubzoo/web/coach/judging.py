"""What the coach says of a choice, and of a game. All but `loss` and the outlook with all cards is one seat's view."""

from collections.abc import Generator, Iterator
from typing import Any

import numpy as np

from pubzoo.agents.analysis.analyser import TRIAL_DEALS, Analyser, Analysis, Move
from pubzoo.agents.analysis.outlook import outlook
from pubzoo.agents.analysis.values import WIN
from pubzoo.arena.played import Played
from pubzoo.envs.core.scene import Piece, describe
from pubzoo.envs.episodes.position import Position
from pubzoo.envs.text.scenes import scene_of
from pubzoo.evaluate.advice.choices import choices, chronicle_of, game_loss
from pubzoo.evaluate.advice.game_notes import CostlyMove, Lineup, SeatNotes
from pubzoo.evaluate.advice.habits import habit_of

ROLLOUTS = 2048  # at most, for a first look at one position
ROLLOUT_MOVES = 30_000  # that they make in all, since a game has many positions
CLOSER_LOOK = 4  # times as many: for a hint, and where the move that was played may be costly
PROBE_DEALS = 4
LEAST_COST = {WIN: 0.005}
LEAST_OTHER_COST = 0.05
SURE_SHARE = 1 / 3  # of a cost, which its interval must clear: three standard errors, since a game has many choices
POSITIONS_AT_ONCE = 20
FEW_PIECES = 6

Steps = Generator[float, None, Any]  # yields the share that is done, and returns what it found


def _is_large(move: Move, measure: str) -> bool:
    return move.loss >= LEAST_COST.get(measure, LEAST_OTHER_COST)


def is_costly(move: Move, measure: str) -> bool:
    """Large enough to matter, and not the luck of the deals that were tried."""
    return _is_large(move, measure) and move.loss_ci[0] >= SURE_SHARE * move.loss


def affordable_deals(analyser: Analyser, position: Position) -> int:
    """For a first look. It plays a few, to see how long they are."""
    legal = position.mask.nonzero()[0]
    probe = analyser.trials(position, legal, np.random.default_rng(0))
    probe.add(PROBE_DEALS)
    return min(ROLLOUTS // len(legal), ROLLOUT_MOVES * PROBE_DEALS // max(probe.moves, 1))


def _analysis(analyser: Analyser, position: Position, played: str | None) -> Analysis:
    """Always on the same deals, so that a move's mark and its values agree."""
    deals = affordable_deals(analyser, position)
    if played:
        first = analyser.analyse(position, deals=max(deals, TRIAL_DEALS))
        move = first.moves[played]
        suspect = _is_large(move, first.measure) and move.loss_ci[0] > -move.loss  # a standard error above 0
        if not suspect or is_costly(move, first.measure):
            return first
    return analyser.analyse(position, seed=1, deals=max(CLOSER_LOOK * deals, 2 * TRIAL_DEALS))


def values(analyser: Analyser, state: np.ndarray, played: str | None = None) -> dict[str, Any]:
    analysis = _analysis(analyser, Position(analyser.variant, state), played)
    moves = {name: vars(move) | {"costly": is_costly(move, analysis.measure)} for name, move in analysis.moves.items()}
    return analysis.as_json() | {"moves": moves, "ranked": list(moves)}


def _positions(played: Played) -> Iterator[Position]:
    """Before each move, and at the end. It is one object, which moves on."""
    position = chronicle_of(played).opening()
    for action in played.actions:
        yield position
        position.play(action)
    yield position


def seats_outlook(analyser: Analyser, played: Played, seat: int, sees_all: bool = False) -> Steps:
    states, found = np.array([position.state.copy() for position in _positions(played)]), list[list[float]]()
    for row in outlook(analyser, states, seat, sees_all):
        if len(found) % POSITIONS_AT_ONCE == 0:
            yield len(found) / len(states)
        found.append(row.round(4).tolist())
    return found


def outlook_with_all_cards(analyser: Analyser, played: Played, seat: int) -> Steps:
    return seats_outlook(analyser, played, seat, sees_all=True)


def _situation(position: Position) -> list[str]:
    """Enough of the mover's view to bring the choice back to mind."""

    def face_up(pieces: list[Piece]) -> list[Piece]:
        return [piece for piece in pieces if piece.shape not in ("back", "gap")]

    scene, mover, names = scene_of(position, position.mover), position.mover, position.variant.seat_names
    rows = {row.label: face_up(row.pieces) for row in scene.centre if not (row.tier or row.ring)}
    shown = {label: pieces for label, pieces in rows.items() if len(pieces) <= FEW_PIECES}
    shown = {label: pieces for label, pieces in shown.items() if not any(piece.detail[:1] == "×" for piece in pieces)}
    if own := face_up(scene.places[mover].pieces):
        shown["You held"] = own
    elif scene.places[mover].pieces:  # the mover sees only the others' cards
        shown |= {f"{name} held": face_up(place.pieces) for name, place in zip(names, scene.places, strict=True)}
    listed = {label: ", ".join(describe([piece]) for piece in pieces) for label, pieces in shown.items() if pieces}
    return [scene.status.strip(), *(f"{label}: {pieces}." for label, pieces in listed.items())]


def seat_notes(analyser: Analyser, played: Played, seat: int) -> Steps:
    """Every choice of the seat's is looked at, as Look back would show it."""
    costly, names = [], played.variant.seat_names
    for number, (action, position) in enumerate(zip(played.actions, _positions(played), strict=False)):
        if position.mover != seat or position.mask.sum() == 1:
            continue
        yield number / len(played.actions)
        analysis = _analysis(analyser, position, name := position.move_name(action))
        if is_costly(move := analysis.moves[name], analysis.measure):
            found = CostlyMove(
                move=number,
                seat=seat,
                situation=_situation(position),
                played=name,
                best=analysis.best,
                habit=habit_of(position, name, analysis.best),
                loss=move.loss,
                loss_ci=move.loss_ci,
            )
            costly.append(found)
    crowd_for = [names[(seat + place) % len(names)] for place in analyser.lineup.crowd_for]
    return SeatNotes(lineup=Lineup(agent=analyser.agent, against=analyser.against, crowd_for=crowd_for), costly=costly)


def loss(analyser: Analyser, played: Played, seat: int) -> Steps:
    """As `review` counts it."""
    judged = []
    for choice in choices(analyser, played, seat):
        judged.append(choice)
        yield choice.move / len(played.actions)
    return game_loss(analyser, played, seat, judged).loss
