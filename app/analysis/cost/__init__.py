"""Cost per m² from past works, and budgets from how bridges deteriorate."""
