"""The baselines of Screw the Dealer."""

from pubzoo.agents.baselines.roster import SHIPPED_NETWORKS, Roster
from pubzoo.agents.baselines.screw_the_dealer.advice import ADVICE as ADVICE
from pubzoo.agents.baselines.screw_the_dealer.crowd import crowd as crowd
from pubzoo.agents.baselines.screw_the_dealer.guessing import casual, expert
from pubzoo.agents.baselines.screw_the_dealer.styles import cautious, leveller, likeliest, spiteful

BASELINES = [casual, expert]
STYLES = [cautious, spiteful, leveller, likeliest]
PANELS = [
    Roster(
        version=1,
        rule_based=("expert", "casual", "cautious", "spiteful", "leveller", "likeliest"),
        networks=SHIPPED_NETWORKS,
        distances={
            "expert": 0.24,
            "casual": 0.49,
            "cautious": 0.24,
            "spiteful": 0.18,
            "leveller": 0.38,
            "likeliest": 0.16,
            "pretrained:1": 0.25,
            "rival:1": 0.29,
        },
    )
]
