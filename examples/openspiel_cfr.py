"""OpenSpiel's CFR+ solves a small Blind Man's Bluff, and both libraries measure the result.

Usage: python openspiel_cfr.py [ITERATIONS]
"""

import sys

from open_spiel.python.algorithms import cfr, exploitability

import pubzoo

OPTIONS = {"players": 2, "ranks": 3, "max_bet": 2}


def main(iterations=100):
    game = pubzoo.make_openspiel("blind_mans_bluff", **OPTIONS)
    solver = cfr.CFRPlusSolver(game)
    for _ in range(iterations):
        solver.evaluate_and_update_policy()
    policy = solver.average_policy()
    theirs = exploitability.nash_conv(game, policy)
    ours = pubzoo.exploit("blind_mans_bluff", pubzoo.openspiel_agent(policy), exact=True, **OPTIONS)
    print(f"NashConv: {theirs:.6f} by OpenSpiel, {ours.as_json()['nash_conv']:.6f} by pubzoo")
    return theirs, ours.as_json()["nash_conv"]


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
