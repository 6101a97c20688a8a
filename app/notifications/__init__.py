"""Telling people of incidents, and sending them reports, by email, chat and pager."""
