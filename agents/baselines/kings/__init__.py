"""The baselines of Kings."""

from pubzoo.agents.baselines.kings.habits import casual
from pubzoo.agents.baselines.kings.reading import expert

BASELINES = [casual, expert]
