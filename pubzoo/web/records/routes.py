"""The addresses of all that is not a game in play: records, their analysis, stated positions and people's results."""

import asyncio
import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

from aiohttp import web

from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.files import read_json
from pubzoo.envs.drivers.aec import TableEnv, replay
from pubzoo.envs.episodes.record import Sitter, make_record
from pubzoo.evaluate.people import people
from pubzoo.web import limits, requests
from pubzoo.web.coach.client import Coach
from pubzoo.web.coach.studies import Studies
from pubzoo.web.forms.options import read_form
from pubzoo.web.forms.position import position_controls, set_up
from pubzoo.web.records.listing import list_records, record_path
from pubzoo.web.records.review import check_record, review
from pubzoo.web.tables.lobby import Lobby
from pubzoo.web.threads import Result, in_thread


class RecordRoutes:
    def __init__(self, lobby: Lobby, coach: Coach) -> None:
        self._lobby, self._coach, self._studies = lobby, coach, Studies(coach, lobby.offer)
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

    async def _moment(self, asked: requests.Moment) -> tuple[dict[str, Any], TableEnv]:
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
        asked = await requests.body(request, requests.View)
        record, path = await in_thread(lambda: self._find(asked), "reading the record")
        return web.json_response(self._studies.view(record, path, asked.seat))

    async def _values(self, request: web.Request) -> web.Response:
        asked = await requests.body(request, requests.Moment)
        record, env = await self._moment(asked)
        seats, played = record.get("seats"), next(iter(record["moves"][asked.move :]), None)
        against = await in_thread(
            lambda: self._lobby.offer.against(seats, env.position.mover, env.variant), "the seats"
        )
        return web.json_response(await self._coach.values(env.position, against, played))

    async def _practice(self, request: web.Request) -> web.Response:
        asked = await requests.body(request, requests.Practice)
        record, env = await self._moment(asked)
        return web.json_response({"link": await self._lobby.take_over(record, env, asked.person)})

    async def _position_form(self, request: web.Request) -> web.Response:
        asked = await requests.body(request, requests.Rules)
        offer = self._lobby.offer

        def form() -> dict[str, Any]:
            variant = read_form(offer.game(asked.game), asked.options)
            return {"controls": position_controls(variant), "agents": offer.advisers(variant)}

        return web.json_response(await in_thread(form, "the game"))

    async def _position(self, request: web.Request) -> web.Response:
        """As a record with no moves, which the other addresses take."""
        asked = await requests.body(request, requests.StatedPosition)

        def stated() -> dict[str, Any]:
            offer = self._lobby.offer
            env = set_up(variant := read_form(offer.game(asked.game), asked.options), asked.position, asked.edited)
            seats = [Sitter(name=f"Seat {seat}", person=True) for seat in range(variant.players)]
            if asked.against:
                offer.adviser(asked.against, variant)
                agent = offer.sitter(asked.against, variant)
                seats = [sitter if seat == env.position.mover else agent for seat, sitter in enumerate(seats)]
            return {"record": make_record(env.chronicle, seats), "mover": env.position.mover}

        return web.json_response(await in_thread(stated, "setting up the position"))

    async def _people(self, request: web.Request) -> web.Response:
        found = await self._read(lambda: people(self._lobby.folder))
        waiting = self._studies.catch_up([self._lobby.folder / name for name in found.not_analysed])
        return web.json_response(found.as_json() | {"analysing": waiting})
