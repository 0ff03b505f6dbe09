"""A learned best response. It may miss weaknesses, so its gain is a lower bound on the true one."""

from typing import Any

import torch
from stable_baselines3.common.logger import Logger

from pubzoo.agents.loader import Player
from pubzoo.agents.network import Network
from pubzoo.envs.core.rng import derive_seed
from pubzoo.envs.variant import Variant
from pubzoo.evaluate.comparison import RESULT_FORMAT, check_games, evaluation_seed, play_match
from pubzoo.train.callbacks import Monitor
from pubzoo.train.config import resolve
from pubzoo.train.job import torch_threads
from pubzoo.train.learner import SelfPlayPPO

# A response to a network starts as a copy of it, and must not be shaken out of what that knows.
FINE_TUNING = {"learning_rate": (0.0003, 0), "entropy": 0, "minibatch": 4096}


def exploit_by_training(
    variant: Variant, player: Player, flags: dict[str, Any], games: int, quiet: bool = False
) -> dict[str, Any]:
    """Train by the game's recipe, with `flags` laid over it, against `player` in all the other seats."""
    check_games(games)
    frozen = player.source if isinstance(player.source, Network) else None
    settings: dict[str, Any] = {"env": variant.game.id, "options": variant.option_values(), "checks": 4}
    settings |= {"opponents": [player.name], "watch": player.name, "check_games": min(games, 200)}
    if frozen:
        settings |= FINE_TUNING | {"hidden": frozen.hidden}
    config = resolve(settings | flags)
    seed = derive_seed(config.seed, "best response") % 2**63  # not the deals that the agent trained on
    with torch_threads(config.threads):
        model = SelfPlayPPO(config.model_copy(update={"seed": seed}), {player.name: player})
        if frozen and config.hidden == frozen.hidden:
            model.net.load_state_dict({name: torch.tensor(array) for name, array in frozen.arrays.items()})
        model.take_seats()
        model.set_logger(Logger(None, []))
        monitor = Monitor(quiet)
        with monitor.bar:
            model.run(monitor)
    response = play_match(variant, Player("response", model.snapshot()), player, games, evaluation_seed(seed))
    gain, half = response.reward, response.reward_ci[1] - response.reward
    if variant.options.reward == "score":  # otherwise the game is zero-sum, and a seat among its equals earns 0
        itself = play_match(variant, player, player, games, derive_seed(seed, "itself"))
        gain, half = gain - itself.reward, (half**2 + (itself.reward_ci[1] - itself.reward) ** 2) ** 0.5
    return {
        "format": RESULT_FORMAT,
        "game": variant.game.id,
        "options": variant.option_values(),
        "agent": player.name,
        "exact": False,
        "lower_bound": True,
        "gain": gain,
        "gain_ci": [gain - half, gain + half],
        "decisions": model.num_timesteps,
        "train_seconds": model.seconds,
        "response": response.as_json(),
    }
