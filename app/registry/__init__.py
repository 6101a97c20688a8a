"""Models, their immutable versions, and predictions from them."""
