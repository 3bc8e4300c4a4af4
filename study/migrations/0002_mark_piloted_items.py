from django.apps.registry import Apps
from django.db import migrations
from django.db.models import Exists, OuterRef


def mark_piloted_items(apps: Apps, schema_editor: object) -> None:
    """Mark each image that was put in a pilot before its first two answers were compared."""
    Item = apps.get_model("annotation", "Item")
    Comparison = apps.get_model("adjudication", "Comparison")
    for pilot in apps.get_model("study", "Pilot").objects.all():
        earlier = Comparison.objects.filter(item=OuterRef("pk"), compared_at__lt=pilot.created_at)
        items = Item.objects.filter(~Exists(earlier), pk__in=pilot.subjects.values("item"))
        items.update(piloted=True)


class Migration(migrations.Migration):
    dependencies = [
        ("adjudication", "0002_imported_gold"),
        ("annotation", "0003_piloted_items"),
        ("study", "0001_initial"),
    ]

    operations = [migrations.RunPython(mark_piloted_items, migrations.RunPython.noop)]
