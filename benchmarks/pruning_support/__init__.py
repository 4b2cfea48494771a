"""What benchmarks/pruning.py is made of."""
