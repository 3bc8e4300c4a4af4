"""The error for a request that is past a rate limit."""

from datetime import datetime
from math import ceil

from django.utils import timezone

from twinread.errors import InputError, Message


class RateLimitError(InputError):
    """Pages and the API answer 429."""

    def __init__(self, cause: Message, until: datetime) -> None:
        super().__init__(cause)
        self.seconds_left = max(ceil((until - timezone.now()).total_seconds()), 1)
