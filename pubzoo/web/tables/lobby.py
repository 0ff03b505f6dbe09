"""All the tables of one records folder, and the private links that lead to them."""

import asyncio
import datetime
import hashlib
import re
import secrets
from collections import deque
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from pubzoo.arena.journal import Journal, Opening
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.events import SPECTATOR
from pubzoo.envs.drivers.aec import TableEnv
from pubzoo.envs.episodes.record import Copied, Sitter, copied_parts, make_record
from pubzoo.envs.variant import Variant
from pubzoo.web import limits
from pubzoo.web.offer import BEST, Offer
from pubzoo.web.tables.host import Host
from pubzoo.web.tables.names import checked_names
from pubzoo.web.tables.table import Table, rematch_of
from pubzoo.web.threads import in_thread

_LINK = re.compile(r"(?P<table>[\w-]{1,120})\.(?P<secret>[0-9a-f]{32})", re.ASCII)


class NotFound(BadInput):
    """A link or a record that leads nowhere."""


class Lobby:
    """A table is read from its journal when one of its links is first used, so a restart is like any other start."""

    def __init__(self, folder: Path, offer: Offer, pace: float) -> None:
        self.folder, self.offer = folder, offer
        self._pace = pace
        # A table stays in memory while a page, a request or its agents use it, and otherwise while it is recent.
        self._hosts: WeakValueDictionary[str, Host] = WeakValueDictionary()
        self._recent: deque[Host] = deque(maxlen=limits.IDLE_TABLES)
        self._loading: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def start(self, variant: Variant, sitters: Sequence[Sitter]) -> dict[int, str]:
        """Deal a game. Returns each person's link by seat, or a spectator's where only agents play."""
        if len(sitters) != variant.players:
            raise BadInput(f"this table has {variant.players} seats, not {len(sitters)}")
        sitters = checked_names(sitters)
        return await self._open(variant, sitters, lambda: self._deal(variant, sitters))

    async def take_over(self, source: Mapping[str, Any], env: TableEnv, name: str) -> str:
        """A practice game from `env`, a position of the record `source`. Agents keep their seats, where they can."""
        variant, mover, at = env.variant, env.position.mover, len(env.chronicle.actions)
        offered = await in_thread(lambda: self.offer.agents(variant), "trying the agents")
        parts = [*copied_parts(source), Copied(until=at, seats=source.get("seats"))]
        best = Sitter(name=BEST, person=False)
        sitters = [
            sitter if not sitter.person and sitter.name in offered else best
            for sitter in parts[-1].seats or [best] * variant.players
        ]
        sitters[mover] = Sitter(name=name, person=True)
        hints, stand_ins = ([move for move in source.get(key) or () if move < at] for key in ("hints", "stand_ins"))
        seats = self._lasting(checked_names(sitters), variant)
        record = make_record(env.chronicle, seats, hints, stand_ins=stand_ins, taken_over=at, copied=_up_to(at, parts))
        return (await self._open(variant, sitters, lambda: record))[mover]

    async def _open(
        self, variant: Variant, sitters: Sequence[Sitter], record: Callable[[], dict[str, Any]]
    ) -> dict[int, str]:
        now = datetime.datetime.now()
        name = re.sub(r"[^\w-]", "_", f"{now:%Y%m%d-%H%M%S}-{variant.game.name:.60}-{secrets.token_hex(4)}", flags=re.A)
        viewers = [seat for seat, sitter in enumerate(sitters) if sitter.person] or [SPECTATOR]
        keys = {viewer: secrets.token_hex(16) for viewer in viewers}
        digests = {_digest(secret): viewer for viewer, secret in keys.items()}
        await self._host(name, lambda: Opening(record=record(), viewers=digests))
        return {viewer: f"{name}.{secret}" for viewer, secret in keys.items()}

    async def rematch(self, link: str) -> str:
        """The holder's link to the next game of the same players. Whoever asks first deals it.

        After practice, it is the same practice again.
        """
        host, _ = await self.find(link)
        table = host.table
        if not table.over:
            raise BadInput("finish this game first")

        def deal() -> Opening:
            practice = table.taken_over is not None
            record = table.journal.opening().record if practice else self._deal(table.env.variant, table.sitters)
            return Opening(record=record, viewers=table.viewers)

        await self._host(table.following.path.stem, deal)
        host.tell_pages()
        return f"{table.following.path.stem}.{link.partition('.')[2]}"

    def _deal(self, variant: Variant, sitters: Sequence[Sitter]) -> dict[str, Any]:
        env = TableEnv(variant)
        env.reset()
        return make_record(env.chronicle, self._lasting(sitters, variant))

    def _lasting(self, sitters: Sequence[Sitter], variant: Variant) -> list[Sitter]:
        return [sitter if sitter.person else self.offer.sitter(sitter.name, variant) for sitter in sitters]

    def progress(self, link: str) -> dict[str, Any]:
        """Whether a link's game is over, and the same seat's link to its rematch, if someone has asked for one."""
        if not (parts := _LINK.fullmatch(link)):
            return {"finished": False, "rematch": None}
        journal = Journal(self.folder, parts["table"])
        following = rematch_of(journal).path
        rematch = f"{following.stem}.{parts['secret']}" if following.exists() else None
        return {"finished": journal.record_path.exists(), "rematch": rematch}

    async def find(self, link: str) -> tuple[Host, int]:
        """The table that a link leads to, and the seat that its holder has there."""
        if parts := _LINK.fullmatch(link):
            name, digest = parts["table"], _digest(parts["secret"])
            if host := self._hosts.get(name):
                viewers = host.table.viewers
            else:
                journal = Journal(self.folder, name)
                viewers = journal.opening().viewers if journal.path.is_file() else {}
            if digest in viewers:
                host = await self._host(name)
                host.go_on()
                return host, viewers[digest]
        raise NotFound("this link leads to no seat. Check that all of it was copied")

    async def _host(self, name: str, deal: Callable[[], Opening] | None = None) -> Host:
        """`deal` begins the table if it has no journal yet."""

        def load() -> Table:
            journal = Journal(self.folder, name)
            opening = deal() if deal and not journal.path.exists() else None
            if opening:
                journal.begin(opening)
            try:
                return Table(journal, self.offer)
            except BaseException:
                if opening:
                    journal.path.unlink()
                raise

        async with self._loading.setdefault(name, asyncio.Lock()):
            if not (host := self._hosts.get(name)):
                host = self._hosts[name] = Host(await in_thread(load, "seating the agents"), self._pace)
                self._recent.append(host)
            return host


def _up_to(move: int, parts: Sequence[Copied]) -> list[Copied]:
    """Those that hold one of the first so many moves, cut off there."""
    starts = [0, *(part.until for part in parts)]
    return [
        Copied(until=min(part.until, move), seats=part.seats)
        for start, part in zip(starts, parts, strict=False)
        if start < min(part.until, move)
    ]


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()
