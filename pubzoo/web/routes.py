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
from pubzoo.envs.text.prompt import rules_text
from pubzoo.envs.variant import Variant
from pubzoo.web import limits, requests
from pubzoo.web.coach.client import Coach
from pubzoo.web.forms.options import file_texts, read_file, read_form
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
                web.post("/api/options/read", self._read_file),
                web.post("/api/options/write", self._write_file),
                web.post("/api/card", self._card),
                web.post("/api/tables", self._start_table),
                web.post("/api/progress", self._progress),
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

    async def _read_file(self, request: web.Request) -> web.Response:
        """A TOML file's text as data for its form, which is where it is then checked and mended."""
        asked = await requests.body(request, requests.OptionFile)
        return web.json_response(read_file(self._lobby.offer.game(asked.game), asked.option, asked.text))

    async def _write_file(self, request: web.Request) -> web.Response:
        variant = await self._variant(await requests.body(request, requests.Rules))
        return web.json_response(file_texts(variant))

    async def _start_table(self, request: web.Request) -> web.Response:
        asked = await requests.body(request, requests.NewTable)
        variant = await self._variant(asked)
        if any(sitter.name == SEARCH and not sitter.person for sitter in asked.seats):
            await self._coach.learn(variant)  # which would otherwise be done in this process
        links = await self._lobby.start(variant, asked.seats)
        return web.json_response([{"seat": _seat_number(viewer), "link": link} for viewer, link in links.items()])

    async def _progress(self, request: web.Request) -> web.Response:
        asked = await requests.body(request, requests.Links)
        return web.json_response({link: self._lobby.progress(link) for link in asked.links})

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
        if viewer in host.table.against:
            self._coach.warm_up(variant, host.table.against[viewer])
        return web.json_response(
            {
                **host.table.about,
                "you": _seat_number(viewer),
                "advisers": host.table.advisers,
                "coach": self._coach.enabled,
                "ends_play": variant.game.guide.ends_play,
                "puts_off": variant.game.guide.puts_off,
            }
        )

    async def _views(self, request: web.Request) -> web.WebSocketResponse:
        host, viewer = await self._lobby.find(request.match_info["link"])
        if host.pages.total() >= limits.PAGES_AT_A_TABLE:
            raise Full(f"this table is open in {limits.PAGES_AT_A_TABLE} pages already")
        socket = web.WebSocketResponse(heartbeat=HEARTBEAT_SECONDS, compress=False, max_msg_size=limits.REQUEST_BYTES)

        async def send_views() -> None:
            with contextlib.suppress(ConnectionError):
                async for view in host.views(viewer):
                    await socket.send_json(view)

        host.pages[viewer] += 1
        try:
            await socket.prepare(request)
            self._sockets.add(socket)
            async with asyncio.TaskGroup() as tasks:
                presence, sender = tasks.create_task(host.keep_present(viewer)), tasks.create_task(send_views())
                await socket.receive()  # a page sends nothing here, so this returns when it leaves
                presence.cancel()
                sender.cancel()
        finally:
            host.close_page(viewer)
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
        values = functools.partial(self._coach.values, host.table.env.position, host.table.against.get(viewer))
        return web.json_response(await host.hint(viewer, asked.at, values))

    async def _card(self, request: web.Request) -> web.Response:
        asked = await requests.body(request, requests.Card)
        return web.json_response(await self._coach.card(await self._variant(asked), asked.kind))


def _seat_number(viewer: int) -> int | None:
    return None if viewer == SPECTATOR else viewer
