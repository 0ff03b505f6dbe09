"""Means with their intervals, and how they are worded."""
