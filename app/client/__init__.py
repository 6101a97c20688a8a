"""Commands for daily work, over the HTTP API."""
