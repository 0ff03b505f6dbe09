"""Measuring agents: comparisons, tournaments, exact solvers and reports."""

if not __name__.startswith("pubzoo."):
    from pubzoo.checkout import share_modules

    share_modules(__name__)
