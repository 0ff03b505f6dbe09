"""The games and agents that a page may choose from. Whatever a page names is checked here, and is never a path."""

import os
import tomllib
import typing
from collections.abc import Mapping, Sequence
from typing import Any, Literal

from pydantic import BaseModel
from pydantic.fields import FieldInfo

from pubzoo.agents.loader import Player, agent_names, find_player
from pubzoo.agents.policy import Policy
from pubzoo.agents.policy_file import read_policy
from pubzoo.agents.text import TextAgent
from pubzoo.agents.user_bot import is_bot_name
from pubzoo.envs import registry
from pubzoo.envs.core.errors import BadInput, check_range, unknown
from pubzoo.envs.core.game import Game
from pubzoo.envs.core.options import valid_values
from pubzoo.envs.variant import Variant
from pubzoo.web import limits

_STRONGEST = ("pretrained", "expert")
_SEARCH = "ismcts"  # the one built-in agent that gives no probabilities


class Offer:
    """Every registered game, with its built-in agents and those `named` on the command line that can play it."""

    def __init__(self, named: Sequence[str] = ()) -> None:
        self._games = {game.id: game for game in map(registry.find_game, registry.games())}
        self._named: dict[str, list[str]] = {}  # the games of each
        self._not_policies = {_SEARCH}
        self._models: dict[str, Player] = {}  # one for all tables, so that its limit on calls is the server's
        for name in named:
            if games := [game.id for game in self._games.values() if name in agent_names(game)]:
                self._named[name] = games
            else:
                self._add(name)

    def _add(self, name: str) -> None:
        """It is loaded once now, to find a mistake early. A stored policy plays only the game that it learned."""
        stored = name if os.path.exists(name) else name.partition("@")[0]  # noqa: PTH110 (Path raises on a long name)
        if os.path.exists(stored) and not is_bot_name(stored):  # noqa: PTH110
            header, _ = read_policy(stored)
            variant, games = Variant(self._game(header.game).id, header.options), [header.game]
        else:
            variant, games = Variant(next(iter(self._games)), {}), list(self._games)
        player = find_player(name, variant)
        if not isinstance(player.source, Policy):
            self._not_policies.add(name)
        if isinstance(player.source, TextAgent):
            self._models[name] = player
        self._named[name] = games

    def _game(self, game_id: object) -> Game:
        if not isinstance(game_id, str) or game_id not in self._games:
            raise unknown("game", game_id, self._games)
        return self._games[game_id]

    def agents(self, game: Game) -> list[str]:
        """The likeliest choice comes first."""
        built_in = agent_names(game)
        named = [name for name, games in self._named.items() if game.id in games]
        return list(dict.fromkeys([*named, *(name for name in _STRONGEST if name in built_in), *built_in]))

    def advisers(self, game: Game) -> list[str]:
        """The agents that give probabilities."""
        return [name for name in self.agents(game) if name not in self._not_policies]

    def check_adviser(self, name: str, game: Game) -> None:
        if name not in self.advisers(game):
            raise unknown("policy", name, self.advisers(game))

    def player(self, name: str, variant: Variant) -> Player:
        if name not in self.agents(variant.game):
            raise unknown("agent", name, self.agents(variant.game))
        return self._models.get(name) or find_player(name, variant)

    def variant(self, game_id: str, options: Mapping[str, Any]) -> Variant:
        """For an option that takes a TOML file, the page sends the file's text."""
        fields = self._game(game_id).options.model_fields
        given = {
            name: _parse_toml(name, value) if isinstance(value, str) and _takes_file(fields.get(name)) else value
            for name, value in options.items()
        }
        self.check_names_no_file(game_id, given)
        variant = Variant(game_id, given)
        check_range("max_steps", variant.options.max_steps, 1, limits.MOVES_IN_A_GAME)
        return variant

    def check_names_no_file(self, game_id: object, options: object) -> None:
        """Text is allowed only where an option lists its words, since any other text might be opened as a path."""
        fields = self._game(game_id).options.model_fields
        for name, value in options.items() if isinstance(options, Mapping) else ():
            if isinstance(value, str) and name in fields and not _words(fields[name].annotation):
                raise BadInput(f"{name} must be {valid_values(fields[name]) or 'given in full'}, not {value!r:.80}")

    def catalogue(self) -> list[dict[str, Any]]:
        """What the page needs to draw the form for a new table."""
        return [
            {
                "id": game.id,
                "title": game.title,
                "agents": self.agents(game),
                "options": [_control(name, field) for name, field in game.options.model_fields.items()],
            }
            for game in self._games.values()
        ]


def _words(annotation: Any) -> list[Any]:
    return list(typing.get_args(annotation)) if typing.get_origin(annotation) is Literal else []


def _takes_file(field: FieldInfo | None) -> bool:
    return field is not None and isinstance(field.annotation, type) and issubclass(field.annotation, BaseModel)


def _parse_toml(option: str, text: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        raise BadInput(f"{option} must be the text of a TOML file: {error}") from None


def _control(name: str, field: FieldInfo) -> dict[str, Any]:
    control = {"name": name, "help": field.description or ""}
    if _takes_file(field):
        return control | {"kind": "file"}
    control |= {"default": field.default}
    if choices := _words(field.annotation):
        return control | {"kind": "choice", "choices": choices}
    if field.annotation is bool:
        return control | {"kind": "flag"}
    if field.annotation not in (int, float):
        return control | {"kind": "list"}
    bounds = {key: getattr(rule, key) for rule in field.metadata for key in ("ge", "le") if hasattr(rule, key)}
    if name == "max_steps":
        bounds |= {"le": limits.MOVES_IN_A_GAME, "default": min(field.default, limits.MOVES_IN_A_GAME)}
    return control | {"kind": "number", "whole": field.annotation is int} | bounds
