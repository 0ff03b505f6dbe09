"""The baselines of Bullshit."""

from pubzoo.agents.bullshit.charts import CHARTS as CHARTS
from pubzoo.agents.bullshit.counting import expert
from pubzoo.agents.bullshit.habits import casual, honest, paranoid, reckless

BASELINES = [casual, honest, reckless, paranoid, expert]
