from sb3_contrib import MaskablePPO

import pubzoo

env = pubzoo.make_sb3("blind_mans_bluff", tables=256, opponents="casual")
model = MaskablePPO("MlpPolicy", env, n_steps=16, batch_size=1024, learning_rate=0.002, seed=0).learn(40_000)
result = pubzoo.compare("blind_mans_bluff", pubzoo.sb3_agent(model), against="random", games=5000)
print("margin", result.margin, result.margin_ci)
