"""The signals by which this app tells higher apps that gold has changed.

Each receiver is connected in the `apps.py` of its own app.
"""

from django.dispatch import Signal

gold_changed = Signal()
"""Items gained, changed or lost their gold. Sent with `project`, `item_ids` and `bodies` (the
new gold by item id), under the locks of their subjects.

Receivers: `questions.regions.follow_gold` and `study.oracle.follow_gold`."""

gold_replaced = Signal()
"""Sent just before `gold_changed`, unless this is the items' first gold. It has `only_labels`
in place of `bodies`, which is true when a lead has corrected a label.

Receivers: `study.practice.follow_gold` and `adjudication.rechecks.follow_gold`."""
