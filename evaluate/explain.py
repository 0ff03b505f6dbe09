"""A policy's way with one kind of choice as a card of a few rules, and what following that card costs."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from pubzoo.agents.analysis.networks import Networks
from pubzoo.agents.analysis.values import WIN
from pubzoo.agents.cards.choices import Choices
from pubzoo.agents.cards.consequences import by_consequences, consequences, own_networks
from pubzoo.agents.cards.fitting import fit_rules
from pubzoo.agents.cards.rules import Rule
from pubzoo.agents.cards.sentences import footnotes, in_words
from pubzoo.agents.checked import CheckedPolicy
from pubzoo.agents.loader import AgentSpec, Player, find_player, strongest_policy
from pubzoo.agents.policy import Policy
from pubzoo.arena.seating import Opponents
from pubzoo.envs.core.errors import check_range
from pubzoo.envs.core.rng import MAX_SEED
from pubzoo.envs.variant import Variant
from pubzoo.evaluate.advice.card_study import Study
from pubzoo.evaluate.advice.wording import amount
from pubzoo.evaluate.compare import RESULT_FORMAT
from pubzoo.evaluate.matches.match import MAX_GAMES
from pubzoo.evaluate.stats.intervals import Interval
from pubzoo.terminal import Block, Printable

RULES, MOST_RULES = 8, 32
GAMES = 6000
MOVES, ROUNDS = 65_536, 3  # each round takes its choices from so many moves
QUICK_MOVES, QUICK_ROUNDS = 32_768, 2
IMPROVING = 2  # times as many, where each choice is weighed by one rollout
FITTING = 0.7  # the share of the work that comes before the cost is measured
CHOOSING = 1 / 3  # the games that each finalist plays, as a share of those that measure the cost
HOW_TO_READ = "Follow the first rule that fits and names a legal move."
UNITS = {WIN: "points of win rate", "margin": "points of margin", "score": "points of score"}


@dataclass(frozen=True, repr=False)
class Card(Printable):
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
    agent: Policy = field(compare=False)

    def verdict(self) -> str:
        """How near the card comes to its policy, in words."""
        words = f"{self.of} does the same in {self.agreement:.0%} of these choices."
        if self.cost is None:
            return words
        cost = f"{amount(self.measure, self.cost, self.cost_ci)} {UNITS[self.measure]}"
        return f"{words} Following the card costs it {cost}, over {self.games:,} games against {self.against}."

    def blocks(self) -> Iterator[Block]:
        yield f"{self.of} at {self.game}: {self.kind}. {HOW_TO_READ}"
        yield from (f"{number:>2}. {rule}" for number, rule in enumerate(self.rules, 1))
        yield from (*self.notes, self.verdict())

    def as_json(self) -> dict[str, Any]:
        """All but `agent`, as `pubzoo explain --json` writes it."""
        return {"format": RESULT_FORMAT, **{name: value for name, value in vars(self).items() if name != "agent"}}


def _imitations(study: Study, most: int, moves: int, rounds: int) -> Iterator[list[Rule]]:
    """Each card after the first is also fitted to the positions that the one before led to, as in DAgger."""
    rules: list[Rule] = []
    parts = []
    for number in range(rounds):
        parts.append(study.asked(rules, moves, f"imitation {number}")[0].by_log_odds())
        yield (rules := fit_rules(study.kind, Choices.joined(parts), most, number))


def _improvements(study: Study, most: int, moves: int, networks: Networks) -> Iterator[list[Rule]]:
    """From an imitation on. Each round keeps the figures of those before, or the rules would swing to and fro."""
    (rules,), parts = _imitations(study, most, moves // 2, 1), []
    for number in range(ROUNDS):
        asked, states = study.asked(rules, IMPROVING * moves, purpose := f"improving {number}", with_crowd=False)
        card = CheckedPolicy(study.player.name, study.agent(rules), study.variant)
        values = consequences(card, networks, study.kind, asked, states, study.seed(purpose))
        parts.append((asked.by_log_odds(), values))
        yield (rules := fit_rules(study.kind, by_consequences(parts, number), most, number, rules))


def _best(study: Study, most: int, moves: int, games: int, progress: Callable[[float], None]) -> list[Rule]:
    """The last improvement, whose rollouts have judged it, or else the imitation that plays best."""
    networks = own_networks(study.player.checked(study.variant)) if study.kind.repeats else None
    cards: list[list[Rule]] = []
    for rules in _improvements(study, most, moves, networks) if networks else _imitations(study, most, moves, ROUNDS):
        cards.append(rules)
        progress(FITTING * len(cards) / ROUNDS)
    different = [rules for number, rules in enumerate(cards) if rules not in cards[:number]]
    if networks or len(different) == 1:
        return cards[-1]
    return max(different, key=lambda rules: study.results(rules, math.ceil(CHOOSING * games), "choosing").mean())


def make_card(
    variant: Variant,
    agent: AgentSpec | Player | None = None,
    kind: str | None = None,
    rules: int = RULES,
    against: Opponents | None = None,
    games: int = GAMES,
    seed: int = 0,
    progress: Callable[[float], None] = lambda done: None,
    moves: int | None = None,
) -> Card:
    """As `explain`. With fewer `moves` to take each round's choices from, it is quicker and rougher."""
    check_range("rules", rules, 1, MOST_RULES)
    check_range("games", games, 0, MAX_GAMES)
    player = strongest_policy(variant) if agent is None else find_player(agent, variant)
    study = Study(variant, player, kind, against, check_range("seed", seed, 0, MAX_SEED))
    moves = moves or (MOVES if games else QUICK_MOVES)
    if games:
        best = _best(study, rules, moves, games, progress)
    else:
        *_, best = _imitations(study, rules, moves, QUICK_ROUNDS)
    played, cost, cost_ci = study.cost(best, games) if games else (0, None, None)
    asked, _ = study.asked(best, min(moves, QUICK_MOVES), "agreement")
    progress(1)
    return Card(
        game=variant.game.id,
        of=player.name,
        kind=study.kind.name,
        rules=in_words(study.kind, best, asked.facts),
        notes=footnotes(study.kind, best),
        agreement=asked.agreement(best),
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
