"""What is kept for how long: a bridge's high-rate readings, and the service's own records."""
