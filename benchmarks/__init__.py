"""Measurements of the crawler. Run each as `python -m benchmarks.NAME`."""
