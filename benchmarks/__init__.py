"""Run one at a time from the repository's root, such as `.venv/bin/python -m benchmarks.ingest`."""
