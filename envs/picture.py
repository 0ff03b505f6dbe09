"""A position as a picture, drawn from the same scene as its text. It knows no game."""

import functools
import importlib.util
import math
import textwrap
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from pubzoo.envs.core.events import SPECTATOR
from pubzoo.envs.core.scene import Piece, Place, Row, seat_name
from pubzoo.envs.position import Position
from pubzoo.envs.text import scene_of, turn_line

WIDTH, HEIGHT = 960, 720
ZOOM = 2  # drawn larger and shrunk, for smooth edges
MARGIN, HEADER, PANEL_HEIGHT, WIDEST_PANEL = 12, 52, 142, 460
PIECE_WIDTH, PIECE_HEIGHT, PIECE_GAP = 46, 64, 6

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
            self.text(x, y, piece.label, w / 2.4, DARK, 0.8 * w)
        elif piece.shape == "token":
            self.box((x - w / 2, y - h / 3, w, h / 1.5), PANEL, w / 9, DIM)
            self.text(x, y - h / 8 * bool(piece.detail), piece.label, h / 4, LIGHT, room)
            self.text(x, y + h / 6, piece.detail, h / 5.5, DIM, room)
        elif piece.shape == "spilled":
            self.box((x - w / 2, y, w, h / 2.6), STALE, w / 8, DARK)
            self.text(x, y + h / 5.2, piece.label, h / 5, LIGHT, room)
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
    canvas.piece(middle, x, y, 1.6)
    for number, piece in enumerate(places):
        angle = 2 * math.pi * number / len(places)
        canvas.piece(piece, x + (width / 2 - 20) * math.sin(angle), y - (height / 2 - 12) * math.cos(angle), 0.33)


def _draw_centre(canvas: Canvas, rows: list[Row], box: Box) -> None:
    left, top, width, height = box
    canvas.box(box, FELT, 40)
    left, top, width, height = left + 24, top + 10, width - 48, height - 20
    if rows and rows[0].ring:
        _draw_ring(canvas, rows[0], (left, top, width / 2, height))
        rows, left, width = rows[1:], left + width / 2 + 20, width / 2 - 20
    label_room, each = 110, height / max(len(rows), 1)
    for number, row in enumerate(rows):
        canvas.text(left, top + (number + 0.5) * each, row.label, 14, DIM, label_room - 6, "lm")
        canvas.pieces(row.pieces, (left + label_room, top + number * each, width - 2 * label_room, each), 1.6)


def _draw_place(canvas: Canvas, title: str, place: Place, box: Box, to_move: bool) -> None:
    left, top, width, height = box
    canvas.box(box, PANEL, 10, GOLD if to_move else None, 2.5)
    canvas.text(left + width / 2, top + 15, title, 15, GOLD if to_move else LIGHT, width - 12)
    size = 12 if place.pieces or width < WIDEST_PANEL / 2 else 16
    notes = textwrap.wrap(", ".join(place.notes), int(1.75 * width / size))[:7]
    notes_height = (size + 2) * len(notes)
    notes_top = top + height - notes_height if place.pieces else top + (height - notes_height + 30) / 2
    for number, line in enumerate(notes):
        canvas.text(left + width / 2, notes_top + (size + 2) * number, line, size, DIM, width - 10)
    canvas.pieces(place.pieces, (left + 6, top + 28, width - 12, max(height - 36 - notes_height, 18)), 1.1)


def draw_table(position: Position, viewer: int) -> Image.Image:
    """Seats go clockwise from the viewer, at the bottom right."""
    canvas, scene, players = Canvas(), scene_of(position, viewer), position.variant.players
    canvas.text(MARGIN, 17, position.variant.game.title, 20, LIGHT, WIDTH / 3, "lm")
    canvas.text(WIDTH - MARGIN, 17, turn_line(position), 15, GOLD, WIDTH * 0.6, "rm")
    canvas.text(MARGIN, 39, scene.status.strip(), 14, DIM, WIDTH - 2 * MARGIN, "lm")
    table_top, bottom = HEADER + PANEL_HEIGHT + MARGIN, HEIGHT - MARGIN - PANEL_HEIGHT
    _draw_centre(canvas, scene.centre, (MARGIN, table_top, WIDTH - 2 * MARGIN, bottom - MARGIN - table_top))
    order = [((0 if viewer == SPECTATOR else viewer) + place) % players for place in range(players)]
    for top, seats in ((bottom, order[: players // 2][::-1]), (HEADER, order[players // 2 :])):
        pitch = min((WIDTH - MARGIN) / len(seats), WIDEST_PANEL + MARGIN)
        for column, seat in enumerate(seats):
            left = (WIDTH - pitch * len(seats) + MARGIN) / 2 + column * pitch
            title = f"{seat_name(seat)}{' (you)' * (seat == viewer)}: {position.table.scores[seat]}"
            _draw_place(
                canvas,
                title,
                scene.places[seat],
                (left, top, pitch - MARGIN, PANEL_HEIGHT),
                seat == position.mover,
            )
    return canvas.image.reduce(ZOOM)
