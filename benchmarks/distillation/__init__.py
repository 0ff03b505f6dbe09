"""The parts of benchmarks/teach.py and benchmarks/distill.py."""
