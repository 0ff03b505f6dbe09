"""The baselines of Ninety-Nine."""

from pubzoo.agents.baselines.ninety_nine.advice import ADVICE as ADVICE
from pubzoo.agents.baselines.ninety_nine.counting import casual, expert
from pubzoo.agents.baselines.ninety_nine.crowd import crowd as crowd
from pubzoo.agents.baselines.ninety_nine.styles import creeper, miser, neighbour, racer
from pubzoo.agents.baselines.roster import SHIPPED_NETWORKS, Roster

BASELINES = [casual, expert]
STYLES = [racer, miser, creeper, neighbour]
PANELS = [
    Roster(
        version=1,
        rule_based=("expert", "casual", "racer", "miser", "creeper", "neighbour"),
        networks=SHIPPED_NETWORKS,
        distances={
            "expert": 0.23,
            "casual": 0.01,
            "racer": 0.0,
            "miser": 0.0,
            "creeper": 0.05,
            "neighbour": 0.0,
            "pretrained:1": 0.23,
            "rival:1": 0.22,
        },
    )
]
