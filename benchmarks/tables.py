"""How soon the browser table answers a move, with many tables in play at once.

python benchmarks/tables.py --tables 100 --seconds 60

It starts `pubzoo serve` on loopback, and seats a simulated person at each table against three agents. A move's time
runs from its request until the new table has arrived over the person's WebSocket. All the while, the coach analyses one
finished game after another, and those are timed too. Before that, a first hint is timed at each table size.
"""

import argparse
import asyncio
import contextlib
import random
import re
import subprocess
import sys
import tempfile
import time
from typing import Any

import aiohttp
import numpy as np

import pubzoo
from pubzoo.envs.episodes.record import Sitter, make_record
from pubzoo.envs.registry import find_game
from pubzoo.web.routes import PAGES, STATIC

PLAYERS = 4
POLL_SECONDS = 0.4  # as the page does


class Visitor:
    def __init__(self, session: aiohttp.ClientSession, game: str, settings: argparse.Namespace) -> None:
        self.session, self.game, self.settings = session, game, settings
        self.waits: list[float] = []
        self.moves = 0  # the agents' too

    async def start_table(self) -> None:
        seats = [{"name": "Benchmark", "person": True}] + [{"name": self.settings.agent, "person": False}] * 3
        asked = {"game": self.game, "options": {"players": PLAYERS}, "seats": seats}
        async with self.session.post("/api/tables", json=asked) as response:
            self.seat = f"/api/seats/{(await response.json())[0]['link']}"

    async def play(self, rng: random.Random) -> None:
        """Game after game, until cancelled."""
        while True:
            async with self.session.ws_connect(f"{self.seat}/views") as socket:
                view = await socket.receive_json()
                while not view["record"]:
                    if view["failure"]:
                        raise RuntimeError(view["failure"])
                    following = await (self._move(socket, view, rng) if view["moves"] else socket.receive_json())
                    self.moves += following["at"] - view["at"]
                    view = following
            await self.start_table()

    async def _move(self, socket: aiohttp.ClientWebSocketResponse, view: Any, rng: random.Random) -> Any:
        await asyncio.sleep(rng.uniform(0, 2 * self.settings.think))
        start = time.perf_counter()
        async with self.session.post(
            f"{self.seat}/moves", json={"at": view["at"], "move": rng.choice(view["moves"])[0]}
        ):
            following = await socket.receive_json()
        self.waits.append(time.perf_counter() - start)
        return following


def finished_game(game: str, seed: int) -> dict[str, Any]:
    """The record of `casual`, named as a person, against three of `pretrained`."""
    env = pubzoo.make(game)
    env.reset(seed=seed)
    names = ["casual", *["pretrained"] * (PLAYERS - 1)]
    agents = {seat: pubzoo.load_agent(name, env, seat, seed) for seat, name in zip(env.agents, names, strict=True)}
    while env.legal_moves():
        env.step(agents[env.agent_selection].act(env.observe(env.agent_selection)))
    return make_record(env.chronicle, [Sitter(name=name, person=name == "casual") for name in names])


class Student:
    """Has one game after another analysed, from its person's view. `times` has the seconds until the graph, and all."""

    def __init__(self, session: aiohttp.ClientSession, games: list[str], count: int) -> None:
        self.session = session
        self.records = [finished_game(games[seed % len(games)], seed) for seed in range(count)]
        self.times: list[tuple[float, float]] = []

    async def study(self) -> None:
        for record in self.records:
            start, first, study = time.perf_counter(), 0.0, {"done": 0}
            while study["done"] < 1:
                await asyncio.sleep(POLL_SECONDS * ("notes" in study))
                async with self.session.post("/api/study", json={"record": record, "seat": 0}) as response:
                    study = await response.json()
                if study["failure"]:
                    raise RuntimeError(study["failure"])
                if not first and study["notes"] and study["notes"]["outlook"]:
                    first = time.perf_counter() - start
            self.times.append((first, time.perf_counter() - start))
        raise RuntimeError("the games to analyse ran out")


