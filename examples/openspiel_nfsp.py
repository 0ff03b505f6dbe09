"""OpenSpiel's NFSP learns two-player Blind Man's Bluff, and then sits at pubzoo's tables.

Usage: python openspiel_nfsp.py [GAMES]
"""

import sys

import torch
from open_spiel.python import rl_agent_policy, rl_environment
from open_spiel.python.pytorch import nfsp

import pubzoo

SETTINGS = {
    "hidden_layers_sizes": [128],
    "reservoir_buffer_capacity": 50_000,
    "replay_buffer_capacity": 10_000,
    "anticipatory_param": 0.1,
    "min_buffer_size_to_learn": 256,
    "learn_every": 32,
    "update_target_network_every": 50,
    "optimizer_str": "adam",
    "rl_learning_rate": 0.003,
    "sl_learning_rate": 0.003,
    "epsilon_start": 0.06,
    "epsilon_end": 0.001,
}


class AveragePolicy(rl_agent_policy.JointRLAgentPolicy):
    """It is NFSP's average policy that nears an equilibrium, not its best response."""

    def __init__(self, game, agents):
        super().__init__(game, dict(enumerate(agents)), use_observation=False)
        self.agents = agents

    def action_probabilities(self, state, player_id=None):
        with self.agents[state.current_player()].temp_mode_as(nfsp.MODE.AVERAGE_POLICY):
            return super().action_probabilities(state, player_id)


def self_play(seed=0, **options):
    """Plays one game at a time, and gives the average policy before each."""
    torch.set_num_threads(1)
    game = pubzoo.make_openspiel("blind_mans_bluff", players=2, **options)
    env = rl_environment.Environment(game)
    env.seed(seed)
    sizes = game.information_state_tensor_size(), game.num_distinct_actions()
    agents = [nfsp.NFSP(player, *sizes, seed=10 * seed + 5 * player, **SETTINGS) for player in range(2)]
    policy = AveragePolicy(game, agents)
    while True:
        yield policy
        step = env.reset()
        while not step.last():
            step = env.step([agents[step.current_player()].step(step).action])
        for agent in agents:
            agent.step(step)


def train(games, seed=0, **options):
    """Plays a game for each item of `games`."""
    playing = self_play(seed, **options)
    policy = next(playing)
    for _ in games:
        next(playing)
    return policy


if __name__ == "__main__":
    policy = train(range(int(sys.argv[1]) if sys.argv[1:] else 20_000))
    result = pubzoo.compare("blind_mans_bluff", pubzoo.openspiel_agent(policy), "casual", games=4000, players=2)
    print(f"Its margin against casual is {result.margin:+.2f} drinks a game")
