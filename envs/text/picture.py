"""A position as a picture, drawn from the same scene as its text. It knows no game."""

import functools
import importlib.util
import math
import re
import textwrap
from collections.abc import Sequence
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from pubzoo.envs.core.events import SPECTATOR
from pubzoo.envs.core.scene import Piece, Place, Row, seat_name
from pubzoo.envs.episodes.chronicle import Chronicle
from pubzoo.envs.episodes.position import Position
from pubzoo.envs.text.scenes import scene_of, score_text, turn_line

WIDTH, HEIGHT = 960, 720
ZOOM = 2  # drawn larger and shrunk, for smooth edges
MARGIN, HEADER, PANEL_HEIGHT, WIDEST_PANEL = 12, 58, 136, 460
PIECE_WIDTH, PIECE_HEIGHT, PIECE_GAP = 46, 64, 6
ROW_GAP, LABEL_SIZE, LABEL_HEIGHT, LATEST_HEIGHT = 28, 14, 24, 44
LARGEST_SCALE, RING_SCALE = 1.5, 0.37
LATEST_LINES = 200  # of a history, among which the last move is looked for

ROOM, FELT, PANEL = "#23282d", "#1f6b4a", "#343b42"
LIGHT, DIM, DARK, RED, GOLD = "#f6f3ea", "#b9c4bd", "#1c1c1c", "#c62828", "#f2c14e"
BACK, BEER, STALE, STEEL = "#2c4f8c", "#e0a030", "#8a7a55", "#c3cad1"
SUITS = {"C": "♣", "D": "♦", "H": "♥", "S": "♠"}

Box = tuple[float, float, float, float]  # left, top, width, height


@functools.cache
def _font(size: int) -> ImageFont.FreeTypeFont:
    """Matplotlib's copy of DejaVu, which has the suits; found without importing it."""
    spec = importlib.util.find_spec("matplotlib")
    assert spec is not None and spec.origin is not None
    return ImageFont.truetype(Path(spec.origin).parent / "mpl-data/fonts/ttf/DejaVuSans.ttf", size)


class Canvas:
    def __init__(self) -> None:
        self.image = Image.new("RGB", (WIDTH * ZOOM, HEIGHT * ZOOM), ROOM)
        self._pen = ImageDraw.Draw(self.image)

    def box(self, box: Box, fill: str, radius: float, outline: str | None = None, line: float = 1) -> None:
        left, top, width, height = (ZOOM * number for number in box)
        corners = (round(left), round(top), round(left + width), round(top + height))
        self._pen.rounded_rectangle(corners, radius * ZOOM, fill, outline, round(line * ZOOM))

    def text(self, x: float, y: float, text: str, size: float, colour: str, room: float, anchor: str = "mm") -> None:
        """Shrunk if it is wider than `room`."""
        wanted = _font(max(round(size * ZOOM), 1)).getlength(text) / ZOOM
        font = _font(max(int(size * ZOOM * min(room / max(wanted, 1), 1)), 1))
        self._pen.text((x * ZOOM, y * ZOOM), text, colour, font, anchor)

    def piece(self, piece: Piece, x: float, y: float, scale: float) -> None:
        """Centred on x, y."""
        w, h = PIECE_WIDTH * scale, PIECE_HEIGHT * scale
        whole, room = (x - w / 2, y - h / 2, w, h), 0.9 * w
        if piece.live and piece.shape == "card":
            self.box((x - w / 2 - 5, y - h / 2 - 5, w + 10, h + 10), GOLD, w / 6)
        if piece.shape == "card":
            rank, suit = piece.label[0].replace("T", "10"), piece.label[1:]
            colour = RED if suit in ("D", "H") else DARK
            self.box(whole, LIGHT, w / 9, DARK)
            self.text(x, y - h / 5 * bool(suit), rank, h / 2.8, colour, room)
            self.text(x, y + h / 5, SUITS.get(suit, ""), h / 2.6, colour, room)
        elif piece.shape == "back":
            self.box(whole, BACK, w / 9, LIGHT, scale * 1.5)
            self.text(
                x, y, f"×{piece.label}" if piece.label else piece.detail, h / (3 if scale > 0.4 else 2.2), LIGHT, room
            )
        elif piece.shape == "coin":
            self.box((x - w / 2, y - w / 2, w, w), GOLD, w / 2, DARK)
            self.text(x, y - w / 10 * bool(piece.detail), piece.label, w / 2.4, DARK, 0.8 * w)
            self.text(x, y + w / 4.5, piece.detail, w / 4.6, DARK, 0.7 * w)
        elif piece.shape == "token":
            self.box((x - w / 2, y - h / 3, w, h / 1.5), PANEL, w / 9, GOLD if piece.live else DIM)
            label = "10" if piece.label == "T" else piece.label
            self.text(x, y - h / 8 * bool(piece.detail), label, h / (3.6 if piece.detail else 2.4), LIGHT, room)
            self.text(x, y + h / 6, piece.detail, h / 5, DIM, room)
        elif piece.shape == "spilled":
            self.box((x - w / 2, y, w, h / 2), STALE, w / 5, DARK)
            self.text(x, y + h / 7, piece.label, h / 5, LIGHT, room)
            self.text(x, y + h / 2.8, piece.detail, h / 5.5, LIGHT, room)
        elif piece.shape != "gap":
            self._vessel(piece, x, y, w, h)

    def _vessel(self, piece: Piece, x: float, y: float, w: float, h: float) -> None:
        details = piece.detail.split(", ") if piece.detail else []
        self.box((x - w / 2, y - h / 2, w, h), BEER if piece.shape == "pint" else STEEL, w / 7, DARK)
        self.box((x - w / 2, y - h / 2, w, h / 5), LIGHT if piece.shape == "pint" else RED, w / 7, DARK)
        self.text(x, y - h / 8 * bool(details), piece.label, h / 4.6, DARK, 0.9 * w)
        for number, detail in enumerate(details):
            self.text(x, y + h * (0.12 + 0.21 * number), detail, h / 5.6, DARK, 0.9 * w)

    def pieces(self, pieces: list[Piece], box: Box, largest: float) -> None:
        """As large as fits, on as many lines as that takes."""
        left, top, width, height = box
        pitch_x, pitch_y = PIECE_WIDTH + PIECE_GAP, PIECE_HEIGHT + PIECE_GAP
        fits = [
            (min(width / pitch_x / math.ceil(max(len(pieces), 1) / n), height / pitch_y / n, largest), -n)
            for n in range(1, 7)
        ]
        scale, lines = max(fits)[0], -max(fits)[1]
        across = math.ceil(len(pieces) / lines)
        for number, piece in enumerate(pieces):
            line, column = divmod(number, across)
            x = left + width / 2 + (column - (across - 1) / 2) * pitch_x * scale
            self.piece(piece, x, top + height / 2 + (line - (lines - 1) / 2) * pitch_y * scale, scale)


