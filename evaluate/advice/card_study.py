"""The games behind a card: those that its rules are fitted to, and those that measure it."""

import math
from collections.abc import Sequence

import numpy as np

from pubzoo.agents.analysis.values import WIN
from pubzoo.agents.cards.choices import Asked
from pubzoo.agents.cards.kinds import NoSuchChoice, find_kind
from pubzoo.agents.cards.rules import ByCard, Rule, by_card
from pubzoo.agents.cards.words import Views
from pubzoo.agents.loader import Player, agent_names, find_player
from pubzoo.agents.policy import Policy, sample
from pubzoo.arena.room import CALLER, Room
from pubzoo.arena.seating import Opponents, find_opponents, in_every_order
from pubzoo.envs.core.engine import NO_ACTION
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.records import Doubles, Longs
from pubzoo.envs.core.rng import derive_seed
from pubzoo.envs.core.table import NOBODY
from pubzoo.envs.variant import Variant
from pubzoo.evaluate.compare import play_match
from pubzoo.evaluate.stats.intervals import Interval, mean_interval, share_difference_interval, share_interval

STEPS, FEWEST_TABLES = 512, 8  # so many moves see most games to their end
RESULTS = {WIN: "win", "margin": "margin", "score": "reward"}  # by the game's reward, the column of a match's games


def _policy(player: Player) -> Policy:
    if not isinstance(player.source, Policy):
        raise BadInput(f"{player.name:.80} needs a seat of its own, and explain takes only baselines and policies")
    return player.source


class Study:
    """One agent's choices of one kind. Each `purpose` has deals of its own."""

    def __init__(
        self, variant: Variant, player: Player, kind: str | None, against: Opponents | None, seed: int
    ) -> None:
        self.variant, self.player, self.kind, self._seed = variant, player, find_kind(variant, kind), seed
        self.opponents, self._is_alone = (
            find_opponents(player if against is None else against, variant),
            against is None,
        )
        for own in (player, *self.opponents):
            _policy(own)

    def seed(self, purpose: str) -> int:
        return derive_seed(self._seed, "card", purpose)

    def agent(self, rules: Sequence[Rule]) -> ByCard:
        return by_card(_policy(self.player), self.variant, self.kind.name, rules)

    def _seating(self, tables: int, with_crowd: bool) -> tuple[list[Player], Longs]:
        """Among copies of the agent, every other seat is studied."""
        variant, numbers = self.variant, np.arange(tables)
        if not self._is_alone:
            return self.opponents, in_every_order(numbers, CALLER, range(len(self.opponents)))
        others = [self.player]
        if with_crowd and "crowd" in agent_names(variant.game):
            others.append(find_player("crowd", variant))
        is_studied = (numbers[:, None] + np.arange(variant.players)) % 2 == 0
        return others, np.where(is_studied, CALLER, numbers[:, None] // 2 % len(others))

    def asked(self, rules: Sequence[Rule], moves: int, purpose: str, with_crowd: bool = True) -> tuple[Asked, Longs]:
        """The agent's choices and their states, from so many moves of games in which it follows the rules, if any.

        `with_crowd`, half the tables seat the crowd in place of its copies, so that the rules hold among others too.
        """
        tables, card = max(moves // STEPS, FEWEST_TABLES), self.agent(rules)
        room = Room(self.variant, *self._seating(tables, with_crowd), self.seed(purpose), skips_forced=True)
        policy, seen = self.player.checked(self.variant, tables), []
        for _ in range(moves // tables):
            if len(finished := np.flatnonzero(room.seats == NOBODY)):
                room.deal_until_asked(finished)
                policy.new_games(finished)
            actions = room.answer(room.rows)
            if len(rows := np.flatnonzero(actions == NO_ACTION)):
                observations, masks = room.observations[rows], room.masks[rows]
                probs = policy.answer(room.observations, room.masks, room.seats, rows)
                own = self.kind.legal(Views.of(self.variant, observations), masks).sum(1) > 1
                seen.append((observations[own], masks[own], probs[own], room.states[rows[own]]))
                actions[rows] = sample(room.rngs, rows, card.overruled(probs, observations, masks) if rules else probs)
            room.play(room.rows, actions)
        if seen:
            observations, masks, probs, states = map(np.concatenate, zip(*seen, strict=True))
            if len((asked := Asked(self.variant, self.kind, observations, masks, probs)).rows):
                return asked, states[asked.rows]
        raise NoSuchChoice(f"{self.player.name} meets no choice of the kind {self.kind.name!r} with these options")

    def results(self, rules: Sequence[Rule], games: int, purpose: str) -> Doubles:
        """Of each game, with the rules if there are any. The agent takes every seat equally often."""
        player = Player(self.player.name, self.agent(rules)) if rules else self.player
        games = self.variant.players * math.ceil(games / self.variant.players)
        match = play_match(self.variant, player, self.opponents, games, self.seed(purpose))
        return match.per_game[RESULTS[self.variant.options.reward]].astype(float)

    def cost(self, rules: Sequence[Rule], games: int) -> tuple[int, float, Interval | None]:
        """Among copies of itself, an agent's own win rate and margin are known. Elsewhere it plays the same deals."""
        reward, results = self.variant.options.reward, self.results(rules, games, "cost")
        if self._is_alone and reward == WIN:
            par, (low, high) = 1 / self.variant.players, share_interval(results)
            return len(results), par - float(results.mean()), (par - high, par - low)
        losses = (0 if self._is_alone and reward == "margin" else self.results([], games, "cost")) - results
        interval = share_difference_interval if reward == WIN else mean_interval
        return len(results), float(losses.mean()), interval(losses)
