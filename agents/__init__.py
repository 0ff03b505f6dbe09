"""Agents: rule-based baselines, search, networks and users' own bots."""

if not __name__.startswith("pubzoo."):
    from pubzoo.checkout import share_modules

    share_modules(__name__)
