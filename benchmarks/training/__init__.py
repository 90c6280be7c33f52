"""Makes the shipped classifier. Run it as `python -m benchmarks.training`."""
