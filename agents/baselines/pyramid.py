"""The baselines of Pyramid."""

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
            "expert": 0.08,
            "casual": 0.0,
            "leveller": 0.0,
            "neighbour": 0.0,
            "spotter": 0.0,
            "hoarder": 0.0,
            "pretrained:1": 0.08,
            "rival:1": 0.17,
        },
    )
]
