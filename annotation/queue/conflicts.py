"""The reasons for which the queue refuses a request. The API replies to each with 409."""

from typing import Any

from django.utils.translation import gettext_lazy as _


class SeatLostError(Exception):
    """The request no longer fits the assignment. Any answer that it carried has been kept."""

    code = "seat_lost"
    message = _("This task is no longer yours. What you sent is kept, but does not count.")

    def __init__(self, **fields: Any) -> None:
        """Keep `fields`, which are added to the API's reply."""
        super().__init__(self.code)
        self.fields = fields


class ChangedError(SeatLostError):
    code = "changed"
    message = _(
        "This task has changed since you opened it. What you sent is kept, but does not count."
    )


class PausedError(SeatLostError):
    code = "paused"
    message = _(
        "This image has been taken out of the queue for now. Your answer does not count yet. "
        "If the image returns, it is offered to you again with your work."
    )


class CapReachedError(SeatLostError):
    code = "cap"
    message = _(
        "You have already finished all of your tasks. This answer is kept, but does not count."
    )


class TooLateError(SeatLostError):
    code = "too_late"
    message = _("An answer can be changed for ten minutes only. Your earlier answer counts.")


class SeenResultsError(SeatLostError):
    code = "seen_results"
    message = _(
        "You have seen the results for this image, so you can no longer change your answer. "
        "Your earlier answer counts."
    )


class AlreadyAnsweredError(SeatLostError):
    code = "answered"
    message = _("You have already answered this image. Use Recent to change the answer.")


class CannotUnskipError(SeatLostError):
    message = _("This image is no longer available, so the skip cannot be undone.")


class OtherUserError(SeatLostError):
    code = "other_user"
    message = _("Somebody else has signed in since this page was opened. Nothing was saved.")


class StaleDraftError(SeatLostError):
    code = "stale_draft"
    message = _("Another tab has saved a newer draft of this answer.")

    def __init__(self, draft: dict[str, Any] | None, version: int) -> None:
        super().__init__(draft=draft, draft_version=version)
