"""The baselines of Bullshit."""

from pubzoo.agents.baselines.bullshit.advice import ADVICE as ADVICE
from pubzoo.agents.baselines.bullshit.analysis import ANALYSIS as ANALYSIS
from pubzoo.agents.baselines.bullshit.counting import expert
from pubzoo.agents.baselines.bullshit.crowd import crowd as crowd
from pubzoo.agents.baselines.bullshit.punisher import punisher
from pubzoo.agents.baselines.bullshit.simple import casual, honest, paranoid, reckless
from pubzoo.agents.baselines.bullshit.styles import eel, frog, lynx, optimizer, padder, quarter, salamander, small_piles
from pubzoo.agents.baselines.roster import OTHER_METHODS, SHIPPED_NETWORKS, Roster

BASELINES = [casual, honest, reckless, paranoid, expert]
STYLES = [salamander, frog, eel, lynx, quarter, optimizer, small_piles, padder]
READERS = [punisher]
DISTANCES = {
    "expert": 0.04,
    "salamander": 0.0,
    "frog": 0.0,
    "eel": 0.02,
    "lynx": 0.03,
    "quarter": 0.0,
    "optimizer": 0.17,
    "small_piles": 0.08,
    "padder": 0.01,
    "pretrained:1": 0.22,
    "rival:1": 0.26,
    "punisher": 0.24,
    "q_learner:1": 0.17,
    "margin_ppo:1": 0.3,
    "recurrent:1": 0.26,
}
PANELS = [
    Roster(
        version=2,
        rule_based=("expert", "small_piles", "punisher"),
        networks=SHIPPED_NETWORKS + OTHER_METHODS,
        distances=DISTANCES,
    ),
    Roster(
        version=1,
        rule_based=("expert", "salamander", "frog", "eel", "lynx", "quarter", "optimizer", "small_piles", "padder"),
        networks=SHIPPED_NETWORKS,
        distances=DISTANCES,
    ),
]
