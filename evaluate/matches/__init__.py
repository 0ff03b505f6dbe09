"""Playing games, for every command: here or on workers, and under the clock."""
