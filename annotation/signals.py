"""The signals by which this app tells higher apps about changes to images.

Each receiver is connected in the `apps.py` of its own app.
"""

from django.dispatch import Signal

flags_changed = Signal()
"""An image was flagged, excluded or returned. Sent with `item`, under the locks of its subjects.

Receivers: `questions.reviews.follow_reports`, `study.checks.follow_reports` and
`study.practice.follow_item`."""

item_erased = Signal()
"""An image is about to be erased (`whole`) or partly blacked out. Sent with `item`, `whole` and
`lead`, under the locks of its project and subjects.

Receivers: `exports.withdrawal.withdraw_releases`, `study.practice.follow_item`,
`study.blackouts.retire_transcript`, `adjudication.comparisons.forget_comparisons`,
`annotation.queue.suggestions.withdraw_erased` and
`adjudication.stored_results.forget_project`."""

language_changed = Signal()
"""The language of some images was corrected. Sent with `project`, `item_ids` and the new `tag`,
under the locks of their subjects.

Receiver: `study.languages.follow_language`."""
