"""The baselines of Ride the Bus."""

from pubzoo.agents.baselines.parts.pyramid import casual, expert

BASELINES = [casual, expert]
