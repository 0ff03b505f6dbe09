"""The baselines of Ride the Bus."""

from pubzoo.agents.baselines.parts.pyramid import casual, expert
from pubzoo.agents.baselines.parts.pyramid_styles import PANELS as PANELS
from pubzoo.agents.baselines.parts.pyramid_styles import STYLES as STYLES
from pubzoo.agents.baselines.parts.pyramid_styles import crowd as crowd

BASELINES = [casual, expert]
