"""The baselines of 4 Pints."""

from pubzoo.agents.four_pints.charts import CHARTS as CHARTS
from pubzoo.agents.four_pints.habits import casual, rulebook
from pubzoo.agents.four_pints.lookahead import expert

BASELINES = [casual, rulebook, expert]
