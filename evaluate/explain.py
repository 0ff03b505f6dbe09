"""A policy's way with one kind of choice as a card of a few rules, and what following that card costs."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from pubzoo.agents.analysis.values import WIN
from pubzoo.agents.cards.choices import Asked, Choices
from pubzoo.agents.cards.fitting import fit_rules
from pubzoo.agents.cards.kinds import find_kind
from pubzoo.agents.cards.rules import ByCard, Rule, by_card
from pubzoo.agents.cards.sentences import footnotes, in_words
from pubzoo.agents.loader import AgentSpec, Player, agent_names, find_player, strongest_policy
from pubzoo.agents.policy import Policy, sample
from pubzoo.arena.room import CALLER, Room
from pubzoo.arena.seating import Opponents, find_opponents, in_every_order
from pubzoo.envs.core.engine import NO_ACTION
from pubzoo.envs.core.errors import BadInput, check_range, plain
from pubzoo.envs.core.records import Doubles
from pubzoo.envs.core.rng import MAX_SEED, derive_seed
from pubzoo.envs.core.table import NOBODY
from pubzoo.envs.variant import Variant
from pubzoo.evaluate.analysis_wording import amount
from pubzoo.evaluate.compare import RESULT_FORMAT, play_match
from pubzoo.evaluate.intervals import Interval, mean_interval, share_difference_interval, share_interval
from pubzoo.evaluate.matches import MAX_GAMES

RULES, MOST_RULES = 8, 32
GAMES = 6000
TABLES, STEPS, ROUNDS = 128, 512, 3  # of the games from which choices are taken
CHOOSING = 1 / 3  # the games that each finalist plays, as a share of those that measure the cost
RESULTS = {WIN: "win", "margin": "margin", "score": "reward"}  # by the game's reward, the column of a match's games
UNITS = {WIN: "points of win rate", "margin": "points of margin", "score": "points of score"}


@dataclass(frozen=True)
class Card:
    """`rules` are sentences, of which the first that fits and names a legal move is followed. `notes` give their terms.

    `agent` is the policy named `of`, with that `kind` of choice made by the card. `agreement` is how often the policy
    would have done the same. `cost` is what it loses by that against `against`, with a 95% interval: a share of wins,
    or what else `measure` names. Both are from games that had no part in making the card. With no `games`, it is None.
    """

    game: str
    of: str
    kind: str
    rules: list[str]
    notes: list[str]
    agreement: float
    against: str
    measure: str
    games: int
    cost: float | None
    cost_ci: Interval | None
    agent: Policy = field(repr=False, compare=False)

    def verdict(self) -> str:
        """How near the card comes to its policy, in words."""
        words = f"{self.of} does the same in {self.agreement:.0%} of these choices."
        if self.cost is None:
            return words
        cost = f"{amount(self.measure, self.cost, self.cost_ci)} {UNITS[self.measure]}"
        return f"{words} Following the card costs it {cost}, over {self.games:,} games against {self.against}."

    def __str__(self) -> str:
        title = f"{self.of} at {self.game}: {self.kind}. Follow the first rule that fits and names a legal move."
        rules = [f"{number:>2}. {rule}" for number, rule in enumerate(self.rules, 1)]
        return "\n".join(map(plain, [title, *rules, *self.notes, self.verdict()]))

    def as_json(self) -> dict[str, Any]:
        """All but `agent`, as `pubzoo explain --json` writes it."""
        return {"format": RESULT_FORMAT, **{name: value for name, value in vars(self).items() if name != "agent"}}


def _policy(player: Player) -> Policy:
    if not isinstance(player.source, Policy):
        raise BadInput(f"{player.name:.80} needs a seat of its own, and explain takes only baselines and policies")
    return player.source


class _Study:
    """One agent's choices of one kind, at one table."""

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

    def agent(self, rules: Sequence[Rule]) -> ByCard:
        return by_card(_policy(self.player), self.variant, self.kind.name, rules)

    def _room(self, tables: int, seed: int) -> Room:
        """Among copies of itself, half the tables seat the crowd instead, so that the rules hold among others too."""
        variant, numbers = self.variant, np.arange(tables)
        if not self._is_alone:
            return Room(
                variant,
                self.opponents,
                in_every_order(numbers, CALLER, range(len(self.opponents))),
                seed,
                skips_forced=True,
            )
        others = [self.player, *([find_player("crowd", variant)] if "crowd" in agent_names(variant.game) else [])]
        is_own = (numbers[:, None] + np.arange(variant.players)) % 2 == 0
        return Room(
            variant, others, np.where(is_own, CALLER, numbers[:, None] // 2 % len(others)), seed, skips_forced=True
        )

    def asked(self, rules: Sequence[Rule], tables: int, *purpose: Any) -> Asked:
        """The agent's choices, in games in which it follows the rules, if there are any."""
        room, card = self._room(tables, derive_seed(self._seed, "card", *purpose)), self.agent(rules)
        policy, seen = self.player.checked(self.variant, tables), []
        for _ in range(STEPS):
            room.deal_until_asked(finished := np.flatnonzero(room.seats == NOBODY))
            policy.new_games(finished)
            actions = room.answer(room.rows)
            if len(rows := np.flatnonzero(actions == NO_ACTION)):
                observations, masks = room.observations[rows], room.masks[rows]
                probs = policy.answer(room.observations, room.masks, room.seats, rows)
                seen.append((observations, masks, probs))
                actions[rows] = sample(room.rngs, rows, card.overruled(probs, observations, masks) if rules else probs)
            room.play(room.rows, actions)
        asked = Asked(self.variant, self.kind, *map(np.concatenate, zip(*seen, strict=True)))
        if not len(asked.rows):
            raise BadInput(f"{self.player.name} meets no choice of the kind {self.kind.name!r} with these options")
        return asked

    def results(self, player: Player, games: int, purpose: str) -> Doubles:
        """Of each game. The agent takes every seat equally often."""
        games = self.variant.players * math.ceil(games / self.variant.players)
        match = play_match(self.variant, player, self.opponents, games, derive_seed(self._seed, "card", purpose))
        return match.per_game[RESULTS[self.variant.options.reward]].astype(float)

    def by_card(self, rules: Sequence[Rule], games: int, purpose: str) -> Doubles:
        return self.results(Player(self.player.name, self.agent(rules)), games, purpose)

    def cost(self, rules: Sequence[Rule], games: int) -> tuple[int, float, Interval | None]:
        """Among copies of itself, an agent's own win rate and margin are known. Elsewhere it plays the same deals."""
        reward, results = self.variant.options.reward, self.by_card(rules, games, "cost")
        if self._is_alone and reward == WIN:
            par, (low, high) = 1 / self.variant.players, share_interval(results)
            return len(results), par - float(results.mean()), (par - high, par - low)
        losses = (0 if self._is_alone and reward == "margin" else self.results(self.player, games, "cost")) - results
        return (
            len(results),
            float(losses.mean()),
            (share_difference_interval if reward == WIN else mean_interval)(losses),
        )


def _imitations(
    study: _Study, most: int, tables: int, rounds: int, progress: Callable[[float], None]
) -> tuple[list[list[Rule]], Choices]:
    """Each after the first is also fitted to the positions that the one before led to, as in DAgger."""
    cards: list[list[Rule]] = [[]]
    choices = study.asked([], tables, "imitation").by_log_odds()
    for number in range(rounds):
        if number:
            choices += study.asked(cards[-1], tables, "imitation", number).by_log_odds()
        cards.append(fit_rules(study.kind, choices, most, number))
        progress((number + 1) / rounds)
    return cards[1:], choices


def make_card(
    variant: Variant,
    agent: AgentSpec | Player | None = None,
    kind: str | None = None,
    rules: int = RULES,
    against: Opponents | None = None,
    games: int = GAMES,
    seed: int = 0,
    progress: Callable[[float], None] = lambda done: None,
    tables: int = TABLES,
) -> Card:
    """As `explain`. With fewer `tables` to take choices from, it is quicker and rougher."""
    check_range("rules", rules, 1, MOST_RULES)
    check_range("games", games, 0, MAX_GAMES)
    player = strongest_policy(variant) if agent is None else find_player(agent, variant)
    study = _Study(variant, player, kind, against, check_range("seed", seed, 0, MAX_SEED))
    tables = tables if games else min(tables, TABLES // 2)
    cards, choices = _imitations(study, rules, tables, ROUNDS if games else 2, lambda done: progress(done / 2))
    best = cards[-1]
    if games and len(finalists := [card for number, card in enumerate(cards) if card not in cards[:number]]) > 1:
        best = max(finalists, key=lambda card: study.by_card(card, math.ceil(CHOOSING * games), "choosing").mean())
    progress(0.75)
    played, cost, cost_ci = study.cost(best, games) if games else (0, None, None)
    agreement = study.asked(best, tables, "agreement").agreement(best)
    progress(1)
    return Card(
        game=variant.game.id,
        of=player.name,
        kind=study.kind.name,
        rules=in_words(study.kind, best, choices.facts),
        notes=footnotes(study.kind, best),
        agreement=agreement,
        against=" + ".join(dict.fromkeys(opponent.name for opponent in study.opponents)),
        measure=variant.options.reward,
        games=played,
        cost=cost,
        cost_ci=cost_ci,
        agent=study.agent(best),
    )


def explain(
    name: str,
    agent: AgentSpec | None = None,
    kind: str | None = None,
    rules: int = RULES,
    *,
    against: Opponents | None = None,
    games: int = GAMES,
    seed: int = 0,
    progress: Callable[[float], None] = lambda done: None,
    **options: Any,
) -> Card:
    """A card of at most so many `rules` for one `kind` of choice, as `agent` makes it: `pretrained` by default.

    The default kind is the game's first, such as "stopping" in 4 Pints and "calling" in Bullshit.
    Its cost is measured in `games` games `against` one policy, or one for each other seat; by default, the agent.
    With `games=0` a rougher card comes in a few seconds, without its cost.
    `options` are the game's. `progress` is called with the share that is done.
    """
    return make_card(Variant(name, options), agent, kind, rules, against, games, seed, progress)
