"""The rows of benchmarks/width.py: a module for each group, and what they share."""
