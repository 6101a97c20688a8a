"""Bytes in, typed table out; and tables back out as files."""
