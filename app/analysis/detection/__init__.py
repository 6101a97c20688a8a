"""Screening, limits and flags, for every kind of monitoring model."""
