"""Secrets that are shown once and stored as hashes."""

import hashlib
import secrets


def new_secret() -> str:
    return secrets.token_hex(24)


def digest(secret: str) -> str:
    """Hash a secret. A fast hash is enough, since 192 random bits cannot be guessed."""
    return hashlib.sha256(secret.encode()).hexdigest()
