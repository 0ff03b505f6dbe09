"""The baselines of Blind Man's Bluff."""

from pubzoo.agents.baselines.blind_mans_bluff.betting import bluffer, casual, expert
from pubzoo.agents.baselines.blind_mans_bluff.charts import CHARTS as CHARTS

BASELINES = [casual, bluffer, expert]
