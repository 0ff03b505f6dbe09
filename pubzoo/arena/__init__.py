"""Where agents play: rooms of seated players, and the workers that run them."""
