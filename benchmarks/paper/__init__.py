"""Reproduces Lu and Wang's experiments. Run as `python -m benchmarks.paper`."""
