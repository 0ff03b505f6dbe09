"""The baselines of 4 Pints."""

from pubzoo.agents.baselines.four_pints.analysis import ANALYSIS as ANALYSIS
from pubzoo.agents.baselines.four_pints.charts import CHARTS as CHARTS
from pubzoo.agents.baselines.four_pints.crowd import crowd as crowd
from pubzoo.agents.baselines.four_pints.lookahead import expert
from pubzoo.agents.baselines.four_pints.simple import casual, rulebook
from pubzoo.agents.baselines.four_pints.styles import bully, gambler, leveller, neighbour, timid
from pubzoo.agents.baselines.roster import SHIPPED_NETWORKS, Roster

BASELINES = [casual, rulebook, expert]
STYLES = [neighbour, gambler, leveller, bully, timid]
PANELS = [
    Roster(
        version=1,
        rule_based=("expert", "rulebook", "neighbour", "gambler", "leveller", "bully", "timid"),
        networks=SHIPPED_NETWORKS,
    )
]
