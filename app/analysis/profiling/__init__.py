"""What each channel measures, what it is good for, and what is wrong with it."""
