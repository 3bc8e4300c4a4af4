"""Store each version of the guidelines as HTML too, so that reading them renders nothing."""

from typing import Any

from django.db import migrations, models

from annotation.projects.guidelines import render_markdown


def render(apps: Any, schema_editor: Any) -> None:
    guidelines = apps.get_model("annotation", "Guideline").objects.using(
        schema_editor.connection.alias
    )
    for pk in list(guidelines.values_list("pk", flat=True)):
        guidelines.filter(pk=pk).update(html=render_markdown(guidelines.get(pk=pk).text))


class Migration(migrations.Migration):
    dependencies = [("annotation", "0012_import_reservations")]

    operations = [
        migrations.AddField(
            model_name="guideline",
            name="html",
            field=models.TextField(blank=True, help_text="The text as sanitised HTML."),
        ),
        migrations.RunPython(render, migrations.RunPython.noop),
    ]
