"""Agents that search or solve: information-set tree search, and CFR+ on the game's own tree."""
