"""Prints the `distances` of each panel's Roster: python -m pubzoo.benchmarks.crowd_distances [GAME...]"""

import sys
from functools import cache
from typing import Any

import pubzoo
from pubzoo.agents.house_rules import agents_module
from pubzoo.envs.registry import find_game
from pubzoo.envs.variant import Variant
from pubzoo.evaluate.distance import crowd_distance


@cache
def _distance(member: str, game: str, **options: Any) -> float:
    return round(crowd_distance(member, Variant(game, options)), 2)


def main(games: list[str]) -> None:
    for game in games:
        for roster in agents_module(find_game(game)).PANELS:
            distances = {name: _distance(name, game, **roster.options) for name in roster.rule_based + roster.networks}
            print(game, f"version={roster.version}", dict(roster.options), f"distances={distances}")


if __name__ == "__main__":
    main(sys.argv[1:] or pubzoo.games())
