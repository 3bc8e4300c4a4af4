from django.dispatch import Signal

gold_changed = Signal()
"""Items gained, changed or lost their gold. Sent with `project` and `item_ids`, inside the
transaction that holds the locks of their subjects."""

gold_replaced = Signal()
"""Sent just before `gold_changed`, unless it is the items' first gold. It also has `only_labels`,
which is true when a lead has corrected a label."""
