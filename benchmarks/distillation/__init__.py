"""Teaching by search: the parts of benchmarks/teach.py."""
