"""Other names for our modules: where they stood in a release, and `envs` for `pubzoo.envs` in a checkout.

An alias is the very same module. A second copy would have its own exception classes and its own registry.
"""

import importlib
import importlib.abc
import importlib.machinery
import sys
from types import ModuleType

_GAMES = "blind_mans_bluff bullshit four_pints kings ninety_nine pyramid red_or_black ride_the_bus screw_the_dealer"

# A package's entry covers the modules in it.
ALIASES = {
    **{f"pubzoo.agents.{name}": f"pubzoo.agents.baselines.{name}" for name in (*_GAMES.split(), "charts", "parts")},
    "pubzoo.agents.cfr": "pubzoo.agents.search.cfr",
    "pubzoo.agents.game_tree": "pubzoo.agents.search.game_tree",
    "pubzoo.agents.room": "pubzoo.arena.room",
    "pubzoo.agents.sb3": "pubzoo.adapters.sb3",
    "pubzoo.agents.single_seat": "pubzoo.adapters.gym",
    "pubzoo.checkout": "pubzoo.aliases",
    "pubzoo.evaluate.behaviour": "pubzoo.evaluate.reports.behaviour",
    "pubzoo.evaluate.bench": "pubzoo.benchmarks.bench",
    "pubzoo.evaluate.html_report": "pubzoo.evaluate.reports.html_report",
    "pubzoo.evaluate.markdown": "pubzoo.benchmarks.markdown",
    "pubzoo.evaluate.peers": "pubzoo.benchmarks.peers",
    "pubzoo.evaluate.plots": "pubzoo.evaluate.reports.plots",
    "pubzoo.evaluate.workers": "pubzoo.arena.workers",
    "pubzoo.train.learner": "pubzoo.train.ppo",
    "pubzoo.train.measurements": "pubzoo.benchmarks.measurements",
    "pubzoo.train.rollout": "pubzoo.train.buffer",
    "pubzoo.train.seating": "pubzoo.train.tables",
    "pubzoo.train.results_page": "pubzoo.benchmarks.results_page",
}


def _real_name(name: str) -> str | None:
    for alias, real in ALIASES.items():
        if name == alias or name.startswith(f"{alias}."):
            return real + name.removeprefix(alias)
    return None


class AliasFinder(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def find_spec(self, fullname: str, *_: object, **__: object) -> importlib.machinery.ModuleSpec | None:
        real = _real_name(fullname)
        return importlib.machinery.ModuleSpec(fullname, self, loader_state=real) if real else None

    def exec_module(self, module: ModuleType) -> None:
        sys.modules[module.__name__] = importlib.import_module(module.__spec__.loader_state)  # type: ignore[union-attr]


def share_modules(folder: str) -> None:
    ALIASES[folder] = f"pubzoo.{folder}"
    sys.modules[folder] = importlib.import_module(ALIASES[folder])
