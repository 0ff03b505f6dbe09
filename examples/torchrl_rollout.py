from torchrl.envs.libs.pettingzoo import PettingZooWrapper

import pubzoo

env = PettingZooWrapper(pubzoo.make("ninety_nine"), use_mask=True, seed=0)
rollout = env.rollout(1000)
print("steps", len(rollout), "done", rollout["next", "done"][-1].item())
