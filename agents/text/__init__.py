"""Agents that read a prompt and write a reply."""
