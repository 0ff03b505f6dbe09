"""All that measures pubzoo itself and writes the figures of its docs."""
