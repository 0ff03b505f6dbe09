"""The parts of analyses, reviews and cards."""
