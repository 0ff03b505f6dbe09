"""The baselines of Kings."""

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
    )
]