async def first_hint(session: aiohttp.ClientSession, game: str, players: int, agent: str) -> float:
    """The seconds from opening a new table's page, where the person is to move, until a hint's values are there."""
    env = pubzoo.make(game, players=players)
    env.reset(seed=0)
    mover = env.unwrapped.position.mover
    seats = [Sitter(name="Benchmark" if seat == mover else agent, person=seat == mover) for seat in range(players)]
    asked = {"record": make_record(env.chronicle, seats), "move": 0, "person": "Benchmark"}
    async with session.post("/api/practice", json=asked) as response:
        seat = f"/api/seats/{(await response.json())['link']}"
    start, hint = time.perf_counter(), dict[str, Any]()
    (await session.get(seat)).close()
    while "moves" not in hint:
        await asyncio.sleep(POLL_SECONDS * bool(hint))
        async with session.post(f"{seat}/values", json={"at": 0}) as response:
            hint = await response.json()
    return time.perf_counter() - start


async def first_hints(address: str, agent: str) -> float:
    """Prints each game's, and returns the slowest."""
    slowest = 0.0
    print("| game | first hint since the server started | slowest at the other table sizes |\n|---|---|---|")
    async with aiohttp.ClientSession(address, raise_for_status=True) as session:
        for game in map(find_game, pubzoo.games()):
            first, *rest = [await first_hint(session, game.id, size, agent) for size in game.options.player_counts()]
            print(f"| {game.name} | {first:.1f} s | {max(rest):.1f} s |", flush=True)
            slowest = max(slowest, first, *rest)
    print()
    return slowest


async def measure(address: str, settings: argparse.Namespace) -> tuple[list[Visitor], Student, float]:
    hint = await first_hints(address, settings.agent)
    connector = aiohttp.TCPConnector(limit=0)
    async with aiohttp.ClientSession(address, connector=connector, raise_for_status=True) as session:
        for path in [*PAGES, *(f"/static/{file.name}" for file in STATIC.iterdir())]:
            (await session.get(path)).close()
        games = [game["id"] for game in (await (await session.get("/api/games")).json())["games"]]
        visitors = [Visitor(session, games[number % len(games)], settings) for number in range(settings.tables)]
        for visitor in visitors:  # a game's first table loads its compiled code, which is not a move's time
            await visitor.start_table()
        student = Student(session, games, int(settings.seconds) * 2)
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(settings.seconds), asyncio.TaskGroup() as tasks:
                tasks.create_task(student.study())
                for number, visitor in enumerate(visitors):
                    tasks.create_task(visitor.play(random.Random(number)))
    return visitors, student, hint


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--tables", type=int, default=100)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--agent", default="pretrained")
    parser.add_argument("--think", type=float, default=0.5, help="a person's mean seconds for a move")
    parser.add_argument("--pace", type=float, default=1, help="as in pubzoo serve")
    settings = parser.parse_args()
    with tempfile.TemporaryDirectory() as records:
        serve = [sys.executable, "-m", "pubzoo", "serve", "--port=0", f"--records={records}", f"--pace={settings.pace}"]
        with subprocess.Popen(serve, stdout=subprocess.PIPE, text=True) as server:
            try:
                assert server.stdout is not None
                address = re.search(r"http://\S+", server.stdout.readline())
                visitors, student, hint = (
                    asyncio.run(measure(address[0], settings)) if address else sys.exit("no server started")
                )
            finally:
                server.terminate()
    waits = 1000 * np.concatenate([visitor.waits for visitor in visitors])
    if not len(waits):
        sys.exit("no person's turn came; give more --seconds")
    rate = sum(visitor.moves for visitor in visitors) / settings.seconds
    times = " | ".join(f"{wait:.1f} ms" for wait in np.percentile(waits, [50, 95, 99, 100]))
    print("| tables | all moves a second | moves timed | median | 95th percentile | 99th | slowest |")
    print("|---|---|---|---|---|---|---|")
    print(f"| {settings.tables} | {rate:.0f} | {len(waits):,} | {times} |")
    if student.times:
        seconds = " | ".join(
            f"{np.median(part):.1f} s | {max(part):.1f} s" for part in zip(*student.times, strict=True)
        )
        print("\n| games analysed | the graph, median | slowest | the marks, median | slowest |")
        print("|---|---|---|---|---|")
        print(f"| {len(student.times)} | {seconds} |")
    if settings == parser.parse_args([]):
        from pubzoo.benchmarks.pages.markdown import write_block  # the rest also runs against an installed wheel

        moves = f"95% of {len(waits):,} moves were answered within {np.percentile(waits, 95):.0f} ms"
        hints = f"The slowest first hint, over all games and table sizes, took {hint:.1f} s"
        write_block("browser", f"With {settings.tables} tables in play, {moves}. {hints}.")


if __name__ == "__main__":
    main()
