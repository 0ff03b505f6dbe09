import gymnasium

import pubzoo  # noqa: F401 (registers the ids)

env = gymnasium.make("pubzoo/four_pints-v0", opponents="expert")
observation, info = env.reset(seed=0)
terminated = False
while not terminated:
    observation, reward, terminated, truncated, info = env.step(env.action_space.sample(info["action_mask"]))
print("reward", reward)

envs = gymnasium.make_vec("pubzoo/four_pints-v0", num_envs=64, opponents="expert")
observations, infos = envs.reset(seed=0)
for _ in range(100):
    observations, rewards, terminated, truncated, infos = envs.step(envs.action_masks().argmax(axis=1))
