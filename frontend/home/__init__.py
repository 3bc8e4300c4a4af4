"""The home page, and creating a project."""
