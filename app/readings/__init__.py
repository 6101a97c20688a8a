"""Channels, datasets and the column-block store."""
