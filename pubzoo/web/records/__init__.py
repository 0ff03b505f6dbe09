"""Finished games and stated positions."""
