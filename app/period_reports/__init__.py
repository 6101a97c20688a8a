"""A period's report for the owner, of one bridge or of all."""
