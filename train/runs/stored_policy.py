"""The policy that a run stores, which is steadier and surer than the one that learns.

It has the latest weights or their moving average, and its logits are divided by a temperature. A policy that has
learned little is ruined by a low one, since its likeliest move is then not yet its best. So the forms play for it.
"""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
from torch import nn

from pubzoo.agents.loader import Player
from pubzoo.agents.networks.fitting import Span
from pubzoo.agents.networks.mlp import Network
from pubzoo.agents.networks.modules import Mlp, as_policy, cpu_copy, weights_of
from pubzoo.agents.networks.policy_file import Temperature
from pubzoo.agents.policy import Policy
from pubzoo.arena.room import runs_batched
from pubzoo.envs.core.rng import derive_seed
from pubzoo.envs.variant import Variant
from pubzoo.evaluate.compare import play_match
from pubzoo.train.config import TrainConfig

AVERAGE_WARM_UP = 10  # the average spans about one in so many of the updates so far, at most
TEMPERATURES = 4  # from the setting's to 1
DECISIONS_A_GAME = 200  # a run gets a game of the race for so many that it trained, within the limits below
FEWEST_GAMES, MOST_GAMES, MATCHES = 2000, 16_000, 32
FIRST_RACE = 32  # updates
CLEARLY = 2.5  # standard errors


class Form(NamedTuple):
    averaged: bool
    temperature: Temperature


def forms(config: TrainConfig) -> list[Form]:
    """The settings' own comes first, and the nearest to the one that learns last."""
    own = Form(config.averaging > 0, config.temperature)
    if not config.choose_form:
        return [own]
    weights = (own.averaged, False) if config.choose_form is True else (own.averaged,)
    warmer = np.geomspace(config.temperature, 1, TEMPERATURES)[1:].round(3).tolist()
    return list(dict.fromkeys(Form(averaged, heat) for averaged in weights for heat in (own.temperature, *warmer)))


def _trails(rewards: np.ndarray, leaders: np.ndarray, errors: float) -> bool:
    lag = leaders - rewards
    return bool(lag.mean() > errors * lag.std() / len(lag) ** 0.5)


def race(policies: Mapping[Form, Policy], opponents: Sequence[Player], variant: Variant, games: int, seed: int) -> Form:
    """All play the same deals, and those clearly behind drop out. The first wins unless it ends behind by an error."""
    rewards, matches = {form: np.zeros(0) for form in policies}, 0
    first = leader = next(iter(policies))
    while len(rewards) > 1 and matches < MATCHES:
        opponent, deals = opponents[matches % len(opponents)], derive_seed(seed, matches)
        for form, before in rewards.items():
            result = play_match(variant, Player("policy", policies[form]), opponent, games // MATCHES, deals)
            rewards[form] = np.append(before, result.per_game["reward"])
        matches += len(rewards)
        leader = max(rewards, key=lambda form: rewards[form].mean())
        rewards = {form: own for form, own in rewards.items() if not _trails(own, rewards[leader], CLEARLY)}
    return first if first in rewards and leader != first and not _trails(rewards[first], rewards[leader], 1) else leader


class StoredPolicy:
    def __init__(self, variant: Variant) -> None:
        self._variant = variant
        self.average: dict[str, np.ndarray] = {}
        self.chosen: Form | None = None
        self.is_final = True  # no update has come since the last full race

    def form(self, config: TrainConfig) -> Form:
        return self.chosen if self.chosen in forms(config) else forms(config)[-1]

    def update(self, net: nn.Module, config: TrainConfig, updates: int) -> None:
        """Only what learns is averaged: a buffer may be infinite, and a frozen layer must stay as it is."""
        self.is_final = False
        if config.averaging:
            decay, latest = min(config.averaging, updates / (updates + AVERAGE_WARM_UP)), weights_of(net)
            for name, parameter in net.named_parameters(remove_duplicate=False):
                if parameter.requires_grad and name in self.average:
                    latest[name] += decay * (self.average[name] - latest[name])
            self.average = latest
        else:
            self.average = {}

    def weights(self, net: nn.Module, form: Form) -> dict[str, np.ndarray]:
        return self.average if form.averaged and self.average else weights_of(net)

    def policy(self, net: nn.Module, form: Form) -> Policy:
        if type(net) is Mlp:
            policy: Any = Network(self.weights(net, form), form.temperature)
        else:
            policy = as_policy(cpu_copy(net, self.weights(net, form)), self._variant, form.temperature)
        if (levels := self._variant.game.levels) and levels.option in self._variant.varied:
            policy.span = Span.of(self._variant)
        return policy

    def is_due(self, updates: int) -> bool:
        """A short race at each doubling keeps the checkpoints of a run that is killed near their best."""
        return updates >= FIRST_RACE and updates.bit_count() == 1

    def choose(
        self, net: nn.Module, config: TrainConfig, opponents: Sequence[Player], decisions: int, final: bool
    ) -> None:
        """The forms meet only whom the run has met: its opponents or, if it has none that play fast, itself."""
        self.is_final = final
        if len(forms(config)) == 1:
            return
        policies = {form: self.policy(net, form) for form in forms(config)}
        rivals = [player for player in opponents if runs_batched([player])]
        rivals = rivals or [Player("learner", policies[forms(config)[-1]])]
        games = min(max(decisions // DECISIONS_A_GAME * final, FEWEST_GAMES), MOST_GAMES)
        self.chosen = race(policies, rivals, self._variant, games, derive_seed(config.seed, "form", decisions))
