"""Importing images, answers and finished gold from files: read, preview and save."""
