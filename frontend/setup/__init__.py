"""The Set-up pages: images, imports, members, taxonomy, guidelines and settings."""
