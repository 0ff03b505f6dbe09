import pubzoo

env = pubzoo.make("bullshit", players=4)
agents = {seat: pubzoo.load_agent("expert", env, seat, seed=0) for seat in env.possible_agents}
env.reset(seed=7)
for seat in env.agent_iter():
    observation, reward, terminated, truncated, info = env.last()
    env.step(None if terminated or truncated else agents[seat].act(observation))
print(env.winners(), env.scores())
