"""What a person fills in: a game's options, and a position."""
