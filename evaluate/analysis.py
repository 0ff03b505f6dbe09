"""What each move of one position is worth."""

from typing import Any

from pubzoo.agents.analysis.analyser import Analysis, check_request
from pubzoo.agents.loader import AgentSpec, find_analyser
from pubzoo.envs.aec import TableEnv
from pubzoo.envs.core.errors import BadInput


def analyse(env: Any, agent: AgentSpec | None = None, seed: int = 0, deals: int | None = None) -> Analysis:
    """Every legal move's value and loss for the mover of `env`, from only what that seat knows.

    `agent` plays on in every seat: a baseline or a policy without memory, and by default `pretrained` if it fits.
    More `deals` make the intervals narrower. By default there are as many as about half a second allows.
    """
    table = getattr(env, "unwrapped", None)
    if not isinstance(table, TableEnv):
        raise BadInput(f"analyse needs an environment from pubzoo.make or pubzoo.replay, not {type(env).__name__}")
    position = table.position
    check_request(position, seed, deals)  # before a minute of learning
    return find_analyser(table.variant, agent).analyse(position, seed, deals)
