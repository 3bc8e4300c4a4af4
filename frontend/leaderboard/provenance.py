"""How every leaderboard says who produced an entry."""

from collections.abc import Sequence
from datetime import datetime

from django.utils import timezone
from django.utils.translation import gettext as _

from accounts.models import User
from evaluation.models import Run
from twinread.leaderboard import Column, Provenance, Row, Table


def provenance_of(
    source: str, author: User | None, sent_at: datetime, *, has_assisted: bool
) -> Provenance:
    origins: dict[str, str] = {
        Run.Source.MODEL: _("Run by this server"),
        Run.Source.UPLOAD: _("Self-reported"),
        Run.Source.PEOPLE: _("People, on this server"),
    }
    return Provenance(
        origins[source],
        str(author) if author else _("Command line"),
        f"{timezone.localtime(sent_at):%Y-%m-%d}",
        is_self_reported=source == Run.Source.UPLOAD,
        caveat=_("Assisted the annotators") if has_assisted else "",
    )


def table_of_runs(
    title: str, caption: str, columns: Sequence[Column], rows: Sequence[Row], rank_title: str = ""
) -> Table:
    """Return a table whose rows have a provenance, which its exports add as three columns."""
    titles = [_("Origin"), _("Sent by"), _("Date")]
    return Table(title, caption, _("Run"), columns, rows, rank_title, titles)
