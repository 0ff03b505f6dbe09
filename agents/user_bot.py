"""A user's own bot, named as `my_bots.py:Cautious`. Loading one runs that file, as importing it would."""

import functools
import hashlib
import sys
import types
from dataclasses import dataclass
from pathlib import Path

from pubzoo.agents.seat import Agent, Seat
from pubzoo.envs.core.errors import BadInput


@functools.cache
def _bots_in(path: Path, source: bytes) -> dict[str, type]:
    module = types.ModuleType(f"pubzoo_bot_{hashlib.sha256(bytes(path) + source).hexdigest()[:12]}")
    module.__file__ = str(path)
    sys.modules[module.__name__] = module
    if str(path.parent) not in sys.path:
        sys.path.append(str(path.parent))  # a bot may import the files beside it
    try:
        exec(compile(source, path, "exec"), vars(module))
    except (Exception, SystemExit) as error:
        raise BadInput(f"{path.name} could not be loaded: {type(error).__name__}: {error}") from error
    return {name: kind for name, kind in vars(module).items() if isinstance(kind, type) and hasattr(kind, "act")}


@dataclass(frozen=True)
class UserBot:
    """It carries its source, so that it can be sent to a machine without the file."""

    path: Path
    source: bytes
    class_name: str

    def __call__(self, seat: Seat) -> Agent:
        return _bots_in(self.path, self.source)[self.class_name](seat)


def is_bot_name(name: str) -> bool:
    return ".py:" in name or name.endswith(".py")


def find_bot(name: str) -> UserBot:
    file, _, class_name = (name + ":" * name.endswith(".py")).rpartition(".py:")
    path = Path(f"{file}.py")
    if not path.is_file():
        raise BadInput(f"there is no bot file {path}")
    bot = UserBot(path.resolve(), path.read_bytes(), class_name)
    if class_name not in (bots := _bots_in(bot.path, bot.source)):
        raise BadInput(f"{path} has no class {class_name!r} with an act method; it has: {', '.join(bots) or 'none'}")
    return bot
