"""What `SelfPlayPPO` inherits, so that ppo.py holds the algorithm alone."""
