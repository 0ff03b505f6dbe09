"""What a page may post."""

import json
from typing import Any, TypeVar

from aiohttp import web
from pydantic import Field, StrictInt

from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.options import Settings
from pubzoo.envs.core.table import MAX_SEATS
from pubzoo.envs.episodes.record import Sitter
from pubzoo.web.tables.host import Speed

_LONGEST_MOVE = 1000

Body = TypeVar("Body", bound=Settings)


class Rules(Settings):
    game: str
    options: dict[str, Any] = Field(default_factory=dict)


class NewTable(Rules):
    seats: list[Sitter] = Field(max_length=MAX_SEATS)


class Card(Rules):
    kind: str | None = Field(None, max_length=_LONGEST_MOVE)


class StatedPosition(Rules):
    position: dict[str, Any]
    edited: str | None = None  # the field that was changed last, which is the first suspect of a mistake
    against: str | None = None  # the agent in the other seats, or None for people


class OptionFile(Settings):
    game: str
    option: str
    text: str


class Links(Settings):
    links: list[str]


class Turn(Settings):
    at: StrictInt  # the moves that had been made when the page showed this choice


class Play(Turn):
    move: str = Field(max_length=_LONGEST_MOVE)


class Hint(Turn):
    agent: str


class Watch(Settings):
    speed: Speed


class Record(Settings):
    name: str | None = None  # of a record in the folder, or else
    record: Any = None  # one that the page has read from the visitor's own disk


class Moment(Record):
    move: StrictInt = Field(ge=0)  # how many have been made


class Practice(Moment):
    person: str


class View(Record):
    seat: StrictInt | None = None  # or all cards


class Review(View):
    agent: str | None = None


async def body(request: web.Request, kind: type[Body]) -> Body:
    if request.content_type != "application/json":
        raise BadInput("a request must be sent as application/json")
    try:
        data = json.loads(await request.read())
    except (ValueError, RecursionError):
        raise BadInput("the request is not JSON") from None
    return kind.check(data, "the request")
