"""Simulated bridges, for the demo, tests and benchmarks."""
