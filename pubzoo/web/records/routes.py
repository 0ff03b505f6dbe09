"""The addresses of all that is not a game in play: records, their analysis, stated positions and people's results."""

import asyncio
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from aiohttp import web

from pubzoo.envs.aec import TableEnv, replay
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.files import read_json
from pubzoo.evaluate.people import people
from pubzoo.web import limits, requests
from pubzoo.web.coach.client import Coach
from pubzoo.web.forms.options import read_form
from pubzoo.web.forms.position import position_controls, set_up
from pubzoo.web.records.listing import list_records, record_path
from pubzoo.web.records.review import check_record, review
from pubzoo.web.tables.lobby import Lobby
from pubzoo.web.threads import Result, in_thread


class RecordRoutes:
    def __init__(self, lobby: Lobby, coach: Coach) -> None:
        self._lobby, self._coach = lobby, coach
        self._reading = asyncio.Lock()  # one at a time, which leaves most of the processor to the tables

    def add_to(self, app: web.Application) -> None:
        app.add_routes(
            [
                web.get("/api/records", self._records),
                web.post("/api/review", self._review),
                web.post("/api/study", self._study),
                web.post("/api/values", self._values),
                web.post("/api/practice", self._practice),
                web.post("/api/position/form", self._position_form),
                web.post("/api/position", self._position),
                web.get("/api/people", self._people),
            ]
        )

    async def _read(self, work: Callable[[], Result]) -> Result:
        async with self._reading:
            return await in_thread(work, "reading the records", limits.AGENT_SECONDS)

    def _find(self, asked: requests.Record) -> tuple[dict[str, Any], Path | None]:
        path = None if asked.name is None else record_path(self._lobby.folder, asked.name)
        record = read_json(path) if path else asked.record
        check_record(record, self._lobby.offer)
        return record, path

    async def _moment(self, request: web.Request) -> tuple[dict[str, Any], TableEnv]:
        asked = await requests.body(request, requests.Moment)

        def find() -> tuple[dict[str, Any], TableEnv]:
            record, _ = self._find(asked)
            if not (env := replay(record, asked.move)).legal_moves():
                raise BadInput("the game is over by then. Go back a move")
            return record, env

        return await in_thread(find, "reading the record")

    async def _records(self, request: web.Request) -> web.Response:
        return web.json_response(text=await self._read(lambda: json.dumps(list_records(self._lobby.folder))))

    async def _review(self, request: web.Request) -> web.Response:
        asked = await requests.body(request, requests.Review)

        def as_json() -> str:
            return json.dumps(review(self._find(asked)[0], asked.seat, asked.agent, self._lobby.offer))

        response = web.json_response(text=await self._read(as_json))
        response.enable_compression()
        return response

    async def _study(self, request: web.Request) -> web.Response:
        """A page asks again until it is done."""
        asked = await requests.body(request, requests.Record)
        record, path = await in_thread(lambda: self._find(asked), "reading the record")
        return web.json_response(self._coach.study(record, path).as_json())

    async def _values(self, request: web.Request) -> web.Response:
        _, env = await self._moment(request)
        return web.json_response(await self._coach.values(env.position))

    async def _practice(self, request: web.Request) -> web.Response:
        record, env = await self._moment(request)
        return web.json_response({"link": await self._lobby.take_over(env, record.get("seats"))})

    async def _position_form(self, request: web.Request) -> web.Response:
        asked = await requests.body(request, requests.Rules)
        return web.json_response(position_controls(read_form(self._lobby.offer.game(asked.game), asked.options)))

    async def _position(self, request: web.Request) -> web.Response:
        """As a record with no moves, which the other addresses take."""
        asked = await requests.body(request, requests.StatedPosition)

        def stated() -> dict[str, Any]:
            env = set_up(read_form(self._lobby.offer.game(asked.game), asked.options), asked.fields)
            return {"record": env.record(), "mover": env.position.mover}

        return web.json_response(await in_thread(stated, "setting up the position"))

    async def _people(self, request: web.Request) -> web.Response:
        found = await self._read(lambda: people(self._lobby.folder))
        waiting = self._coach.catch_up([self._lobby.folder / name for name in found.not_analysed])
        return web.json_response(found.as_json() | {"analysing": waiting})
