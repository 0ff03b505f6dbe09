"""Looking back: a whole record as frames, from one seat's view or with all cards shown."""

from pathlib import Path
from typing import Any

from pubzoo.envs.aec import replay
from pubzoo.envs.core.errors import BadInput, check_range
from pubzoo.envs.core.events import SPECTATOR
from pubzoo.envs.core.files import check_format, read_json
from pubzoo.envs.prompt import retold, rules_text
from pubzoo.envs.record import RECORD_FORMAT
from pubzoo.envs.text import scene_of
from pubzoo.web import limits
from pubzoo.web.advice import Adviser
from pubzoo.web.frames import frame, open_scene
from pubzoo.web.hall import NotFound
from pubzoo.web.offer import Offer


def list_records(folder: Path) -> list[dict[str, Any]]:
    """The newest records of a folder. A game in play is not among them: it has no record until it is over."""
    listed = []
    for path in sorted(folder.glob("*.json"), key=lambda path: -path.stat().st_mtime)[: limits.RECORDS_LISTED]:
        try:
            record = read_json(path)
            listed.append(
                {
                    "name": path.name,
                    "game": str(record["game"]),
                    "names": [str(seat["name"]) for seat in record.get("seats") or ()],
                    "moves": len(record["moves"]),
                    "saved": path.stat().st_mtime,
                }
            )
        except (BadInput, KeyError, TypeError):
            continue  # some other JSON file
    return listed


def stored_record(folder: Path, name: str) -> Any:
    """The name is looked for among the folder's records, and never used as a path."""
    for path in folder.glob("*.json"):
        if path.name == name:
            return read_json(path)
    raise NotFound(f"there is no record {name!r:.80}")


def review(record: Any, seat: int | None, agent: str | None, offer: Offer) -> dict[str, Any]:
    """A step for each position, with the move made there. With no `seat`, all cards are shown."""
    _check_from_page(record, offer)
    game, env = replay(record).chronicle, replay(record, 0)
    variant, position, hints = env.variant, env.position, set(record.get("hints") or ())
    shown = range(variant.players) if seat is None else [check_range("seat", seat, 0, variant.players - 1)]
    if agent is not None:
        offer.check_adviser(agent, variant.game)
    adviser = None if agent is None else Adviser(offer.player(agent, variant), env)
    steps: list[dict[str, Any]] = []
    lines = env.chronicle.history(SPECTATOR if seat is None else seat)
    for made, action in enumerate([*game.actions, None]):
        scene = open_scene(position) if seat is None else scene_of(position, seat)
        steps.append({"frame": frame(position, scene), "lines": retold(variant, lines)})
        if action is not None:
            move = position.move_name(action)
            steps[-1] |= {
                "move": move if position.mover in shown else variant.game.overheard(move),
                "hinted": made in hints,
                "stand_in": made in (record.get("stand_ins") or ()),
                "advice": adviser.advise() if adviser and position.mover in shown else None,
            }
            listener = position.mover if seat is None else seat
            told = len(env.chronicle.history(listener))
            env.step(action)
            lines = env.chronicle.history(listener, told)
    return {
        "title": variant.game.title,
        "rules": rules_text(variant),
        "seats": record.get("seats") or [{"name": name, "person": True} for name in variant.seat_names],
        "advisers": offer.advisers(variant.game),
        "steps": steps,
    }


def _check_from_page(record: Any, offer: Offer) -> None:
    check_format(record, "the record", RECORD_FORMAT)
    offer.check_names_no_file(record.get("game"), record.get("options"))
    if isinstance(record.get("moves"), list) and len(record["moves"]) > limits.MOVES_IN_A_GAME:
        raise BadInput(f"the page shows records of up to {limits.MOVES_IN_A_GAME:,} moves; use pubzoo replay")
