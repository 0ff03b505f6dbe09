"""The baselines of Blind Man's Bluff."""

from pubzoo.agents.baselines.blind_mans_bluff.advice import ADVICE as ADVICE
from pubzoo.agents.baselines.blind_mans_bluff.betting import bluffer, casual, expert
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
        distances={
            "expert": 0.1,
            "casual": 0.22,
            "bluffer": 0.18,
            "blind_caller": 0.0,
            "sniper": 0.0,
            "rock": 0.05,
            "polariser": 0.17,
            "pretrained:1@any": 0.35,
            "rival:1": 0.32,
        },
    ),
    Roster(
        version=1,
        rule_based=("expert", "casual", "bluffer", "blind_caller", "sniper", "rock", "polariser"),
        networks=SHIPPED_NETWORKS,
        distances={
            "expert": 0.19,
            "casual": 0.2,
            "bluffer": 0.19,
            "blind_caller": 0.0,
            "sniper": 0.0,
            "rock": 0.08,
            "polariser": 0.2,
            "pretrained:1": 0.38,
            "rival:1": 0.41,
        },
    ),
]
