"""The baselines of Ninety-Nine."""

from pubzoo.agents.baselines.ninety_nine.counting import casual, expert
from pubzoo.agents.baselines.ninety_nine.crowd import crowd as crowd
from pubzoo.agents.baselines.ninety_nine.styles import creeper, miser, neighbour, racer
from pubzoo.agents.baselines.roster import SHIPPED_NETWORKS, Roster

BASELINES = [casual, expert]
STYLES = [racer, miser, creeper, neighbour]
PANELS = [
    Roster(
        version=1, rule_based=("expert", "casual", "racer", "miser", "creeper", "neighbour"), networks=SHIPPED_NETWORKS
    )
]
