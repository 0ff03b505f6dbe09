"""The two ways to run a game: PettingZoo's AEC loop, and a batch of many tables."""
