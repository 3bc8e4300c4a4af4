"""With the registry of stages, the only way in which this app reaches those above it."""

from django.dispatch import Signal

answers_complete = Signal()
"""Both blind answers are in. Sent with `project` and `tables`, inside the transaction that holds
their locks."""

answer_revised = Signal()
"""One of two blind answers has changed. Sent with `project`, `table` and the new `answer`, under
the locks of all the image's subjects."""

note_revised = Signal()
"""A blind answer was sent again with another note. Sent with the new `answer`."""

flags_changed = Signal()
"""An image was flagged, excluded or returned. Sent with `item`, under the locks of its subjects."""

item_erased = Signal()
"""An image's pixels are about to go. Sent with `item` and `lead`, under the locks of its project
and subjects. With `whole`, the item goes too, and otherwise only a part of the picture."""
