"""A game as words and pictures, and finding a move in words."""