def _draw_ring(canvas: Canvas, row: Row, box: Box) -> None:
    left, top, width, height = box
    x, y, (middle, *places) = left + width / 2, top + height / 2, row.pieces
    canvas.piece(middle, x, y, 2)
    for number, piece in enumerate(places):
        angle = 2 * math.pi * number / len(places)
        across, up = (width / 2 - 12) * math.sin(angle), (height / 2 - 12) * math.cos(angle)
        canvas.piece(piece, x + across, y - up, RING_SCALE)


def _caption(row: Row) -> str:
    """A card has no room for its detail, so that joins the row's label."""
    details = [piece.detail for piece in row.pieces if piece.shape == "card" and piece.detail]
    return f"{row.label}: {', '.join(details)}" if details else row.label


def _scale_of(row: Row, scale: float, width: float) -> float:
    """A long row is drawn smaller than the rest, rather than shrinking them all."""
    return min(scale, width / (PIECE_WIDTH + PIECE_GAP) / max(len(row.pieces), 1))


def _width_of(row: Row, scale: float, width: float) -> float:
    pieces = len(row.pieces) * (PIECE_WIDTH + PIECE_GAP) * _scale_of(row, scale, width)
    return max(pieces, _font(LABEL_SIZE).getlength(_caption(row)))


def _side_by_side(rows: list[Row], scale: float, width: float) -> list[list[Row]]:
    """The rows that share each line."""
    lines: list[list[Row]] = []
    for row in rows:
        shared = [*lines[-1], row] if lines else []
        wanted = sum(_width_of(other, scale, width) + ROW_GAP for other in shared) - ROW_GAP
        if shared and wanted <= width and not any(other.tier for other in shared):
            lines[-1] = shared
        else:
            lines.append([row])
    return lines


def _height_of(line: list[Row], scale: float, width: float) -> float:
    pieces = (PIECE_HEIGHT + PIECE_GAP) * max(_scale_of(row, scale, width) for row in line)
    return pieces if line[0].tier else pieces + LABEL_HEIGHT


