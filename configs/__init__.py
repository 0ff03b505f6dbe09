"""Training recipes, card lists and model constants, shipped as package data."""
