"""The baselines of Blind Man's Bluff."""

from pubzoo.agents.blind_mans_bluff.betting import bluffer, casual, expert

BASELINES = [casual, bluffer, expert]
