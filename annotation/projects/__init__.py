"""A project's settings, members, guidelines and taxonomy."""
