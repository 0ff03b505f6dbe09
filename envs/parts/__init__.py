"""Rules that several games share, each written once."""