def _draw_rows(canvas: Canvas, rows: list[Row], box: Box) -> None:
    """As large as fits. A tier has its label beside it, and any other row below."""
    left, top, width, height = box
    for scale in (LARGEST_SCALE * 0.93**step for step in range(30)):
        lines = _side_by_side(rows, scale, width)
        heights = [_height_of(line, scale, width) for line in lines]
        if sum(heights) <= height:
            break
    top += (height - sum(heights)) / 2
    for line, line_height in zip(lines, heights, strict=True):
        widths = [_width_of(row, scale, width) for row in line]
        x = left + (width - sum(widths) - ROW_GAP * (len(line) - 1)) / 2
        for row, row_width in zip(line, widths, strict=True):
            canvas.pieces(row.pieces, (x, top, row_width, line_height - LABEL_HEIGHT * (not row.tier)), scale)
            if row.tier:
                canvas.text(left + width * 0.74, top + line_height / 2, row.label, LABEL_SIZE, DIM, width / 4, "lm")
            else:
                canvas.text(x + row_width / 2, top + line_height - 14, _caption(row), LABEL_SIZE, DIM, width)
            x += row_width + ROW_GAP
        top += line_height


def _last_move(history: Sequence[str]) -> str:
    """The last move in a history, with what followed from it."""
    moves = [number for number, line in enumerate(history) if re.match(r"player_\d+: ", line)]
    return "  ·  ".join(history[moves[-1] :]) if moves else ""


def _draw_centre(canvas: Canvas, rows: list[Row], last_move: str, box: Box) -> None:
    left, top, width, height = box
    canvas.box(box, FELT, 40)
    for number, line in enumerate(textwrap.wrap(last_move, 112, max_lines=2, placeholder=" …")):
        canvas.text(left + width / 2, top + height - LATEST_HEIGHT + 12 + 18 * number, line, 14, LIGHT, width - 60)
    left, top, width, height = left + 24, top + 10, width - 48, height - 10 - LATEST_HEIGHT
    if rows and rows[0].ring:
        _draw_ring(canvas, rows[0], (left, top, width / 2, height))
        rows, left, width = rows[1:], left + width / 2 + 20, width / 2 - 20
    _draw_rows(canvas, rows, (left, top, width, height))


def _draw_place(canvas: Canvas, name: str, score: str, place: Place, box: Box, to_move: bool) -> None:
    left, top, width, height = box
    canvas.box(box, PANEL, 10, GOLD if to_move else None, 2.5)
    titles = [f"{name}: {score}"] if width > WIDEST_PANEL / 2 else [name, score]
    for number, title in enumerate(titles):
        canvas.text(
            left + width / 2, top + 15 + 16 * number, title, 15 - number, GOLD if to_move else LIGHT, width - 12
        )
    top, height = top + 12 + 16 * len(titles), height - 16 - 16 * len(titles)
    size = 15 if width > WIDEST_PANEL / 2 and not place.pieces else 12
    room = int((height - 26 * bool(place.pieces)) / (size + 2))
    notes = textwrap.wrap("; ".join(place.notes), int(1.8 * width / size), max_lines=room, placeholder=" …")
    notes_height = (size + 2) * len(notes)
    notes_top = top + (height - notes_height) / (1 if place.pieces else 2)
    for number, line in enumerate(notes):
        canvas.text(left + width / 2, notes_top + (size + 2) * (number + 0.5), line, size, DIM, width - 10)
    canvas.pieces(place.pieces, (left + 6, top, width - 12, height - notes_height), 1.2)


def draw_table(position: Position, viewer: int, chronicle: Chronicle | None = None) -> Image.Image:
    """Seats go clockwise from the viewer, at the bottom right. With the game's `chronicle`, its last move is told."""
    canvas, scene, players = Canvas(), scene_of(position, viewer), position.variant.players
    canvas.text(MARGIN, 17, position.variant.game.title, 20, LIGHT, WIDTH / 3, "lm")
    canvas.text(WIDTH - MARGIN, 17, turn_line(position), 15, GOLD, WIDTH * 0.6, "rm")
    canvas.text(MARGIN, 42, scene.status.strip(), 15, LIGHT, WIDTH - 2 * MARGIN, "lm")
    table_top, bottom = HEADER + PANEL_HEIGHT + MARGIN, HEIGHT - MARGIN - PANEL_HEIGHT
    last_move = _last_move(chronicle.history(viewer, -LATEST_LINES)) if chronicle else ""
    _draw_centre(canvas, scene.centre, last_move, (MARGIN, table_top, WIDTH - 2 * MARGIN, bottom - MARGIN - table_top))
    order = [((0 if viewer == SPECTATOR else viewer) + place) % players for place in range(players)]
    for top, seats in ((bottom, order[: players // 2][::-1]), (HEADER, order[players // 2 :])):
        pitch = min((WIDTH - MARGIN) / len(seats), WIDEST_PANEL + MARGIN)
        for column, seat in enumerate(seats):
            box = ((WIDTH - pitch * len(seats) + MARGIN) / 2 + column * pitch, top, pitch - MARGIN, PANEL_HEIGHT)
            name = f"{seat_name(seat)}{' (you)' * (seat == viewer)}"
            _draw_place(canvas, name, score_text(position, seat), scene.places[seat], box, seat == position.mover)
    return canvas.image.reduce(ZOOM)
