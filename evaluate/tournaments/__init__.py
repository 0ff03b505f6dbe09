"""A tournament's entrants, folder and ratings."""
