"""All that measures pubzoo itself and writes the figures of its docs. It is `pubzoo.benchmarks` in a checkout only."""
