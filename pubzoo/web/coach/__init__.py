"""The coach: what moves are worth, where a game was lost, and cards of rules."""
