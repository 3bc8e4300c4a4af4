"""The page on which a lead makes model suggestions."""
