"""The signal by which this app tells higher apps about hidden practice."""

from django.dispatch import Signal

hidden_practice_added = Signal()
"""Images became hidden practice. Sent with `project`, under its lock.

Receiver: `suggestions.practice.suggest_for_practice`."""
