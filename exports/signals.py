"""The signal through which `evaluation` learns that releases were withdrawn."""

from django.dispatch import Signal

releases_withdrawn = Signal()
"""Sent with `releases` and the `item` that they held, inside the transaction that erases it."""
