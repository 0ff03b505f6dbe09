"""The callbacks that a run in a folder adds to training."""
