"""Nine pub card games as reinforcement-learning environments."""

import importlib
from pathlib import Path
from typing import Any

# In a checkout, envs/, agents/ and the rest lie beside this folder, not in it.
if not Path(__file__).with_name("envs").is_dir():
    __path__.append(str(Path(__file__).parents[1]))

from pubzoo.arena.batch import make_batch
from pubzoo.envs import BadInput, IllegalMove, games, make, register, replay
from pubzoo.envs.variants import random_variants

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
    "Mlp": "pubzoo.agents.torch_networks",
    "compute_gae": "pubzoo.train.gae",
    "exploit": "pubzoo.train.experiments.exploit",
    "load_run": "pubzoo.agents.trained",
    "text_agent": "pubzoo.agents.text",
    "make_text": "pubzoo.adapters.text",
    "make_sb3": "pubzoo.adapters.sb3",
    "sb3_agent": "pubzoo.adapters.sb3",
    "make_openspiel": "pubzoo.adapters.openspiel",
    "openspiel_agent": "pubzoo.adapters.openspiel_agents",
    "export": "pubzoo.adapters.onnx_export",
    "analyse": "pubzoo.evaluate.analysis",
    "review": "pubzoo.evaluate.review",
    "collect": "pubzoo.dataset",
    "compare": "pubzoo.evaluate.compare",
    "gauntlet": "pubzoo.evaluate.gauntlet",
    "report": "pubzoo.train.report",
    "tournament": "pubzoo.evaluate.tournament",
}

__all__ = ["BadInput", "IllegalMove", "games", "make", "make_batch", "random_variants", "register", "replay"]


def __getattr__(name: str) -> Any:
    if name in _LAZY:
        return getattr(importlib.import_module(_LAZY[name]), name)
    if name == "testing":
        return importlib.import_module("pubzoo.testing")
    raise AttributeError(f"module 'pubzoo' has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted([*globals(), *_LAZY])
