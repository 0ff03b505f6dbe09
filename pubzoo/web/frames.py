"""A position as the page draws it: a game's Scene as JSON data."""

from itertools import zip_longest
from typing import Any

from pubzoo.envs.chronicle import ending
from pubzoo.envs.core.events import SPECTATOR
from pubzoo.envs.core.scene import Piece, Place, Row, Scene
from pubzoo.envs.core.table import NOBODY
from pubzoo.envs.position import Position
from pubzoo.envs.text import scene_of, score_text


def frame(position: Position, scene: Scene) -> dict[str, Any]:
    """The scene, with the scores, the turn and the result, all of which every seat sees."""
    over = position.mover == NOBODY
    return {
        "status": scene.status.strip(),
        "centre": [vars(row) | {"pieces": _pieces(row.pieces)} for row in scene.centre],
        "places": [
            {"score": score_text(position, seat), "notes": place.notes, "pieces": _pieces(place.pieces)}
            for seat, place in enumerate(scene.places)
        ],
        "mover": None if over else position.mover,
        "winners": position.wins().nonzero()[0].tolist() if over else [],
        "result": ending(position) if over else None,
    }


def _pieces(pieces: list[Piece]) -> list[dict[str, Any]]:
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
    return Scene(scenes[0].status, centre, places)


def _face_up(part: Row | Place) -> int:
    return sum(piece.shape not in ("back", "gap") for piece in part.pieces)
