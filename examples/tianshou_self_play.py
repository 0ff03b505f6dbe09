from tianshou.algorithm import DQN, MultiAgentOffPolicyAlgorithm
from tianshou.algorithm.modelfree.dqn import DiscreteQLearningPolicy
from tianshou.algorithm.optim import AdamOptimizerFactory
from tianshou.data import Collector, VectorReplayBuffer
from tianshou.env import DummyVectorEnv, PettingZooEnv
from tianshou.trainer import OffPolicyTrainerParams
from tianshou.utils.net.common import Net

import pubzoo


def make() -> PettingZooEnv:
    return PettingZooEnv(pubzoo.make("blind_mans_bluff"))


env = make()
net = Net(state_shape=env.observation_space["observation"].shape, action_shape=env.action_space.n, hidden_sizes=[64])
policy = DiscreteQLearningPolicy(model=net, action_space=env.action_space, eps_training=0.2)
learner = DQN(policy=policy, optim=AdamOptimizerFactory(lr=0.001))
everyone = MultiAgentOffPolicyAlgorithm(algorithms=[learner] * len(env.agents), env=env)
collector = Collector(everyone, DummyVectorEnv([make] * 4), VectorReplayBuffer(10_000, 4), exploration_noise=True)
result = everyone.run_training(
    OffPolicyTrainerParams(
        training_collector=collector,
        max_epochs=1,
        epoch_num_steps=1000,
        collection_step_num_env_steps=200,
        update_step_num_gradient_steps_per_sample=0.05,
        multi_agent_return_reduction=lambda returns: returns[:, 0],
        show_progress=False,
    )
)
print("steps", result.train_step)
