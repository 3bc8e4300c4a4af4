"""The page on which people annotate, adjudicate and review."""
