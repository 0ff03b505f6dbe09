"""The site on a loopback port of its own, and a client for it."""

import asyncio
import contextlib
import hashlib
import http.client
import json
import time
from concurrent.futures import Future, ThreadPoolExecutor

import aiohttp
from aiohttp import web

from pubzoo.arena.journal import Journal, Opening
from pubzoo.envs.episodes.record import Sitter, make_record
from pubzoo.evaluate.people import people
from pubzoo.web.server import make_app

LOOPBACK = "127.0.0.1"
THREES_FIRST = [rank + suit for suit in "CDHS" for rank in "3456789TJQKA2"]  # four seats each get every rank


def seats(*names):
    """A capital letter marks a person."""
    return [{"name": name, "person": name[0].isupper()} for name in names]


def deal_table(records, env, *names, name="dealt"):
    """Write the journal of a game that a test has dealt. Returns a link for each seat."""
    secrets = [f"{seat:032x}" for seat in range(len(names))]
    viewers = {hashlib.sha256(secret.encode()).hexdigest(): seat for seat, secret in enumerate(secrets)}
    record = make_record(env.chronicle, [Sitter(**seat) for seat in seats(*names)])
    Journal(records, name).begin(Opening(record=record, viewers=viewers))
    return [f"{name}.{secret}" for secret in secrets]


def once_left(records, person):
    """That person's first result, once the server has seen their page go."""
    deadline = time.monotonic() + 60
    while any(game.to_move == person for game in people(records).in_play) and time.monotonic() < deadline:
        time.sleep(0.01)
    return next(result for result in people(records).results if result.person == person)


class Client:
    def __init__(self, port, records):
        self.port, self.records, self.url = port, records, f"http://{LOOPBACK}:{port}"

    def request(self, path, body=None, **headers):
        """The status and the bytes of the answer."""
        data = body if isinstance(body, bytes | None) else json.dumps(body).encode()
        with contextlib.closing(http.client.HTTPConnection(LOOPBACK, self.port, timeout=300)) as connection:
            connection.request("POST" if data else "GET", path, data, {"Content-Type": "application/json"} | headers)
            response = connection.getresponse()
            return response.status, response.read()

    def ask(self, path, body=None, status=200):
        answered, data = self.request(f"/api/{path}", body)
        assert answered == status, data
        return json.loads(data)

    def refusal(self, path, body=None, status=400):
        return self.ask(path, body, status)["error"]

    def agents(self, game, **options):
        return [agent["name"] for agent in self.ask("rules", {"game": f"{game}-v0", "options": options})["agents"]]

    def start(self, game, *names, **options):
        """Each person's link, in the order of the seats."""
        asked = {"game": f"{game}-v0", "options": {"players": len(names)} | options, "seats": seats(*names)}
        return [given["link"] for given in self.ask("tables", asked)]

    def sent(self, link, until=lambda view: True, **connecting):
        """The first message on a link's socket that meets `until`."""

        async def listen():
            address = f"{self.url}/api/seats/{link}/views"
            async with aiohttp.ClientSession() as session, session.ws_connect(address, **connecting) as socket:
                while not until(json.loads(text := await socket.receive_str(timeout=300))):
                    pass
                return text

        with ThreadPoolExecutor(1) as thread:  # Playwright keeps an event loop running in this one
            return thread.submit(asyncio.run, listen()).result()

    def view(self, link):
        return json.loads(self.sent(link))

    def turn(self, link):
        """The view once this seat has a choice, or the game has ended or stopped."""
        return json.loads(self.sent(link, lambda view: view["moves"] or view["record"] or view["failure"]))

    def play(self, link, view, move=None, status=200):
        return self.ask(f"seats/{link}/moves", {"at": view["at"], "move": move or view["moves"][0][0]}, status)

    def finish(self, link):
        while (view := self.turn(link))["moves"]:
            self.play(link, view)
        return view


@contextlib.contextmanager
def running(records, agents=(), pace=0, hosts=(), public=None, port=0, coach=False):
    """In a thread of this process, which has the games compiled already."""
    app, started = make_app(records, agents, pace, hosts, public, coach), Future()

    async def serve():
        runner, stop = web.AppRunner(app, shutdown_timeout=0.1), asyncio.Event()
        await runner.setup()
        await web.TCPSite(runner, LOOPBACK, port).start()
        started.set_result((runner.addresses[0][1], asyncio.get_running_loop(), stop))
        await stop.wait()
        await runner.cleanup()

    with ThreadPoolExecutor(1) as thread:
        served = thread.submit(asyncio.run, serve())
        taken, loop, stop = started.result(timeout=60)
        try:
            yield Client(taken, records)
        finally:
            loop.call_soon_threadsafe(stop.set)
            served.result()
