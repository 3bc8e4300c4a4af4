"""The signals through which `evaluation` learns of withdrawn releases and new public copies."""

from django.dispatch import Signal

releases_withdrawn = Signal()
"""Sent with `releases` and the `item` that they held, inside the transaction that erases it."""

public_copy_written = Signal()
"""Sent with the `publication` by its job, outside any transaction, before it is published."""
