"""The default method: regressions on thermal memory that compete on later rows."""
