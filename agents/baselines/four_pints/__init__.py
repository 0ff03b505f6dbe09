"""The baselines of 4 Pints."""

from pubzoo.agents.baselines.four_pints.advice import ADVICE as ADVICE
from pubzoo.agents.baselines.four_pints.analysis import ANALYSIS as ANALYSIS
from pubzoo.agents.baselines.four_pints.crowd import crowd as crowd
from pubzoo.agents.baselines.four_pints.grudger import grudger
from pubzoo.agents.baselines.four_pints.lookahead import expert
from pubzoo.agents.baselines.four_pints.simple import casual, rulebook
from pubzoo.agents.baselines.four_pints.styles import bully, gambler, leveller, neighbour, timid
from pubzoo.agents.baselines.roster import OTHER_METHODS, SHIPPED_NETWORKS, Roster

BASELINES = [casual, rulebook, expert]
STYLES = [neighbour, gambler, leveller, bully, timid]
READERS = [grudger]
DISTANCES = {
    "expert": 0.14,
    "rulebook": 0.02,
    "neighbour": 0.16,
    "gambler": 0.06,
    "leveller": 0.04,
    "bully": 0.04,
    "timid": 0.02,
    "pretrained:1": 0.22,
    "rival:1": 0.25,
    "grudger": 0.2,
    "q_learner:1": 0.27,
    "margin_ppo:1": 0.19,
    "recurrent:1": 0.22,
}
PANELS = [
    Roster(
        version=2,
        rule_based=("expert", "neighbour", "grudger"),
        networks=SHIPPED_NETWORKS + OTHER_METHODS,
        distances=DISTANCES,
    ),
    Roster(
        version=1,
        rule_based=("expert", "rulebook", "neighbour", "gambler", "leveller", "bully", "timid"),
        networks=SHIPPED_NETWORKS,
        distances=DISTANCES,
    ),
]
