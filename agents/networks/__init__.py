"""Trained policies: their networks, their files, and finding one by its name."""
