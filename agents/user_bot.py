"""A user's own class, named as `my_bots.py:Cautious`. Loading one runs that file, as importing it would."""

import importlib
import os
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType
from typing import Any

from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.user_modules import Sources, add_sources, known_sources, module_for


def _import(module: str) -> ModuleType:
    try:
        return importlib.import_module(module)
    except (Exception, SystemExit) as error:
        file = known_sources(module)[module][0].name
        raise BadInput(
            f"{file} could not be loaded: {type(error).__name__}: {error}{where_in_users_file(error)}"
        ) from error


@dataclass(frozen=True)
class UserClass:
    """Calling it makes an instance. It pickles with its sources, so it can be sent to a machine without the files."""

    module: str
    class_name: str
    stateless: bool = False  # as the class says

    def load(self) -> type:
        return getattr(_import(self.module), self.class_name)

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        return self.load()(*args, **kwargs)

    def __reduce__(self) -> tuple[Any, ...]:
        return _arrive, (self.module, self.class_name, self.stateless, known_sources(self.module))


def _arrive(module: str, class_name: str, stateless: bool, sources: Sources) -> UserClass:
    add_sources(sources)
    return UserClass(module, class_name, stateless)


def import_file(path: Path) -> ModuleType:
    return _import(module_for(path))


def where_in_users_file(error: BaseException) -> str:
    """The last line of a user's file that the error passed through, as " (bot.py, line 3)", or nothing."""
    known = known_sources()
    frames = [step for step in traceback.walk_tb(error.__traceback__) if step[0].f_globals.get("__name__") in known]
    return f" ({Path(frames[-1][0].f_code.co_filename).name}, line {frames[-1][1]})" if frames else ""


def is_from_file(agent: object) -> bool:
    return isinstance(agent, UserClass) or type(agent).__module__ in known_sources()


def reloaded(agent: Any) -> Any:
    """An agent from a file, with that file and its neighbours run again: a bot's class, or a new Policy."""
    found = agent if isinstance(agent, UserClass) else UserClass(type(agent).__module__, type(agent).__name__)
    for module in known_sources(found.module):
        sys.modules.pop(module, None)
    return found.load() if found is agent else found()


def is_bot_name(name: str) -> bool:
    return ".py:" in name or name.endswith(".py")


def find_class(name: str, what: str, fits: Callable[[type], bool], needs: str) -> UserClass:
    """The class that `FILE.py:Class` names. `what` ("bot") and `needs` ("with an act method") word the errors."""
    file, _, class_name = (name + ":" * name.endswith(".py")).rpartition(".py:")
    path = Path(f"{file}.py")
    if not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on a name that is too long)
        raise BadInput(f"there is no {what} file {path}")
    module = module_for(path)
    classes = [key for key, value in vars(_import(module)).items() if isinstance(value, type) and fits(value)]
    if class_name not in classes:
        raise BadInput(f"{path} has no class {class_name!r} {needs}; it has: {', '.join(classes) or 'none'}")
    return UserClass(module, class_name, bool(getattr(getattr(_import(module), class_name), "stateless", False)))
