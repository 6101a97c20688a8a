"""From a bridge's readings to live models, with nothing named by hand."""
