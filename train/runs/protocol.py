"""Runs and outside agents, measured alike: against the same opponents, over as many games."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from pubzoo.agents.loader import Player, find_player
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.variant import Variant
from pubzoo.evaluate.compare import compare
from pubzoo.evaluate.matches.match import check_games
from pubzoo.evaluate.reports.methods import Method, SideBySide, side_by_side
from pubzoo.train.runs.finished_runs import TrainedMethod


def _listed(given: Any) -> list[Any]:
    return list(given) if isinstance(given, list | tuple) else [given] * (given is not None)


@dataclass(frozen=True)
class EvaluationProtocol:
    """What is left out is as in the runs' own closing tables."""

    agents: Any = None  # a list, or by name, each with one agent for every seed
    against: Any = None
    games: int | None = None

    def asks_for_games(self) -> bool:
        return bool(self.agents or self.against) or self.games is not None

    def outsiders(self, variant: Variant) -> dict[str, list[Player]]:
        if isinstance(self.agents, Mapping):
            named = [(str(name), _listed(own)) for name, own in self.agents.items()]
        else:
            named = [("", [agent]) for agent in _listed(self.agents)]
        found: dict[str, list[Player]] = {}
        for name, own in named:
            if not (players := [find_player(agent, variant) for agent in own]):
                raise BadInput(f"the method {name} has no agents")
            if found.setdefault(name or players[0].name, players) is not players:
                raise BadInput(f"two agents are called {players[0].name}; give agents as a dict, by name")
        return found

    def opponents(self, variant: Variant) -> dict[str, Player]:
        players = [find_player(agent, variant) for agent in _listed(self.against)]
        if len({player.name for player in players}) < len(players):
            raise BadInput("two of the opponents in against have the same name")
        return {player.name: player for player in players}

    def check(self, variant: Variant) -> None:
        """Refuse now what would be refused after the work."""
        self.outsiders(variant)
        self.opponents(variant)
        if self.games is not None:
            check_games(self.games)

    def measure(self, trained: Sequence[TrainedMethod]) -> list[SideBySide]:
        for method in trained:
            self.check(method.variant)
        return [self._with_outsiders(table) for table in side_by_side(trained)]

    def _with_outsiders(self, table: SideBySide) -> SideBySide:
        games = self.games or max(result.games for method in table.methods for result in method.seeds[0].values())

        def played(name: str, variant: Variant, by_seed: dict[int, Any]) -> Method:
            opponents: dict[str, Any] = self.opponents(variant) or {name: name for name in table.opponents}
            game, options = variant.game.id, variant.option_values()
            seeds = [
                {name: compare(game, player, opponent, games, seed, **options) for name, opponent in opponents.items()}
                for seed, player in by_seed.items()
            ]
            return Method(name, variant, seeds, frozenset(met for one in by_seed.values() for met in one.met or ()))

        methods: list[Any] = list(table.methods)
        if self.against or self.games:
            methods = [played(one.name, one.variant, {run.seed: run.player for run in one.runs}) for one in methods]
        for variant, options in _distinct([method.variant for method in table.methods]):
            for name, players in self.outsiders(variant).items():
                methods.append(played(" ".join([name, *options]), variant, dict(enumerate(players))))
        return SideBySide(methods)


def _distinct(variants: list[Variant]) -> list[tuple[Variant, list[str]]]:
    """Each set of options once, with those that tell it from the others, in words."""
    each = {repr(variant.option_values()): variant for variant in variants}.values()
    options = [variant.option_values() for variant in each]
    differing = [key for key, value in options[0].items() if any(own[key] != value for own in options)]
    return [
        (variant, [f"{key}={own[key]!s:.40}" for key in differing]) for variant, own in zip(each, options, strict=True)
    ]
