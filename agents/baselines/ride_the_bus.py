"""The baselines of Ride the Bus."""

from pubzoo.agents.baselines.parts.pyramid import casual, expert
from pubzoo.agents.baselines.parts.pyramid_advice import ADVICE as ADVICE
from pubzoo.agents.baselines.parts.pyramid_styles import ON_THE_PANEL
from pubzoo.agents.baselines.parts.pyramid_styles import STYLES as STYLES
from pubzoo.agents.baselines.parts.pyramid_styles import crowd as crowd
from pubzoo.agents.baselines.roster import SHIPPED_NETWORKS, Roster

BASELINES = [casual, expert]
PANELS = [
    Roster(
        version=1,
        rule_based=ON_THE_PANEL,
        networks=SHIPPED_NETWORKS,
        distances={
            "expert": 0.13,
            "casual": 0.0,
            "leveller": 0.0,
            "neighbour": 0.0,
            "spotter": 0.0,
            "hoarder": 0.02,
            "pretrained:1": 0.14,
            "rival:1": 0.24,
        },
    )
]
