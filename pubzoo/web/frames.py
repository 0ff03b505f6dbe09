"""A position as the page draws it: a game's Scene as JSON data."""

import re
from collections.abc import Mapping, Sequence
from itertools import zip_longest
from typing import Any

from pubzoo.envs.core.events import SPECTATOR
from pubzoo.envs.core.game import Game
from pubzoo.envs.core.scene import Piece, Place, Row, Scene
from pubzoo.envs.core.table import NOBODY
from pubzoo.envs.drivers.aec import TableEnv
from pubzoo.envs.episodes.chronicle import ending
from pubzoo.envs.episodes.position import Position
from pubzoo.envs.episodes.record import copied_parts
from pubzoo.envs.text.prompt import rules_text
from pubzoo.envs.text.scenes import scene_of, score_text
from pubzoo.envs.variant import Variant
from pubzoo.evaluate.people import usual_name


def frame(position: Position, scene: Scene) -> dict[str, Any]:
    """The scene, with the scores, the turn and the result, all of which every seat sees."""
    over = position.mover == NOBODY
    return {
        "status": scene.status.strip(),
        "centre": _rows(scene.centre),
        "places": [
            {"score": score_text(position, seat), "notes": place.notes, "pieces": drawn_pieces(place.pieces)}
            for seat, place in enumerate(scene.places)
        ],
        "mover": None if over else position.mover,
        "winners": position.wins().nonzero()[0].tolist() if over else [],
        "result": ending(position) if over else None,
    }


def step_with_outcome(env: TableEnv, action: int) -> list[dict[str, Any]]:
    """Play a move. Returns the cards that it turned up for all to see, in rows that are labelled with the verdict."""
    variant, told = env.variant, len(env.chronicle.history(SPECTATOR))
    before = variant.named(env.position.state.copy())[0]
    env.step(action)
    return _rows(variant.game.guide.outcome(before, variant.options, env.chronicle.history(SPECTATOR, told)))


def about_game(variant: Variant, record: Mapping[str, Any]) -> dict[str, Any]:
    """What a page needs once, to draw any position of a record's game."""
    copied = [part.model_dump(exclude_none=True) for part in copied_parts(record)]
    return {
        "game": variant.game.id,
        "options": variant.option_values(),
        "title": variant.game.title,
        "rules": rules_text(variant, typed=False),
        "wording": wording(variant.game),
        "unit": score_unit(variant.game),
        "has_secrets": variant.game.has_secrets,
        "seats": seats_shown(record.get("seats"), variant),
        "taken_over": record.get("taken_over"),
        "copied": [part | {"seats": seats_shown(part.get("seats"), variant)} for part in copied],
    }


def wording(game: Game) -> list[tuple[str, str]]:
    """With each replacement's groups as JavaScript names them."""
    return [(old, re.sub(r"\\(\d)", r"$\1", new)) for old, new in game.guide.wording]


def score_unit(game: Game) -> str:
    """What the game's score counts, from the way that it tells one: "drinks", "cards", or else "points"."""
    told = re.search(r"\d (\w+)", game.guide.score(game.options(), -2, 2))
    return told[1] if told else "points"


def seats_shown(seats: Sequence[dict[str, Any]] | None, variant: Variant) -> list[dict[str, Any]]:
    """Who sat where, from a record's `seats`."""
    if not seats:
        return [{"name": f"Seat {seat}", "person": True} for seat in range(variant.players)]
    return [seat if seat["person"] else seat | {"name": usual_name(seat["name"], variant.game)} for seat in seats]


def _rows(rows: list[Row]) -> list[dict[str, Any]]:
    return [vars(row) | {"pieces": drawn_pieces(row.pieces)} for row in rows]


def drawn_pieces(pieces: list[Piece]) -> list[dict[str, Any]]:
    """Without the fields that are empty."""
    return [
        {name: value if isinstance(value, str) else True for name, value in vars(piece).items() if value}
        for piece in pieces
    ]


def open_scene(position: Position) -> Scene:
    """All cards shown: each row and each place as whoever sees most of it does. For finished games only."""
    viewers = [SPECTATOR, *range(position.variant.players)]
    scenes = [scene_of(position, viewer) for viewer in viewers]
    centre = [max(filter(None, seen), key=_face_up) for seen in zip_longest(*(scene.centre for scene in scenes))]
    places = [
        max(seen, key=lambda place: (_face_up(place), len(place.notes)))
        for seen in zip(*(scene.places for scene in scenes), strict=True)
    ]
    uncovered = position.variant.game.guide.uncovered(position.record, position.variant.options)
    replacing = {row.label: row for row in uncovered}
    centre = [replacing.pop(row.label, row) for row in centre]
    return Scene(scenes[0].status, [*centre, *replacing.values()], places)


def _face_up(part: Row | Place) -> int:
    return sum(piece.shape not in ("back", "gap") for piece in part.pieces)
