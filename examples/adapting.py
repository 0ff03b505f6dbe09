"""Learn who calls over a series of Bullshit, and measure what that is worth: python adapting.py [POLICY]"""

import sys

import numpy as np

import pubzoo


class Remembers(pubzoo.MemoryPolicy):
    """Plays as `policy`, but shows it how often each opponent has called in the whole series, not only in this game."""

    def __init__(self, policy="lynx", forgets=False):
        tables = pubzoo.make_batch("bullshit", 1)
        self.policy, self.forgets = pubzoo.load_policy(policy, tables), forgets
        numbered = np.arange(tables.observations.shape[1])
        self.columns = tables.fields(numbered)["players.call_rate"][1 : tables.variant.players].astype(int)

    def allocate(self, tables, players, rng):
        self.games, self.choices = np.zeros((2, tables, players))
        self.earlier_choices = np.zeros((tables, players))
        self.rates, self.earlier_calls = np.zeros((2, tables, players, len(self.columns)))

    def probabilities_at(self, observations, masks, turns):
        own = turns.tables, turns.seats
        new_game = turns.starts | (turns.games != self.games[own])
        kept = ~(new_game if self.forgets else turns.starts)

        # A game's rates count for as many choices as this seat made in it.
        ended = self.choices[own] * new_game
        self.earlier_choices[own] = (self.earlier_choices[own] + ended) * kept
        self.earlier_calls[own] = (self.earlier_calls[own] + ended[:, None] * self.rates[own]) * kept[:, None]
        self.games[own], self.choices[own] = turns.games, self.choices[own] - ended + 1
        self.rates[own] = observations[:, self.columns]

        calls = self.earlier_calls[own] + self.choices[own][:, None] * self.rates[own]
        observations[:, self.columns] = calls / (self.earlier_choices[own] + self.choices[own])[:, None]
        return self.policy.probabilities(observations, masks)


def main(policy="lynx", games=20_000):
    agent, forgetful = Remembers(policy), Remembers(policy, forgets=True)
    result = pubzoo.compare("bullshit", agent, "crowd", games, seed=1, versus=forgetful, series=20)
    print("Win rate by game:", np.round(100 * result.by_game))
    print(f"In the second half it wins {result.second_half:.1%}, and made to forget {result.versus.second_half:.1%}")
    print(
        "Gain in points:",
        np.round(100 * np.array([result.second_half_difference, *result.second_half_difference_ci]), 1),
    )
    return result


if __name__ == "__main__":
    main(*sys.argv[1:])
