"""A learned best response. It may miss weaknesses, so its gain is a lower bound on the true one."""

import contextlib
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from stable_baselines3.common.callbacks import BaseCallback

from pubzoo.agents.loader import AgentSpec, Player, find_player
from pubzoo.agents.mlp import Network
from pubzoo.agents.panel import panel
from pubzoo.agents.policy import MemoryPolicy, Policy
from pubzoo.agents.torch_networks import TorchPolicy, frozen, load_weights
from pubzoo.envs.core.errors import BadInput
from pubzoo.envs.core.records import Doubles, Floats, Mask
from pubzoo.envs.core.rng import derive_seed
from pubzoo.envs.variant import Variant
from pubzoo.evaluate.comparison import RESULT_FORMAT, Comparison, check_games, evaluation_seed, summarise
from pubzoo.evaluate.exact import exploit_exactly
from pubzoo.evaluate.intervals import Interval
from pubzoo.evaluate.matches import Match, play_matches
from pubzoo.train.callbacks import Monitor
from pubzoo.train.config import TrainConfig, resolve
from pubzoo.train.keywords import read_keywords
from pubzoo.train.ppo import SelfPlayPPO

# A response learns from the agent alone, whatever company and teachers the recipe has.
ALONE = {"imitation": 0, "teacher": "random", "player_counts": [], "learner_seats": [1], "checks": 4}
# One that starts as a copy of a network must not be shaken out of what that knows.
FINE_TUNING = {
    "optimizer": "soap",
    "learning_rate": (0.001, 0),
    "entropy": (0.005, 0),
    "entropy_reward": 0,
    "log_barrier": (0.005, 0),  # or it would never try what the original has given up
    "margin_bonus": 0,
}
TRIAL_SHARE = 0.1  # of the budget, for each start; the best of them gets the rest
SCREENING_SHARE, CHOOSING_SHARE = 0.1, 0.5  # of `games`, to rank the candidates and to choose among the last few


class Greedy(Policy):
    """A fixed agent has a best response without chance, so a response's own exploring only costs it."""

    def __init__(self, policy: Policy) -> None:
        self._policy = policy

    def probabilities(self, observations: Floats, masks: Mask) -> Doubles:
        return np.eye(masks.shape[1])[self._policy.probabilities(observations, masks).argmax(1)]


class _Until(BaseCallback):
    """Stops when a share of the budget is spent, after at least one update."""

    def __init__(self, share: float) -> None:
        super().__init__()
        self._share = share

    def _on_rollout_start(self) -> None:
        self._goes_on = self.model.progress < self._share  # type: ignore[attr-defined]

    def _on_step(self) -> bool:
        return self._goes_on


@dataclass
class _Search:
    variant: Variant
    agent: Player
    flags: dict[str, Any]
    games: int
    quiet: bool

    def __post_init__(self) -> None:
        self.config = self._config({}, 1)
        self.rewards: dict[str, float] = {}  # each candidate's, on the games that it was last ranked by

    def _config(self, start: dict[str, Any], share: float) -> TrainConfig:
        game = {"env": self.variant.game.id, "options": self.variant.option_values()}
        company = {"opponents": ["agent"], "watch": "agent", "check_games": min(self.games, 200)}
        config = resolve(ALONE | start | game | company | self.flags)
        budget = {
            "seconds": config.seconds and config.seconds * share,
            "steps": config.steps and math.ceil(config.steps * share),
            "seed": derive_seed(config.seed, "best response") % 2**63,  # not the deals that the agent trained on
        }
        return config.model_copy(update=budget)

    def play(self, players: list[Player], share: float, seed: int) -> list[Comparison]:
        games, others = max(round(self.games * share), 2), [self.agent] * (self.variant.players - 1)
        matches = [Match(self.variant, player, others, games, seed) for player in players]
        return list(map(summarise, matches, play_matches(matches, self.config.workers)))

    def ranked(self, players: list[Player], share: float, purpose: str) -> list[Player]:
        """Best first, on deals of that purpose alone."""
        results = self.play(players, share, derive_seed(self.config.seed, purpose))
        self.rewards |= {result.agent: result.reward for result in results}
        return sorted(players, key=lambda player: -self.rewards[player.name])

    def ready_made(self) -> list[Player]:
        """The panel's members, the shipped policy and the agent itself, best first."""
        found = [Player("itself", self.agent.source)] * isinstance(self.agent.source, Policy)
        for name in (*panel(self.variant).members, "pretrained"):
            with contextlib.suppress(BadInput):  # a network may not fit these options
                found.append(find_player(name, self.variant))
        return self.ranked(found, SCREENING_SHARE, "screening")

    def _model(self, start: Policy | None, share: float, network: Any) -> SelfPlayPPO:
        settings: dict[str, Any] = {}
        if isinstance(start, Network):
            settings = FINE_TUNING | {"network": "mlp", "hidden": start.hidden}
        elif isinstance(start, TorchPolicy):
            settings, network = FINE_TUNING | {"network": "copy"}, lambda *sizes: frozen(start.net)
        agents = {"agent": Player(self.agent.name, self.agent.source)}
        model = SelfPlayPPO.from_config(self._config(settings, share), agents, network)
        if isinstance(start, Network):
            load_weights(model.policy, start.arrays, "the network")
        return model

    def trained(self, ready_made: list[Player], network: Any) -> tuple[Player, list[SelfPlayPPO]]:
        """Try a new network, a copy of the agent and a copy of the best other network. The best start trains on."""
        starts: dict[str, Any] = {"nothing": None}
        if not {"network", "hidden"} & self.flags.keys():
            networks = [player for player in ready_made if isinstance(player.source, Network | TorchPolicy)]
            others = [player for player in networks if player.name != "itself"]
            starts |= {player.name: player.source for player in networks if player not in others[1:]}
        share = 1 - TRIAL_SHARE * (len(starts) - 1)
        models = {f"trained from {name}": self._model(start, share, network) for name, start in starts.items()}
        best = next(iter(models))
        if len(models) > 1:
            for model in models.values():
                model.learn(callback=_Until(TRIAL_SHARE / share))
            tried = [Player(name, model.as_policy()) for name, model in models.items()]
            best = self.ranked(tried, SCREENING_SHARE, "trials")[0].name
        monitor = Monitor(self.quiet)
        with monitor.bar:
            models[best].learn(callback=monitor, reset_num_timesteps=False)
        return Player(best, models[best].as_policy()), list(models.values())


