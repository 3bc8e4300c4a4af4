"""The Releases page."""
