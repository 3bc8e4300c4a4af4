from django.apps.registry import Apps
from django.db import migrations


def retire_transcripts(apps: Apps, schema_editor: object) -> None:
    """Retire each transcript that was begun before a part of its image was blacked out."""
    transcripts = apps.get_model("study", "Transcript").objects
    for erasure in apps.get_model("annotation", "Erasure").objects.filter(whole=False):
        transcripts.filter(
            item__project=erasure.project_id,
            item__key=erasure.key,
            subject__assignments__answers__created_at__lt=erasure.created_at,
        ).update(current=False, text="")


class Migration(migrations.Migration):
    dependencies = [("study", "0002_mark_piloted_items")]

    operations = [migrations.RunPython(retire_transcripts, migrations.RunPython.noop)]
