"""Nine pub card games as reinforcement-learning environments."""

import importlib
from pathlib import Path
from typing import TYPE_CHECKING, Any

# In a checkout, envs/, agents/ and the rest lie beside this folder, not in it.
if not Path(__file__).with_name("envs").is_dir():
    __path__.append(str(Path(__file__).parents[1]))

from pubzoo.arena.batch import make_batch
from pubzoo.envs import BadInput, IllegalMove, games, make, register, replay
from pubzoo.envs.variants import random_variants
from pubzoo.version import VERSION

__version__: str = VERSION

# Imported on first use, so that `import pubzoo` loads neither torch nor a drawing library.
_LAZY = {
    "load_policy": "pubzoo.arena.batch_agents",
    "Policy": "pubzoo.agents.policy",
    "MemoryPolicy": "pubzoo.agents.policy",
    "Turns": "pubzoo.agents.policy",
    "BotFailure": "pubzoo.agents.checked",
    "load_agent": "pubzoo.agents.loader",
    "learn": "pubzoo.train.job",
    "SelfPlayPPO": "pubzoo.train.ppo",
    "Mlp": "pubzoo.agents.networks.modules",
    "compute_gae": "pubzoo.train.gae",
    "exploit": "pubzoo.train.experiments.exploit",
    "load_run": "pubzoo.agents.networks.trained",
    "text_agent": "pubzoo.agents.text.agent",
    "make_text": "pubzoo.adapters.text",
    "make_sb3": "pubzoo.adapters.sb3",
    "sb3_agent": "pubzoo.adapters.sb3",
    "make_openspiel": "pubzoo.adapters.openspiel",
    "openspiel_agent": "pubzoo.adapters.openspiel_agents",
    "export": "pubzoo.adapters.onnx_export",
    "analyse": "pubzoo.evaluate.analysis",
    "explain": "pubzoo.evaluate.explain",
    "review": "pubzoo.evaluate.review",
    "collect": "pubzoo.dataset",
    "compare": "pubzoo.evaluate.compare",
    "gauntlet": "pubzoo.evaluate.gauntlet",
    "report": "pubzoo.train.report",
    "tournament": "pubzoo.evaluate.tournament",
}

__all__ = ["BadInput", "IllegalMove", "games", "make", "make_batch", "random_variants", "register", "replay"]


if TYPE_CHECKING:  # the same names, for editors and type checkers
    from pubzoo import testing as testing
    from pubzoo.adapters.onnx_export import export as export
    from pubzoo.adapters.openspiel import make_openspiel as make_openspiel
    from pubzoo.adapters.openspiel_agents import openspiel_agent as openspiel_agent
    from pubzoo.adapters.sb3 import make_sb3 as make_sb3
    from pubzoo.adapters.sb3 import sb3_agent as sb3_agent
    from pubzoo.adapters.text import make_text as make_text
    from pubzoo.agents.checked import BotFailure as BotFailure
    from pubzoo.agents.loader import load_agent as load_agent
    from pubzoo.agents.networks.modules import Mlp as Mlp
    from pubzoo.agents.networks.trained import load_run as load_run
    from pubzoo.agents.policy import MemoryPolicy as MemoryPolicy
    from pubzoo.agents.policy import Policy as Policy
    from pubzoo.agents.policy import Turns as Turns
    from pubzoo.agents.text.agent import text_agent as text_agent
    from pubzoo.arena.batch_agents import load_policy as load_policy
    from pubzoo.dataset import collect as collect
    from pubzoo.evaluate.analysis import analyse as analyse
    from pubzoo.evaluate.compare import compare as compare
    from pubzoo.evaluate.explain import explain as explain
    from pubzoo.evaluate.gauntlet import gauntlet as gauntlet
    from pubzoo.evaluate.review import review as review
    from pubzoo.evaluate.tournament import tournament as tournament
    from pubzoo.train.experiments.exploit import exploit as exploit
    from pubzoo.train.gae import compute_gae as compute_gae
    from pubzoo.train.job import learn as learn
    from pubzoo.train.ppo import SelfPlayPPO as SelfPlayPPO
    from pubzoo.train.report import report as report
else:

    def __getattr__(name: str) -> Any:
        if name in _LAZY:
            return getattr(importlib.import_module(_LAZY[name]), name)
        if name == "testing":
            return importlib.import_module("pubzoo.testing")
        raise AttributeError(f"module 'pubzoo' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*globals(), *_LAZY])
