"""With the registry of stages, the only way in which this app reaches those above it."""

from django.dispatch import Signal

answers_complete = Signal()
"""Both blind answers are in, or one was revised. Sent with `project` and `tables`, inside the
transaction that holds their locks."""

item_erased = Signal()
"""An image's pixels are about to go. Sent with `item` and `lead`, under the locks of its project
and subjects. With `whole`, the item goes too, and otherwise only a part of the picture."""
