"""The baselines of Kings."""

from pubzoo.agents.baselines.kings.advice import ADVICE as ADVICE
from pubzoo.agents.baselines.kings.crowd import crowd as crowd
from pubzoo.agents.baselines.kings.reading import expert
from pubzoo.agents.baselines.kings.simple import casual
from pubzoo.agents.baselines.kings.styles import jealous, leveller, neighbour, saboteur
from pubzoo.agents.baselines.roster import SHIPPED_NETWORKS, Roster

BASELINES = [casual, expert]
STYLES = [leveller, neighbour, saboteur, jealous]
PANELS = [
    Roster(
        version=1,
        rule_based=("expert", "casual", "leveller", "neighbour", "saboteur", "jealous"),
        networks=SHIPPED_NETWORKS,
        distances={
            "expert": 0.17,
            "casual": 0.1,
            "leveller": 0.01,
            "neighbour": 0.01,
            "saboteur": 0.02,
            "jealous": 0.02,
            "pretrained:1": 0.16,
            "rival:1": 0.26,
        },
    )
]
