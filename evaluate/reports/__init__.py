"""Plots, and tables of methods."""
