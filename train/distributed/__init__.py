"""One run on several workers, and what it takes from each machine."""
