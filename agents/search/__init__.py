"""Agents that search or solve: a policy improved by analysis, and CFR+ on the game's own tree."""
