"""What stands before every route: the refusal of other hosts and origins, and errors as one line of JSON."""

import contextlib
import ipaddress
import re
from collections.abc import Collection

from aiohttp import web
from aiohttp.typedefs import Handler, Middleware
from yarl import URL

from pubzoo.envs.core.errors import BadInput
from pubzoo.web import limits
from pubzoo.web.coach.worker import Unfinished
from pubzoo.web.forms.options import BadField
from pubzoo.web.offer import NotOffered
from pubzoo.web.tables.host import Full
from pubzoo.web.tables.lobby import NotFound
from pubzoo.web.tables.table import OutOfTurn

LOOPBACK = ("localhost", "127.0.0.1", "::1")
_STATUS = {NotFound: 404, OutOfTurn: 409, Full: 429, NotOffered: 424}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}


def _refusal(status: int, message: object) -> web.Response:
    field = {"field": message.field} if isinstance(message, BadField) else {}
    return web.json_response({"error": str(message)} | field, status=status)


def _allowed_name(given: str) -> str:
    """As a browser sends it. `given` may be a whole address, such as https://lab.example:8443/."""
    with contextlib.suppress(ValueError):
        return str(ipaddress.ip_address(given))
    with contextlib.suppress(ValueError):
        name = URL(given if "//" in given else f"//{given}").raw_host
        if name and re.fullmatch(r"[\w.:-]+", name):
            return name
    raise BadInput(f"--allow-host takes one name, such as lab.example, and no pattern: not {given!r:.80}")


def only_own_site(hosts: Collection[str]) -> Middleware:
    """Another site's page can reach this server through a visitor's browser, but must then give its own name.

    A request may name loopback, the address at which it arrived, or one of `hosts`.
    """
    allowed = {*LOOPBACK, *map(_allowed_name, hosts)}

    @web.middleware
    async def check(request: web.Request, handler: Handler) -> web.StreamResponse:
        address = request.headers.get("Host", "").casefold()
        name = address[1:].partition("]")[0] if address.startswith("[") else address.partition(":")[0]
        if name not in allowed and name != request.get_extra_info("sockname", [None])[0]:
            return _refusal(
                403, "this server does not answer to that name. Start it again with the name in --allow-host"
            )
        if not _from_own_page(request, address):
            return _refusal(403, "this server does not answer other sites' pages")
        return await handler(request)

    return check


def _from_own_page(request: web.Request, address: str) -> bool:
    """A proxy may pass on the host's name without its port, as nginx does with `Host $host`."""
    origin = request.headers.get("Origin", f"http://{address}").casefold()
    if request.headers.get("Sec-Fetch-Site", "same-origin") == "same-origin":
        return re.fullmatch(rf"https?://{re.escape(address)}(:\d+)?", origin) is not None
    return origin in (f"http://{address}", f"https://{address}")


@web.middleware
async def one_line_errors(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except Unfinished as unfinished:
        return web.json_response(unfinished.as_json(), status=202)
    except BadInput as error:
        return _refusal(_STATUS.get(type(error), 400), error)
    except web.HTTPRequestEntityTooLarge:
        return _refusal(413, f"a request may have at most {limits.REQUEST_BYTES:,} bytes")
    except OSError as error:
        return _refusal(503, f"the server could not use its records folder: {error.strerror}")


async def add_headers(request: web.Request, response: web.StreamResponse) -> None:
    response.headers.update(_HEADERS)
