"""The baselines of Pyramid."""

from pubzoo.agents.baselines.parts.pyramid import casual, expert

BASELINES = [casual, expert]
