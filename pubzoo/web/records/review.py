"""Looking back: a whole record as frames, from one seat's view or with all cards shown."""

from collections.abc import Iterable
from typing import Any

from pubzoo.envs.core.errors import BadInput, check_range
from pubzoo.envs.core.table import NOBODY
from pubzoo.envs.drivers.aec import TableEnv, replay
from pubzoo.envs.episodes.record import read_record
from pubzoo.envs.text.prompt import notes, retold
from pubzoo.envs.text.scenes import scene_of
from pubzoo.web import limits
from pubzoo.web.coach.policy import Adviser
from pubzoo.web.forms.options import check_names_no_file
from pubzoo.web.frames import about_game, frame, open_scene, step_with_outcome
from pubzoo.web.offer import Offer

USUAL = "usual"  # stands for the first policy at the table, or else the first on offer


def check_record(record: Any, offer: Offer) -> None:
    """One that a page may have sent."""
    if not (isinstance(record, dict) and isinstance(record.get("game"), str) and isinstance(record.get("moves"), list)):
        raise BadInput("that file is not the record of a game. Choose one that pubzoo saved in its records folder")
    check_names_no_file(offer.game(record["game"]), record.get("options"))
    if len(record["moves"]) > limits.MOVES_IN_A_GAME:
        raise BadInput(f"the page shows records of up to {limits.MOVES_IN_A_GAME:,} moves. Use pubzoo replay")
    read_record(record)


def review(record: Any, seat: int | None, agent: str | None, offer: Offer) -> dict[str, Any]:
    """A step for each position, with the move made there. With no `seat`, all cards are shown."""
    game, env = replay(record).chronicle, replay(record, 0)
    variant, position = env.variant, env.position
    shown = range(variant.players) if seat is None else [check_range("seat", seat, 0, variant.players - 1)]
    about, advisers = about_game(variant, record), offer.advisers(variant)
    if agent == USUAL:
        seated = [sitter["name"] for sitter in about["seats"] if not sitter["person"]]
        agent = next(name for name in [*seated, *advisers] if name in advisers)
    adviser = None if agent is None else Adviser(offer.adviser(agent, variant), env)
    hints, stand_ins = set(record.get("hints") or ()), set(record.get("stand_ins") or ())
    steps: list[dict[str, Any]] = []
    story, outcome, mover, lied = _Story(env, shown), list[Any](), NOBODY, False
    for made, action in enumerate([*game.actions, None]):
        knower = position.mover if seat is None else seat
        step: dict[str, Any] = {
            "frame": frame(position, open_scene(position) if seat is None else scene_of(position, seat)),
            "lines": retold(variant, story.news(mover), typed=False),
            "outcome": outcome,
            "notes": [] if position.mover == NOBODY else notes(position, knower),
        }
        lying = variant.game.guide.lie_stands(position.record)
        step["liar"], lied = mover if lying and not lied and mover in shown else None, lying
        if action is not None:
            mover, move = position.mover, position.move_name(action)
            step |= {
                "move": move if mover in shown else variant.game.overheard(move),
                "hinted": made in hints and mover in shown,
                # A stand-in shows that there was a choice, which may be that seat's secret.
                "stand_in": made in stand_ins and (mover in shown or scene_of(position, mover).open_moves),
                "advice": adviser.advise() if adviser and mover in shown else None,
            }
            outcome = step_with_outcome(env, action)
        steps.append(step)
    return about | {"advisers": advisers, "seat": seat, "agent": agent, "steps": steps}


class _Story:
    """What some seats have seen, as one history."""

    def __init__(self, env: TableEnv, seats: Iterable[int]) -> None:
        self._env, self._told = env, dict.fromkeys(seats, 0)

    def news(self, mover: int) -> list[str]:
        """The lines since the last call, in which time only `mover` has moved."""
        news: list[str] = []
        for seat in sorted(self._told, key=lambda seat: seat != mover):
            lines = self._env.chronicle.history(seat, self._told[seat])
            self._told[seat] += len(lines)
            move_is_told = bool(news) and mover != NOBODY
            news += [line for line in lines[move_is_told:] if line not in news]
        return news
