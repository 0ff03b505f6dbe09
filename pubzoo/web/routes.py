"""The addresses of the pages and the tables. A page posts its moves, and is sent the table over a WebSocket."""

import asyncio
import contextlib
import functools
from pathlib import Path

import jinja2
from aiohttp import web
from aiohttp.typedefs import Handler

from pubzoo.agents.house_rules import inheritance
from pubzoo.envs.core.events import SPECTATOR
from pubzoo.envs.core.options import Settings
from pubzoo.envs.prompt import rules_text
from pubzoo.envs.variant import Variant
from pubzoo.web import limits, requests
from pubzoo.web.coach.client import Coach
from pubzoo.web.forms.options import read_form
from pubzoo.web.frames import seats_shown
from pubzoo.web.offer import SEARCH
from pubzoo.web.tables.host import Full
from pubzoo.web.tables.lobby import Lobby
from pubzoo.web.threads import in_thread

STATIC = Path(__file__).with_name("static")
PAGES = {"/": "start", "/table": "table", "/review": "review", "/position": "position", "/people": "people"}
HEARTBEAT_SECONDS = 20


def _page(name: str) -> Handler:
    templates = jinja2.Environment(loader=jinja2.FileSystemLoader(STATIC.with_name("pages")), autoescape=True)
    html = templates.get_template(f"{name}.html.jinja").render(page=name)

    async def send(request: web.Request) -> web.Response:
        return web.Response(text=html, content_type="text/html")

    return send


class Routes:
    def __init__(self, lobby: Lobby, coach: Coach, public: str | None) -> None:
        self._lobby, self._coach, self._public = lobby, coach, public
        self._sockets: set[web.WebSocketResponse] = set()

    def add_to(self, app: web.Application) -> None:
        app.add_routes(
            [
                *(web.get(address, _page(name)) for address, name in PAGES.items()),
                web.static("/static", STATIC),
                web.get("/api/games", self._games),
                web.post("/api/rules", self._rules),
                web.post("/api/tables", self._start_table),
                web.post("/api/finished", self._finished),
                web.get("/api/seats/{link}", self._seat),
                web.get("/api/seats/{link}/views", self._views),
                web.post("/api/seats/{link}/moves", self._play),
                web.post("/api/seats/{link}/hints", self._hint),
                web.post("/api/seats/{link}/speed", self._set_speed),
                web.post("/api/seats/{link}/rematch", self._rematch),
                web.post("/api/seats/{link}/values", self._values),
            ]
        )
        app.on_shutdown.append(self._close_sockets)

    async def _games(self, request: web.Request) -> web.Response:
        return web.json_response({"games": self._lobby.offer.catalogue(), "public": self._public})

    async def _variant(self, asked: requests.Rules) -> Variant:
        return await in_thread(lambda: read_form(self._lobby.offer.game(asked.game), asked.options), "the game")

    async def _rules(self, request: web.Request) -> web.Response:
        """What follows from a choice of options."""
        variant, offer = await self._variant(await requests.body(request, requests.Rules)), self._lobby.offer
        names = await in_thread(lambda: offer.agents(variant), "trying the agents")
        agents = [{"name": name, "about": offer.about(name, variant.game)} for name in names]
        rules, inherits = rules_text(variant, typed=False), inheritance(variant.game)
        if inherits and inherits.note:
            rules = f"This house rule {inherits.note}.\n\n{rules}"
        return web.json_response({"rules": rules, "agents": agents})

    async def _start_table(self, request: web.Request) -> web.Response:
        asked = await requests.body(request, requests.NewTable)
        variant = await self._variant(asked)
        if any(sitter.name == SEARCH and not sitter.person for sitter in asked.seats):
            await self._coach.learn(variant)  # which would otherwise be done in this process
        links = await self._lobby.start(variant, asked.seats)
        return web.json_response([{"seat": _seat_number(viewer), "link": link} for viewer, link in links.items()])

    async def _finished(self, request: web.Request) -> web.Response:
        asked = await requests.body(request, requests.Links)
        return web.json_response(list(filter(self._lobby.is_finished, asked.links)))

    async def _rematch(self, request: web.Request) -> web.Response:
        await requests.body(request, Settings)
        return web.json_response({"link": await self._lobby.rematch(request.match_info["link"])})

    async def _set_speed(self, request: web.Request) -> web.Response:
        host, viewer = await self._lobby.find(request.match_info["link"])
        host.set_speed(viewer, (await requests.body(request, requests.Watch)).speed)
        return web.json_response({})

    async def _seat(self, request: web.Request) -> web.Response:
        """What stays the same for the whole game."""
        host, viewer = await self._lobby.find(request.match_info["link"])
        variant = host.table.env.variant
        self._coach.warm_up(variant)
        return web.json_response(
            {
                "title": variant.game.title,
                "rules": rules_text(variant, typed=False),
                "seats": seats_shown([sitter.model_dump(exclude_none=True) for sitter in host.table.sitters], variant),
                "you": _seat_number(viewer),
                "advisers": host.table.advisers,
                "coach": self._coach.enabled,
                "taken_over": host.table.taken_over,
                "ends_play": variant.game.guide.ends_play,
                "puts_off": variant.game.guide.puts_off,
            }
        )

    async def _views(self, request: web.Request) -> web.WebSocketResponse:
        host, viewer = await self._lobby.find(request.match_info["link"])
        if host.pages >= limits.PAGES_AT_A_TABLE:
            raise Full(f"this table is open in {limits.PAGES_AT_A_TABLE} pages already")
        socket = web.WebSocketResponse(heartbeat=HEARTBEAT_SECONDS, compress=False, max_msg_size=limits.REQUEST_BYTES)

        async def send_views() -> None:
            with contextlib.suppress(ConnectionError):
                async for view in host.views(viewer):
                    await socket.send_json(view)

        host.pages += 1
        try:
            await socket.prepare(request)
            self._sockets.add(socket)
            async with asyncio.TaskGroup() as tasks:
                sender = tasks.create_task(send_views())
                await socket.receive()  # a page sends nothing here, so this returns when it leaves
                sender.cancel()
        finally:
            host.pages -= 1
            self._sockets.discard(socket)
        return socket

    async def _close_sockets(self, app: web.Application) -> None:
        await asyncio.gather(*(socket.close() for socket in list(self._sockets)))

    async def _play(self, request: web.Request) -> web.Response:
        host, viewer = await self._lobby.find(request.match_info["link"])
        asked = await requests.body(request, requests.Play)
        host.play(viewer, asked.at, asked.move)
        return web.json_response({"at": host.table.at})

    async def _hint(self, request: web.Request) -> web.Response:
        host, viewer = await self._lobby.find(request.match_info["link"])
        asked = await requests.body(request, requests.Hint)
        advise = functools.partial(host.table.advice, asked.agent)
        return web.json_response(
            await host.hint(viewer, asked.at, lambda: in_thread(advise, asked.agent, limits.AGENT_SECONDS))
        )

    async def _values(self, request: web.Request) -> web.Response:
        """The other half of a hint, which takes longer."""
        host, viewer = await self._lobby.find(request.match_info["link"])
        asked = await requests.body(request, requests.Turn)
        return web.json_response(await host.hint(viewer, asked.at, lambda: self._coach.values(host.table.env.position)))


def _seat_number(viewer: int) -> int | None:
    return None if viewer == SPECTATOR else viewer
