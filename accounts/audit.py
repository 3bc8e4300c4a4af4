"""The audit log. Record in the transaction that makes the change, so that both or neither stand."""

from accounts.models import AuditEntry, User

Event = AuditEntry.Event


def record(
    event: AuditEntry.Event,
    by: User | None,
    project_slug: str = "",
    target: object = "",
    **detail: object,
) -> None:
    """`by` is None for the command line. Give images by their ids alone, as `images=[…]`."""
    AuditEntry.objects.create(
        event=event, actor=str(by or ""), project=project_slug, target=str(target), detail=detail
    )
