"""Where a game's bots are, and what a house rule inherits from the game that it was made from."""

import functools
import importlib
import sys
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any

from pubzoo.envs.core.errors import plain
from pubzoo.envs.core.game import Game
from pubzoo.envs.registry import game_ids, listing_of
from pubzoo.envs.variant import Variant

LISTS_OF_BOTS = ("BASELINES", "STYLES", "READERS")
READS_THE_STATE = "ANALYSIS"


@dataclass(frozen=True)
class Inheritance:
    parent: Game
    bots: bool  # with the crowd and the panel
    policies: bool

    @property
    def note(self) -> str:
        """What could not be inherited, and why; empty if all was."""
        if not self.bots:
            lost = "bots, crowd, panel or shipped policies, since it lacks some of that game's features or actions"
        elif not self.policies:
            lost = "shipped policies, or the networks of its panel, since it has other features or actions"
        else:
            return ""
        return f"cannot inherit {self.parent.name}'s {lost}"


@functools.cache
def inheritance(game: Game) -> Inheritance | None:
    """None for a game that is no house rule. What is lost is said once."""
    parent = next((other for other in game.lineage[1:] if other.id in game_ids()), None)
    if parent is None:
        return None
    own, parents = Variant(game.id, {}), Variant(parent.id, {})
    # A bot reads its view by name, and writes to the actions that it knows.
    bots = set(parents.game.view.numbers()) <= set(game.view.numbers()) and parents.actions <= own.actions
    found = Inheritance(parent, bots, own.layout == parents.layout)
    if found.note:
        print(plain(f"pubzoo: {game.name} {found.note}"), file=sys.stderr)
    return found


def agents_module(game: Game) -> Any:
    """The module with a game's `BASELINES`, `crowd` and `PANELS`. A house rule's own come before its parent's."""
    own, inherits = importlib.import_module(listing_of(game.id).baselines), inheritance(game)
    if not (inherits and inherits.bots):
        return own
    parents = dict(vars(agents_module(inherits.parent)))
    if game.state is not inherits.parent.state:
        parents.pop(READS_THE_STATE, None)
    bots = {
        kind: list({bot.__name__: bot for bot in (*parents.get(kind, ()), *getattr(own, kind, ()))}.values())
        for kind in LISTS_OF_BOTS
    }
    return SimpleNamespace(**parents | vars(own) | bots)
