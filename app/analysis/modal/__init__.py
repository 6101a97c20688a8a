"""Natural frequencies, damping and shapes from ambient acceleration, by NExT-ERA."""
