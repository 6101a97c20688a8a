"""What each of a bridge's channels is, and how well it works."""
