"""The baselines of 4 Pints."""

from pubzoo.agents.baselines.four_pints.charts import CHARTS as CHARTS
from pubzoo.agents.baselines.four_pints.drawn import crowd as crowd
from pubzoo.agents.baselines.four_pints.habits import casual, rulebook
from pubzoo.agents.baselines.four_pints.lookahead import expert

BASELINES = [casual, rulebook, expert]
