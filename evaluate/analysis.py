"""What each move of one position is worth."""

from typing import Any

from pubzoo.agents.analysis.analyser import Analysis, check_request
from pubzoo.agents.loader import AgentSpec, find_analyser
from pubzoo.arena.seating import Opponents, for_each_other_seat
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.drivers.aec import TableEnv
from pubzoo.evaluate.advice.wording import PrintableAnalysis


def analyse(
    env: Any,
    agent: AgentSpec | None = None,
    seed: int = 0,
    deals: int | None = None,
    against: Opponents | None = None,
) -> Analysis:
    """Every legal move's value and loss for the mover of `env`, from only what that seat knows.

    `agent` plays on in the mover's seat: a baseline or a policy without memory, and by default `pretrained` if it fits.
    `against` is one agent for all the other seats, or a list of one for each, clockwise; by default it is `agent`.
    The crowd stands in for a person, who is None in the list, and for a bot that cannot be rolled out.
    More `deals` make the intervals narrower. By default there are as many as about half a second allows.
    """
    table = getattr(env, "unwrapped", None)
    if not isinstance(table, TableEnv):
        raise BadInput(f"analyse needs an environment from pubzoo.make or pubzoo.replay, not {type(env).__name__}")
    position = table.position
    check_request(position, seed, deals)  # before a minute of learning
    others = None if against is None else for_each_other_seat(against, table.variant)
    return PrintableAnalysis(**vars(find_analyser(table.variant, agent, against=others).analyse(position, seed, deals)))
