"""The baselines of Blind Man's Bluff."""

from pubzoo.agents.baselines.blind_mans_bluff.betting import bluffer, casual, expert
from pubzoo.agents.baselines.blind_mans_bluff.charts import CHARTS as CHARTS
from pubzoo.agents.baselines.blind_mans_bluff.crowd import crowd as crowd
from pubzoo.agents.baselines.blind_mans_bluff.styles import blind_caller, maniac, polariser, rock, sniper
from pubzoo.agents.baselines.roster import SHIPPED_NETWORKS, Roster

BASELINES = [casual, bluffer, expert]
STYLES = [blind_caller, maniac, sniper, rock, polariser]
PANELS = [
    Roster(
        version=1,
        options={"fold_cost": "matched"},
        rule_based=("expert", "casual", "bluffer", "blind_caller", "sniper", "rock", "polariser"),
        networks=("pretrained:1@any", "rival:1"),
    ),
    Roster(
        version=1,
        rule_based=("expert", "casual", "bluffer", "blind_caller", "sniper", "rock", "polariser"),
        networks=SHIPPED_NETWORKS,
    ),
]
