"""One play of a game: its position, who saw what, and its record."""
