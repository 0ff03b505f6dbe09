"""Agents that search or solve: information-set tree search, and CFR+ on the game's own tree."""

from pubzoo.agents.search.ismcts import HORIZON, MAX_SIMULATIONS, SIMULATIONS, Search, SearchAgent

__all__ = ["HORIZON", "MAX_SIMULATIONS", "SIMULATIONS", "Search", "SearchAgent"]
