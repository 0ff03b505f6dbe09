import pubzoo

tables = pubzoo.make_batch("four_pints", tables=1024, seed=0)
games = 0
for _ in range(1000):
    # A policy would read tables.observations, tables.masks and tables.seats here.
    rewards, terminated, truncated = tables.step(tables.random_actions())
    games += terminated.sum()
print(games, "games")
