from django.apps.registry import Apps
from django.db import migrations
from django.db.models import Exists, OuterRef, Q


def copy_flag_replies(apps: Apps, schema_editor: object) -> None:
    """Give each earlier reply to a flag its event. One reply settled all open flags."""
    flag, event = (apps.get_model("annotation", name) for name in ("Flag", "ItemEvent"))
    replies = flag.objects.exclude(resolved_at=None).order_by("resolved_at").distinct()
    event.objects.bulk_create(
        event(item_id=item, kind=outcome, author_id=author, created_at=at)
        for item, outcome, author, at in replies.values_list(
            "item", "outcome", "resolved_by", "resolved_at"
        )
    )


def restore_eligibility_after_flags(apps: Apps, schema_editor: object) -> None:
    """Let back in those whose answer was late only because the image had just been flagged."""
    pausing = apps.get_model("annotation", "Flag").objects.filter(
        Q(resolved_at=None) | Q(resolved_at__gte=OuterRef("created_at")),
        created_at__lte=OuterRef("created_at"),
        item=OuterRef("subject__item"),
        reason="personal",
    )
    bars = apps.get_model("annotation", "Bar").objects  # type: ignore[misc]
    bars.filter(pk__in=bars.filter(Exists(pausing), reason="late").values("pk")).delete()


class Migration(migrations.Migration):
    dependencies = [("annotation", "0006_revisions_always_count")]

    operations = [
        migrations.RunPython(copy_flag_replies, migrations.RunPython.noop),
        migrations.RunPython(restore_eligibility_after_flags, migrations.RunPython.noop),
    ]
