"""The audit log. Record an entry in the transaction that makes the change."""

from accounts.models import AuditEntry, User

Event = AuditEntry.Event


def record(
    event: AuditEntry.Event,
    by: User | None,
    project_slug: str = "",
    target: object = "",
    **detail: object,
) -> None:
    """Add an entry. `by` is None for the command line. Name images only by id, in `images`."""
    AuditEntry.objects.create(
        event=event, actor=str(by or ""), project=project_slug, target=str(target), detail=detail
    )
