"""The baselines of Bullshit."""

from pubzoo.agents.baselines.bullshit.analysis import ANALYSIS as ANALYSIS
from pubzoo.agents.baselines.bullshit.charts import CHARTS as CHARTS
from pubzoo.agents.baselines.bullshit.counting import expert
from pubzoo.agents.baselines.bullshit.crowd import crowd as crowd
from pubzoo.agents.baselines.bullshit.simple import casual, honest, paranoid, reckless
from pubzoo.agents.baselines.bullshit.styles import eel, frog, lynx, optimizer, padder, quarter, salamander, small_piles
from pubzoo.agents.baselines.roster import SHIPPED_NETWORKS, Roster

BASELINES = [casual, honest, reckless, paranoid, expert]
STYLES = [salamander, frog, eel, lynx, quarter, optimizer, small_piles, padder]
PANELS = [
    Roster(
        version=1,
        rule_based=("expert", "salamander", "frog", "eel", "lynx", "quarter", "optimizer", "small_piles", "padder"),
        networks=SHIPPED_NETWORKS,
    )
]
