"""The baselines of Pyramid."""

from pubzoo.agents.parts.pyramid import casual, expert

BASELINES = [casual, expert]
