"""Registered models, and calling one many times."""
