"""A run's folder: planning it, filling it, and reading it back."""
