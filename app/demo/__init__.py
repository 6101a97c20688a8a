"""`spanwatch demo`: simulated bridges, taken through the public API."""
