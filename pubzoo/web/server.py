"""Starting and stopping the server."""

import asyncio
import os
import socket
from collections.abc import Sequence
from pathlib import Path

import filelock
from aiohttp import web

from pubzoo.arena.journal import TABLES
from pubzoo.envs.core.errors import BadInput, plain
from pubzoo.outputs import check_output
from pubzoo.web import guard, limits
from pubzoo.web.coach.client import Coach
from pubzoo.web.offer import Offer
from pubzoo.web.records.routes import RecordRoutes
from pubzoo.web.routes import Routes
from pubzoo.web.tables.lobby import Lobby

_EVERY_ADDRESS = ("0.0.0.0", "::", "")
_SECONDS_TO_STOP = 1  # every move is on disk already, so nothing is worth a longer wait


def make_app(
    records: Path,
    agents: Sequence[str] = (),
    pace: float = 1,
    hosts: Sequence[str] = (),
    public: str | None = None,
    coaching: bool = True,
) -> web.Application:
    """The whole site. `hosts` are the names that it answers to, besides loopback's and its own address.

    `public` is the name by which other machines reach it, if they can.
    """
    app = web.Application(
        middlewares=[guard.only_own_site(hosts), guard.one_line_errors], client_max_size=limits.REQUEST_BYTES
    )
    app.on_response_prepare.append(guard.add_headers)
    lobby, coach = Lobby(records, Offer(agents), pace), Coach(coaching)
    Routes(lobby, coach, public).add_to(app)
    RecordRoutes(lobby, coach).add_to(app)
    app.on_startup.append(coach.start)
    app.on_shutdown.append(coach.stop)
    return app


def serve(
    records: Path, agents: Sequence[str], pace: float, host: str, port: int, hosts: Sequence[str], coaching: bool
) -> None:
    """Run until interrupted."""
    check_output(records / TABLES, folder=True)
    name = socket.gethostname() if host in _EVERY_ADDRESS else host
    in_links = f"[{name}]" if ":" in name else name
    app = make_app(records, agents, pace, [name, *hosts], None if host in guard.LOOPBACK else in_links, coaching)
    (records / TABLES).mkdir(parents=True, exist_ok=True)
    try:
        with filelock.FileLock(records / TABLES / ".lock", blocking=False):
            asyncio.run(_listen(app, host, port, in_links, records))
    except filelock.Timeout:
        raise BadInput(f"another pubzoo serve is using {records}; stop it, or choose other --records") from None


async def _listen(app: web.Application, host: str, port: int, name: str, records: Path) -> None:
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=_SECONDS_TO_STOP)  # a log would hold the links
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port).start()
        except OSError as error:
            cause = error.strerror if isinstance(error, socket.gaierror) else os.strerror(error.errno or 0)
            raise BadInput(f"cannot listen on {host}, port {port}: {cause}") from None
        address = f"http://{name}:{runner.addresses[0][1]}/"
        print(plain(f"Open {address} to start a table. Games are saved in {records}. Ctrl-C stops."), flush=True)
        await asyncio.Event().wait()
    finally:
        await runner.cleanup()
