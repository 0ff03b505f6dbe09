"""What the config is read from, and the settings that take more than a line to check."""
