"""Where agents play: a room of many tables, who sits where, and the clock on their moves."""
