"""Limits on wrong passwords. django-axes counts them by name and address; this adds a total."""

from typing import Any

from axes.attempts import get_cool_off_threshold
from axes.handlers.database import AxesDatabaseHandler
from axes.models import AccessAttempt
from django.db.models import Sum

MAX_FAILURES_PER_ADDRESS = 30


class LockoutHandler(AxesDatabaseHandler):
    def is_locked(self, request: Any, credentials: dict[str, str] | None = None) -> bool:
        """Also lock an address whose guesses are spread across names.

        A second entry in `AXES_LOCKOUT_PARAMETERS` would not do: it shares the limit for one name,
        and signing in to any account would reset the count of the whole address.
        """
        recent = AccessAttempt.objects.filter(
            ip_address=request.axes_ip_address, attempt_time__gte=get_cool_off_threshold(request)
        )
        failures = recent.aggregate(total=Sum("failures_since_start", default=0))["total"]
        return bool(failures >= MAX_FAILURES_PER_ADDRESS or super().is_locked(request, credentials))
