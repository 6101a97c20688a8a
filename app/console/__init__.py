"""The web console, and each version's report."""
