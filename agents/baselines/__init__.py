"""The rule-based baselines: a module or folder a game."""
