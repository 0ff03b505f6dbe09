"""The games and agents that a page may choose from. Whatever a page names is checked here, and is never a path."""

import functools
import hashlib
import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from pubzoo.agents.loader import SEARCH, Player, agent_names, baselines, find_player, styles
from pubzoo.agents.networks.policy_file import read_policy
from pubzoo.agents.networks.shipped import PRETRAINED, shipped_files
from pubzoo.agents.policy import Policy
from pubzoo.agents.search.game_tree import checked_size
from pubzoo.agents.text.agent import TextAgent
from pubzoo.agents.user_bot import is_bot_name
from pubzoo.envs import registry
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.game import Game
from pubzoo.envs.episodes.record import Sitter
from pubzoo.envs.variant import Variant
from pubzoo.evaluate.people import recorded_name, usual_name
from pubzoo.web.forms.options import controls
from pubzoo.web.frames import score_unit, wording

BEST = "best"  # stands for the first agent that fits the options
_FIRST = ("pretrained", "pretrained@any", "expert", SEARCH)
_SOLVER = "cfr"
_ABOUT = {
    "pretrained": "A network that learned by playing against itself.",
    "general": "A network that learned on thousands of card lists, and plays any.",
    "rival": "A network that learned apart from pretrained.",
    "crowd": "A rule-based player with new habits in each game.",
    SEARCH: "The strongest: it tries its moves on many possible deals. Under new rules it first learns for a minute.",
    _SOLVER: "The exact solution of this small game, which takes a while to find.",
}
_VARIANTS_REMEMBERED = 200


class NotOffered(BadInput):
    """A game or an agent that another start of the server might have."""


class Offer:
    """Every registered game, with its built-in agents and those `named` on the command line."""

    def __init__(self, named: Sequence[str] = ()) -> None:
        self._games = {game.id: game for game in map(registry.find_game, registry.games())}
        self._named = list(named)
        self._not_policies = {SEARCH}
        self._models: dict[str, Player] = {}  # one for all tables, so that its limit on calls is the server's
        self._fitting = functools.lru_cache(_VARIANTS_REMEMBERED)(self._find_fitting)
        for name in named:
            if not any(name in agent_names(game) for game in self._games.values()):
                self._add(name)

    def _add(self, name: str) -> None:
        """It is loaded once now, to find a mistake early."""
        player = _first_to_load(name, self._variants_to_try(name))
        if not isinstance(player.source, Policy):
            self._not_policies.add(name)
        if isinstance(player.source, TextAgent):
            self._models[name] = player

    def _variants_to_try(self, name: str) -> list[Variant]:
        if stored := _stored_policy(name):
            header, _ = read_policy(stored)
            return [Variant(self.game(header.game).id, header.options)]
        return [Variant(game, {}) for game in self._games]

    def game(self, game_id: str) -> Game:
        if game_id not in self._games:
            raise NotOffered(f"this server has no game {game_id!r:.80}. Start it again with that game's file in --env")
        return self._games[game_id]

    def catalogue(self) -> list[dict[str, Any]]:
        """What the page needs to draw the form for a new table."""
        return [
            {
                "id": game.id,
                "title": game.title,
                "options": controls(game),
                "positions": bool(game.position),
                "wording": wording(game),
                "unit": score_unit(game),
            }
            for game in self._games.values()
        ]

    def agents(self, variant: Variant) -> list[str]:
        """Those that can play with these options. The likeliest choice comes first."""
        return self._fitting(variant.game.id, json.dumps(variant.option_values()))

    def _find_fitting(self, game_id: str, options: str) -> list[str]:
        variant = Variant(game_id, json.loads(options))
        names = [name for name in self._names(variant.game) if self._fits(name, variant)]
        if PRETRAINED in names:  # where it stands for the general policy, that is offered first, by its own name
            meant = usual_name(recorded_name(PRETRAINED, variant.game, names.__contains__), variant.game)
            names.insert(names.index(PRETRAINED), meant)
        return list(dict.fromkeys(names))

    def _names(self, game: Game) -> list[str]:
        built_in = agent_names(game)
        return list(dict.fromkeys([*self._named, *(name for name in _FIRST if name in built_in), *built_in]))

    def _fits(self, name: str, variant: Variant) -> bool:
        """Only what is quick to load is tried. The other built-in agents play under any options."""
        try:
            if name == _SOLVER:
                checked_size(variant)
            elif name in shipped_files(variant.game) or name not in agent_names(variant.game):
                self._load(name, variant)
        except BadInput:
            return False
        return True

    def about(self, name: str, game: Game) -> str:
        """A sentence for the person who chooses."""
        if rule := (baselines(game) | styles(game)).get(name):
            return (rule.__doc__ or "").partition("\n")[0].replace("`", "")
        kind = name.partition("@")[0].partition(":")[0]
        return _ABOUT.get(kind, "") if name in agent_names(game) else "Named when the server was started."

    def sitter(self, name: str, variant: Variant) -> Sitter:
        """An agent as a record names it, so that it is not taken for another once its name has passed on."""
        name = self.agents(variant)[0] if name == BEST else name
        content = b""
        if name in self._named and (stored := _stored_policy(name)):
            content = b"".join(array.tobytes() for _, array in sorted(read_policy(stored)[1].items()))
        elif name in self._named and (bot := Path(f"{name.partition('.py')[0]}.py")).is_file():
            content = bot.read_bytes()
        edition = hashlib.sha256(content).hexdigest()[:6] if content else None
        recorded = recorded_name(name, variant.game, lambda numbered: self._fits(numbered, variant))
        return Sitter(name=recorded, person=False, edition=edition)

    def against(
        self, seats: Sequence[Mapping[str, Any]] | None, seat: int, variant: Variant
    ) -> list[str | None] | None:
        """A record's other seats, clockwise, for the analyser. None is a person, or an agent that is no longer here."""

        def on_offer(sitter: Sitter) -> str | None:
            if sitter.person or sitter.name not in self.agents(variant):
                return None
            return sitter.name if self.sitter(sitter.name, variant).edition == sitter.edition else None

        return [on_offer(Sitter(**other)) for other in (*seats[seat + 1 :], *seats[:seat])] if seats else None

    def advisers(self, variant: Variant) -> list[str]:
        """The agents that give probabilities."""
        return [name for name in self.agents(variant) if name not in self._not_policies]

    def adviser(self, name: str, variant: Variant) -> Player:
        if name in self._not_policies:
            raise BadInput(f"{name} gives no probabilities. Choose another policy")
        return self.player(name, variant)

    def player(self, name: str, variant: Variant) -> Player:
        if name not in self._names(variant.game):
            raise NotOffered(f"this server has no agent {name!r:.200}. Start it again with that name in --agents")
        if name not in self.agents(variant):
            raise BadInput(f"{name} cannot play with these options. Choose another, such as {self.agents(variant)[0]}")
        return self._load(name, variant)

    def _load(self, name: str, variant: Variant) -> Player:
        return self._models.get(name) or find_player(name, variant)


def _stored_policy(name: str) -> str | None:
    stored = name if os.path.exists(name) else name.partition("@")[0]  # noqa: PTH110 (Path raises on a long name)
    return stored if os.path.exists(stored) and not is_bot_name(stored) else None  # noqa: PTH110


def _first_to_load(name: str, variants: Sequence[Variant]) -> Player:
    refusals = []
    for variant in variants:
        try:
            return find_player(name, variant)
        except BadInput as refusal:
            refusals.append(refusal)
    raise refusals[0]
