"""Defining channels that a formula computes from others. `readings.derived` keeps them up to date."""
