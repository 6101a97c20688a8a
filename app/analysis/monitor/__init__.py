"""Training and applying a monitoring model, whatever its kind and method."""