def exploit_by_training(
    variant: Variant, player: Player, flags: dict[str, Any], games: int, quiet: bool = False
) -> dict[str, Any]:
    """The best response found to `player` in all the other seats. It is chosen on some games and measured on others."""
    given = read_keywords(None, flags)
    search = _Search(variant, player, given.flags, check_games(games), quiet)
    ready_made = search.ready_made()
    trained, models = search.trained(ready_made, given.network)
    finalists = [trained, ready_made[0]]
    if isinstance(trained.source, Policy) and not isinstance(trained.source, MemoryPolicy):
        finalists.append(Player(f"{trained.name}, greedy", Greedy(trained.source)))
    best = search.ranked(finalists, CHOOSING_SHARE, "choosing")[0]
    (response,) = search.play([best], 1, evaluation_seed(search.config.seed))
    gain, half = response.reward, response.reward_ci[1] - response.reward
    if variant.options.reward == "score":  # otherwise the game is zero-sum, and a seat among its equals earns 0
        (itself,) = search.play([player], 1, derive_seed(search.config.seed, "itself"))
        gain, half = gain - itself.reward, math.hypot(half, itself.reward_ci[1] - itself.reward)
    return {
        "format": RESULT_FORMAT,
        "game": variant.game.id,
        "options": variant.option_values(),
        "agent": player.name,
        "exact": False,
        "lower_bound": True,
        "gain": gain,
        "gain_ci": [gain - half, gain + half],
        "decisions": sum(model.num_timesteps for model in models),
        "train_seconds": sum(model.seconds for model in models),
        "response": response.as_json(),
        "candidates": search.rewards,
    }


@dataclass(frozen=True)
class Exploit:
    """What one seat gains, in reward a game, by playing a best response in place of the agent."""

    gain: float
    gain_ci: Interval
    details: dict[str, Any]

    def as_json(self) -> dict[str, Any]:
        """All that `pubzoo exploit --json` writes, such as which response was best, or an exact `nash_conv`."""
        return self.details


def exploit(
    name: str, agent: AgentSpec, *, games: int = 20_000, exact: bool = False, quiet: bool = True, **settings: Any
) -> Exploit:
    """Find what a best response gains against `agent`: a lower bound by training one, or with `exact` the true figure.

    `settings` are the game's options and any training setting, such as `seconds=120`.
    """
    given = read_keywords(name, settings)
    flags = {key: value for key, value in given.flags.items() if key not in ("env", "options")}
    variant = Variant(name, given.flags.get("options", {}))
    player = find_player(agent, variant)
    if exact:
        found = exploit_exactly(variant, player)
        gain = found["nash_conv"] / variant.players
        return Exploit(gain, (gain, gain), found)
    found = exploit_by_training(
        variant, player, flags | {"network": given.network or flags.get("network")}, games, quiet
    )
    return Exploit(found["gain"], tuple(found["gain_ci"]), found)
