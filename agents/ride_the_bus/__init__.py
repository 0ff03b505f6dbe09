"""The baselines of Ride the Bus."""

from pubzoo.agents.parts.pyramid import casual, expert

BASELINES = [casual, expert]
