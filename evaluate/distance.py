"""How far an agent's play is from all that the crowd can show a learner."""

from dataclasses import dataclass

import numpy as np

from pubzoo.agents.loader import AgentSpec, find_player
from pubzoo.agents.policy import TRAITS, Crowd
from pubzoo.arena.batch import make_batch
from pubzoo.arena.batch_agents import load_policy
from pubzoo.envs.core.records import Doubles, Floats, Mask
from pubzoo.envs.core.rng import derive_seed
from pubzoo.envs.variant import Variant

CONTESTED_BELOW = 0.85  # the share of the crowd's play that its likeliest move gets
# The draws whose play says what is contested. They are always the same, and each trait is spread evenly over them.
JURY = np.random.default_rng(0).permuted(np.tile(np.arange(0.005, 1, 0.01)[:, None], TRAITS), axis=0)
TABLES = 64
KEPT_SHARE = 0.25  # a game's choices are alike, so take a few from each of many games
KEPT_FOR_EACH = 4  # choices kept for each contested one that is wanted
NUDGED_SHARE = 0.25  # of the traits, in a step of the climb
NUDGES = (0.05, 0.15, 0.5)  # some traits are rates, and some choose among ways to play


@dataclass(frozen=True)
class Choices:
    """Positions, and an agent's probabilities in them."""

    observations: Floats
    masks: Mask
    probabilities: Doubles

    def __len__(self) -> int:
        return len(self.masks)

    def __getitem__(self, rows: np.ndarray | slice) -> "Choices":
        return Choices(self.observations[rows], self.masks[rows], self.probabilities[rows])

    def played_by(self, crowd: Crowd, traits: Doubles) -> Doubles:
        return crowd.consult(self.observations, self.masks, np.tile(traits, (len(self), 1)))

    def distance(self, crowd: Crowd, traits: Doubles) -> float:
        """Total variation: the share of these choices on which the agent and that draw must differ."""
        return float(np.abs(self.probabilities - self.played_by(crowd, traits)).sum(1).mean() / 2)


def _choices_of(agent: AgentSpec, variant: Variant, count: int, rng: np.random.Generator) -> Choices:
    """So many, from all stages of its games. It has every seat but one, as in the gauntlet, and the crowd has that."""
    seated, seed = ["crowd", *[None] * (variant.players - 1)], int(rng.integers(2**63))
    tables = make_batch(variant.game.id, TABLES, seed, agents=seated, **variant.option_values())
    policy, kept, found, games = load_policy(agent, tables), [], 0, 0
    while games < TABLES or found < count:
        probs = policy.probabilities(tables.observations, tables.masks)
        rows = (tables.masks.sum(1) > 1) & (rng.random(TABLES) < KEPT_SHARE)
        kept.append((tables.observations[rows], tables.masks[rows], probs[rows]))
        _, terminated, truncated = tables.step((probs / rng.exponential(size=probs.shape)).argmax(1))
        found, games = found + rows.sum(), games + (terminated | truncated).sum()
    return Choices(*map(np.concatenate, zip(*kept, strict=True)))[rng.permutation(found)[:count]]


def _contested(choices: Choices, crowd: Crowd) -> Choices:
    """Those on which the crowd is split. The agent has no say, or a choice would count because it differs there."""
    usual = np.mean([choices.played_by(crowd, traits) for traits in JURY], axis=0)
    return choices[usual.max(1) < CONTESTED_BELOW]


def _nearest_draw(choices: Choices, crowd: Crowd, draws: int, rng: np.random.Generator) -> Doubles:
    """The best of so many, and then as many steps of a climb: draws alone lie far apart in so many traits."""
    nearest = min(rng.random((draws, TRAITS)), key=lambda traits: choices.distance(crowd, traits))
    least = choices.distance(crowd, nearest)
    for _ in range(draws):
        nudges = rng.normal(0, rng.choice(NUDGES), TRAITS) * (rng.random(TRAITS) < NUDGED_SHARE)
        nearby = np.clip(nearest + nudges, 0, np.nextafter(1, 0))
        if (distance := choices.distance(crowd, nearby)) <= least:
            nearest, least = nearby, distance
    return nearest


def crowd_distance(agent: AgentSpec, variant: Variant, draws: int = 1000, choices: int = 600, seed: int = 0) -> float:
    """The share of contested choices on which `agent` differs from the crowd's nearest draw.

    That draw is found on up to so many `choices`, and measured on as many from other games.
    """
    crowd, rng = find_player("crowd", variant).source, np.random.default_rng(derive_seed(seed, "distance"))
    assert isinstance(crowd, Crowd)
    fitting, fresh = (
        _contested(_choices_of(agent, variant, KEPT_FOR_EACH * choices, rng), crowd)[:choices] for _ in range(2)
    )
    return fresh.distance(crowd, _nearest_draw(fitting, crowd, draws, rng))
