import ray
import torch
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.rllib.env.wrappers.pettingzoo_env import PettingZooEnv
from ray.tune import register_env

import pubzoo


class Masked(TorchRLModule, ValueFunctionAPI):
    """RLlib has no masking of its own. The last output is the value."""

    def setup(self) -> None:
        features, outputs = self.observation_space["observation"].shape[0], self.action_space.n + 1
        self.net = torch.nn.Sequential(torch.nn.Linear(features, 64), torch.nn.ReLU(), torch.nn.Linear(64, outputs))

    def _forward(self, batch: dict, **_: object) -> dict:
        logits = self.net(batch[Columns.OBS]["observation"])[:, :-1]
        return {Columns.ACTION_DIST_INPUTS: logits.masked_fill(batch[Columns.OBS]["action_mask"] == 0, -1e9)}

    def compute_values(self, batch: dict, embeddings: object = None) -> torch.Tensor:
        return self.net(batch[Columns.OBS]["observation"])[:, -1]


ray.init(address="local", include_dashboard=False)
register_env("pub", lambda _: PettingZooEnv(pubzoo.make("blind_mans_bluff")))
algorithm = (
    PPOConfig()
    .environment("pub", disable_env_checking=True)  # the check plays unmasked actions
    .env_runners(num_env_runners=0)
    .multi_agent(policies={"shared"}, policy_mapping_fn=lambda *_, **__: "shared")
    .rl_module(rl_module_spec=RLModuleSpec(module_class=Masked))
    .training(train_batch_size_per_learner=500, num_epochs=2)
    .build_algo()
)
for _ in range(2):
    print("steps", algorithm.train()["env_runners"]["num_env_steps_sampled_lifetime"])
algorithm.stop()
