"""A position as text."""

from pubzoo.envs.core.scene import Scene, describe, seat_name
from pubzoo.envs.core.table import NOBODY
from pubzoo.envs.episodes.chronicle import ending
from pubzoo.envs.episodes.position import Position


def scene_of(position: Position, viewer: int) -> Scene:
    return position.variant.game.scene(position.record, position.variant.options, viewer)


def turn_line(position: Position) -> str:
    return ending(position) if position.mover == NOBODY else f"{seat_name(position.mover)} to move"


def score_text(position: Position, seat: int) -> str:
    """How a seat stands in the game's own terms, such as "53 drinks"."""
    variant, table = position.variant, position.table
    return variant.game.guide.score(variant.options, int(table.scores[seat]), int(table.drinks[seat]))


def table_lines(position: Position, viewer: int) -> list[str]:
    scene = scene_of(position, viewer)
    lines = [f"{position.variant.game.title}. {scene.status.strip()}".strip()]
    lines += [f"{row.label}: {describe(row.pieces) or 'none'}" for row in scene.centre]
    for seat, place in enumerate(scene.places):
        parts = [score_text(position, seat), describe(place.pieces), *place.notes]
        you = " (you)" if seat == viewer else ""
        lines.append(
            f"{'>' if seat == position.mover else ' '} {seat_name(seat)}{you}: {'; '.join(filter(None, parts))}"
        )
    return [*lines, turn_line(position)]


def table_text(position: Position, viewer: int) -> str:
    moves = [f"Moves: {', '.join(position.legal_moves())}"] if viewer == position.mover else []
    return "\n".join(table_lines(position, viewer) + moves)
