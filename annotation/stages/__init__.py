"""Stages: what the holder of a seat sees, what they answer, and what follows."""
