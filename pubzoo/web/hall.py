"""All the tables of one records folder, and the private links that lead to them."""

import asyncio
import datetime
import hashlib
import re
import secrets
import unicodedata
from collections import deque
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from weakref import WeakValueDictionary

from pubzoo.arena.journal import Journal, Opening
from pubzoo.envs.aec import TableEnv
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.events import SPECTATOR
from pubzoo.envs.record import Sitter, make_record
from pubzoo.web import limits
from pubzoo.web.host import Host
from pubzoo.web.offer import Offer
from pubzoo.web.table import Table
from pubzoo.web.threads import in_thread

_LINK = re.compile(r"(?P<table>[\w-]{1,100})\.(?P<secret>[0-9a-f]{32})", re.ASCII)
_JOINERS = "\u200c\u200d"  # unprintable alone, but part of Persian words and of emoji


class NotFound(BadInput):
    """A link or a record that leads nowhere."""


class Hall:
    """A table is read from its journal when one of its links is first used, so a restart is like any other start."""

    def __init__(self, folder: Path, offer: Offer, pace: float) -> None:
        self.folder, self.offer = folder, offer
        self._pace = pace
        # A table stays in memory while a page, a request or its agents use it, and otherwise while it is recent.
        self._hosts: WeakValueDictionary[str, Host] = WeakValueDictionary()
        self._recent: deque[Host] = deque(maxlen=limits.IDLE_TABLES)
        self._loading: WeakValueDictionary[str, asyncio.Lock] = WeakValueDictionary()

    async def start(self, game: str, options: Mapping[str, Any], sitters: Sequence[Sitter]) -> dict[int, str]:
        """Deal a game. Returns each person's link by seat, or a spectator's where only agents play."""
        sitters = _checked_names(sitters)
        variant = await in_thread(lambda: self.offer.variant(game, options), "the game")
        if len(sitters) != variant.players:
            raise BadInput(f"this table has {variant.players} seats, not {len(sitters)}")
        now = datetime.datetime.now()
        name = re.sub(r"[^\w-]", "_", f"{now:%Y%m%d-%H%M%S}-{variant.game.name:.60}-{secrets.token_hex(4)}", flags=re.A)
        viewers = [seat for seat, sitter in enumerate(sitters) if sitter.person] or [SPECTATOR]
        keys = {viewer: secrets.token_hex(16) for viewer in viewers}

        journal = Journal(self.folder, name)

        def deal() -> None:
            env = TableEnv(variant)
            env.reset()
            digests = {_digest(secret): viewer for viewer, secret in keys.items()}
            journal.begin(Opening(record=make_record(env.chronicle, sitters), viewers=digests))

        try:
            await in_thread(deal, "the deal")
            await self._host(name)
        except BadInput:
            journal.path.unlink(missing_ok=True)
            raise
        return {viewer: f"{name}.{secret}" for viewer, secret in keys.items()}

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
        raise NotFound("this link leads to no seat; check that all of it was copied")

    async def _host(self, name: str) -> Host:
        def load() -> Table:
            table = Table(Journal(self.folder, name), self.offer)
            table.warm_up()
            return table

        async with self._loading.setdefault(name, asyncio.Lock()):
            if not (host := self._hosts.get(name)):
                host = self._hosts[name] = Host(await in_thread(load, "seating the agents"), self._pace)
                self._recent.append(host)
            return host


def _digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def _checked_names(sitters: Sequence[Sitter]) -> list[Sitter]:
    checked = [Sitter(name=_person_name(sitter.name), person=True) if sitter.person else sitter for sitter in sitters]
    people = [sitter.name.casefold() for sitter in checked if sitter.person]
    if len(set(people)) < len(people):
        raise BadInput("two people have the same name, and results are kept by name")
    return checked


def _person_name(given: str) -> str:
    name = " ".join(unicodedata.normalize("NFC", given).split())
    if not name.strip(_JOINERS) or len(name) > limits.LETTERS_IN_A_NAME:
        raise BadInput(f"a person's name must have 1 to {limits.LETTERS_IN_A_NAME} characters")
    if not all(letter.isprintable() or letter in _JOINERS for letter in name):
        raise BadInput(f"the name {name!r} holds a control character")
    return name
