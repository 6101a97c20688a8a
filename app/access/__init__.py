"""API keys, roles and bridge scopes."""
