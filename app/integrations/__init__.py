"""What other systems listen to."""
