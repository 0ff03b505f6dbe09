"""Do the choices in Kings matter? The win rate that `expert` loses by making one kind of them at random.

python benchmarks/kings_choices.py [GAMES]
"""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

import pubzoo
from pubzoo.agents.loader import baseline
from pubzoo.agents.policy import Policy
from pubzoo.benchmarks.pages.markdown import markdown_table, write_block
from pubzoo.envs.core.records import Doubles, Floats, Mask
from pubzoo.envs.kings import state as s
from pubzoo.envs.variant import Variant

KINDS: dict[str, tuple[list[int], dict[str, Any]]] = {
    "`pass`, `touch`, `move`": ([s.CHALLENGING], {}),
    "`give`": ([s.GIVING], {}),
    "`mate`": ([s.MATING], {}),
    "`mate`, lasting": ([s.MATING], {"mates": "lasting"}),
    "`word`": ([s.CHOOSING_WORD], {}),
    "`never`": ([s.NEVER], {}),
    "`ask`": ([s.ASKING], {}),
    "`rule`": ([s.RULING], {}),
    "`stop`, `go`": ([s.WATERFALL], {}),
    "`draw` from the ring": ([s.DRAWING], {"ring_of_fire": True}),
    "`offer`": ([s.OFFERING], {"toilet_card": True}),
    "`accept`, `refuse`": ([s.BARGAINING], {"toilet_card": True}),
    "`vroom`, `skert`, `beep`": ([s.STARTING_DRIVE, s.DRIVING], {"drive": True}),
    "`pour`": ([s.POURING], {"kings_cup": True}),
    "`pick`": ([s.PICKING], {"moose": True}),
}
FIXED_CHALLENGES = {
    "never challenges": s.PASS,
    "touches at the first chance": s.TOUCH,
    "moves at the first chance": s.MOVE,
}


@dataclass
class ExpertExcept(Policy):
    variant: Variant
    phases: list[int]
    instead: Callable[[Mask], Doubles]

    def __post_init__(self) -> None:
        self._expert = baseline("expert", self.variant)
        names = [name for name, _ in self.variant.game.view.numbers()]
        self._columns = [names.index(f"phase[{phase}]") for phase in self.phases]

    def probabilities(self, observations: Floats, masks: Mask) -> Doubles:
        chances = self._expert.probabilities(observations, masks)
        changed = observations[:, self._columns].any(1)
        chances[changed] = self.instead(masks[changed])
        return chances


def loss(phases: list[int], instead: Callable[[Mask], Doubles], games: int, options: dict[str, Any]) -> str:
    """Among its equals `expert` wins par, by symmetry, so the loss is par less the win rate."""
    agent = ExpertExcept(Variant("kings", options), phases, instead)
    result = pubzoo.compare("kings", agent, "expert", games, **options)
    return f"{100 * (result.par - result.win_rate):.1f} ± {100 * (result.win_rate_ci[1] - result.win_rate):.1f}"


def main(games: int) -> None:
    rows = []
    for kind, (phases, options) in KINDS.items():
        rows.append([f"{kind} at random", loss(phases, lambda masks: masks / masks.sum(1)[:, None], games, options)])
    for habit, action in FIXED_CHALLENGES.items():
        always = lambda masks, action=action: np.eye(masks.shape[1])[action]  # noqa: E731
        rows.append([habit, loss([s.CHALLENGING], always, games, {})])
    write_block("kings choices", markdown_table(["decision", "points of win rate lost"], rows))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 60_000)
