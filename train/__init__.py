"""Training: self-play PPO, best responses and sweeps."""

if not __name__.startswith("pubzoo."):
    from pubzoo.checkout import share_modules

    share_modules(__name__)
