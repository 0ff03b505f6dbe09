"""The baselines of Bullshit."""

from pubzoo.agents.baselines.bullshit.charts import CHARTS as CHARTS
from pubzoo.agents.baselines.bullshit.counting import expert
from pubzoo.agents.baselines.bullshit.drawn import crowd as crowd
from pubzoo.agents.baselines.bullshit.habits import casual, honest, paranoid, reckless

BASELINES = [casual, honest, reckless, paranoid, expert]
