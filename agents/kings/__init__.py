"""The baselines of Kings."""

from pubzoo.agents.kings.habits import casual
from pubzoo.agents.kings.reading import expert

BASELINES = [casual, expert]
