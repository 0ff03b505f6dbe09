"""Games in play: dealing them, their private links, and moving for the agents."""
