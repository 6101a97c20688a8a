"""Lengths of time in nanoseconds, the unit of every instant inside Spanwatch."""

SECOND = 10**9
MINUTE = 60 * SECOND
HOUR = 60 * MINUTE
DAY = 24 * HOUR
